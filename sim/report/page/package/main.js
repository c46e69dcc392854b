// The page of a package. Its data are the JSON report.

const timeKinds = {
  npu: { colour: "blue", label: "NPU, simulated" },
  cpu: { colour: "amber", label: "CPU, measured on the machine that made this page" },
  copies: { colour: "red", label: "copies, measured likewise" },
};

function timesCard({ latency_us: npu, range_us: range, measured_us: measured, total_us: total, npu_mac_percent: macs, chip,
  energy_uj, power_w, area_mm2 }) {
  const shares = { npu: npu.end_to_end, cpu: measured?.cpu ?? 0, copies: measured?.copies ?? 0 };
  return card({ id: "times", title: "Where the time goes", note: "The parts run one after another." },
    stackedBar(Object.entries(shares).map(([kind, value]) => ({ colour: timeKinds[kind].colour, value })), total ?? npu.end_to_end),
    legend(Object.values(timeKinds)),
    factList([
      ["NPU, simulated", `${microseconds(npu.end_to_end)} end to end, ${microseconds(npu.device)} on the device`],
      ["NPU, range", npu.device > 0 && rangeText(range.end_to_end)],
      ["NPU, energy", npu.device > 0 && `${energy(energy_uj.total)}, at ${fixed(power_w, 2)} W without DDR, on an assumed ${fixed(area_mm2)} mm²`],
      ["CPU, measured", measured && microseconds(measured.cpu)],
      ["Copies, measured", measured && microseconds(measured.copies)],
      ["Together", measured && microseconds(total)],
      ["MACs on the NPU", macs === null ? null : percent(macs)],
      ["Validation", chip?.validation],
    ]));
}

function partsTimelineCard({ parts, layers }) {
  const span = (kind, start, time, label, detail) => ({ kind, start, end: start + time, label, detail, colour: timeKinds[kind].colour });
  const partsOn = (device) => parts.filter((part) => part.device === device && part.time_us !== null)
    .map((part) => span(device, part.start_us, part.time_us, `part ${part.part}`, part.operators.join(", ")));
  const copies = parts.filter((part) => part.copies_in?.measured_us).flatMap(({ part, start_us, time_us, copies_in, copies_out }) => [
    span("copies", start_us - copies_in.measured_us, copies_in.measured_us, `to part ${part}`, bytes(copies_in.bytes || 1)),
    span("copies", start_us + time_us, copies_out.measured_us, `from part ${part}`, bytes(copies_out.bytes || 1)),
  ]);
  const computing = layers.filter((layer) => layer.kind === "compute")
    .map((layer) => span("npu", layer.start_us, layer.end_us - layer.start_us, layer.name, layer.type));
  const tracks = [
    { group: "simulated", name: "NPU parts", height: 22, spans: partsOn("npu") },
    { group: "simulated", name: "NPU layers", height: 16, spans: computing },
    { group: "measured", name: "CPU parts", height: 22, spans: partsOn("cpu") },
    { group: "measured", name: "Copies", height: 16, spans: copies },
  ].filter((track) => track.spans.length > 0);
  if (tracks.length === 0) return null;

  const timeline = new Timeline({
    label: "Parts over time. Plus and minus zoom, left and right pan",
    tracks, overview: 0, end: maxOf(tracks.flatMap((track) => track.spans), (each) => each.end),
    describe: (each) => ({
      title: each.label,
      facts: [["Holds", each.detail], ["Takes", microseconds(each.end - each.start)], ["Time", timeKinds[each.kind].label]],
    }),
    onPick: () => {},
  });
  return card({ id: "timeline", title: "Timeline", note: "Ctrl and the wheel zoom, a drag pans.", controls: [timeline.range, timeline.buttons] },
    timeline.element);
}

function main(report) {
  const { parts, nodes, layers } = report;
  const partColumn = numberColumn("Part", (item) => item.part, String);
  const copied = (key) => (part) => part.copies_in && (part.copies_in[key] ?? null) !== null ? part.copies_in[key] + part.copies_out[key] : null;
  return [
    masthead(report.package.path.split("/").at(-1),
      [report.package.model, counted(parts.length, "part"), counted(nodes.length, "node"), report.chip?.name ?? "CPU only"]),
    listCard("stall", "A schedule stalls", report.stall),
    valuesCard(report),
    timesCard(report),
    listCard("notices", "Notices", report.notices),
    partsTimelineCard(report),
    tableCard("parts", "Parts", parts, [
      partColumn,
      textColumn("Device", (part) => `${part.device.toUpperCase()}, ${part.time}`),
      numberColumn("Time µs", (part) => part.time_us),
      numberColumn("Copies µs", copied("measured_us")),
      numberColumn("Copied bytes", copied("bytes"), (count) => fixed(count, 0)),
      numberColumn("Nodes", (part) => part.nodes, String),
      textColumn("Operators", (part) => part.operators.join(", ")),
    ], 2),
    tableCard("nodes", "Nodes on the CPU", nodes.filter((node) => node.device === "cpu" && node.runs), [
      textColumn("Node", (node) => node.name),
      textColumn("Type", (node) => node.type),
      partColumn,
      numberColumn("MACs", (node) => node.macs, (count) => fixed(count, 0)),
      textColumn("Why", (node) => node.reason),
    ], 3),
    sumsCards(report),
    tableCard("layers", "Layers on the NPU", layers, [
      textColumn("Layer", (layer) => layer.name),
      textColumn("Type", (layer) => layer.type),
      partColumn,
      ...layerTimeColumns,
    ], 3),
    listCard("findings", "Findings", report.findings.map(({ title, time_us, saving_us, advice }) =>
      `${title}: ${microseconds(time_us)}${saving_us === null ? "" : `, and ${microseconds(saving_us)} less when simulated without it`}. ${advice}`)),
  ];
}
