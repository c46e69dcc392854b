// The page of a language model, or of another that NPUW has cut up. Its data are the JSON report.

const workKinds = {
  weights: { colour: "blue", label: "weights" },
  attention: { colour: "amber", label: "attention" },
  kv_cache: { colour: "teal", label: "KV cache" },
  head: { colour: "violet", label: "output head" },
  other: { colour: "grey", label: "norms and the rest" },
  ramp: { colour: "pink", label: "slow clocks" },
  host: { colour: "red", label: "host" },
};
const limitLabels = {
  ddr: "transfers from and to DDR", dma: "copies within CMX", dpu: "the DPUs", shave: "SHAVE kernels",
  firmware: "the firmware", ramp: "clocks that are still rising", host: "the host",
};
const phaseTitles = { encoder: "Encoder", prefill: "Prefill", decode: "Each token", inference: "Inference" };

const milliseconds = (ms) => `${fixed(ms, 2)} ms`;
const ranged = (ms, range) => ms && `${milliseconds(ms)} (${fixed(range[0], 2)} to ${fixed(range[1], 2)})`;

function figuresCard(report) {
  const { memory_bytes: memory, range_ms: range } = report;
  return card({ id: "figures", title: "Figures", note: "A real chip lies within the brackets four times in five." },
    factList([
      ["Latency", !range && ranged(report.latency_us.end_to_end / 1e3, report.range_us.end_to_end.map((us) => us / 1e3))],
      ["Lengths", range && `a prompt of ${counted(report.prompt_tokens, "token")}, and ${report.new_tokens} generated`],
      ["First token", ranged(report.ttft_ms, range?.ttft)],
      ["Each token", ranged(report.tpot_ms, range?.tpot)],
      ["Tokens per second", report.tokens_per_s && fixed(report.tokens_per_s)],
      ["Real-time factor", report.real_time_factor?.toFixed(4)],
      ["Energy", `${energy(report.energy_uj.total)}, at ${fixed(report.power_w, 2)} W without DDR`],
      ["Energy of a token", report.token_energy_uj && energy(report.token_energy_uj)],
      ["Area, assumed", `${fixed(report.area_mm2)} mm²`],
      ["Memory", bytes(memory.total)],
      ["Of that, weights", memory.weights && bytes(memory.weights)],
      ["Of that, KV cache", memory.kv_cache && bytes(memory.kv_cache)],
    ]));
}

function phaseCard(phase) {
  const shares = Object.entries(phase.work_ms).filter(([, ms]) => ms > 0).map(([kind, value]) => ({ ...workKinds[kind], value }));
  const padded = phase.name === "decode" ? "the KV cache" : "the prompt's chunks";
  return card({ id: phase.name, title: phaseTitles[phase.name], note: milliseconds(phase.time_ms) },
    stackedBar(shares, phase.time_ms),
    legend(shares.map(({ colour, label, value }) => ({ colour, label: `${label} ${percent(value, phase.time_ms)}` }))),
    factList([
      ["Bound by", `${limitLabels[phase.bound]}, ${percent(phase.bound_ms[phase.bound], phase.time_ms)} of the time`],
      ["DDR traffic", `${bytes(phase.ddr_bytes)} at ${fixed(phase.ddr_bytes / phase.time_ms / 1e6)} GB/s`],
      ["Padding", phase.padding_ms > 0 && `${percent(phase.padding_percent)} of ${padded}, which takes ${milliseconds(phase.padding_ms)}`],
      ["Energy", energy(phase.energy_uj)],
      ["Submissions", String(phase.submissions)],
    ]));
}

function promptPlot({ by_prompt, prompt_tokens }, figure, title) {
  const points = by_prompt.filter((row) => row[`${figure}_ms`] !== null).map((row) => ({
    item: row, x: row.prompt_tokens, y: row[`${figure}_ms`],
    ...(row.prompt_tokens === prompt_tokens ? { radius: 6, colour: "amber" } : { radius: 3.5, colour: "blue" }),
  }));
  return points.length > 0 && createPlot({
    label: `${title} against the prompt's length`,
    x: { title: "Prompt (tokens)", low: 0, high: 1.03 * maxOf(points, (point) => point.x) },
    y: { title: `${title} (ms)`, low: 0, high: 1.15 * maxOf(points, (point) => point.y) },
    points, lines: [{ points: points.map(({ x, y }) => [x, y]) }], selection: createSelection(),
    describe: ({ item, y }) => ({ title: counted(item.prompt_tokens, "token"), facts: [[title, ranged(y, item.range_ms[figure])]] }),
  });
}

function main(report) {
  const { model, parts, layers } = report;
  const partColumn = numberColumn("Part", (item) => item.part, String);
  return [
    masthead(model.path.split("/").filter(Boolean).at(-1) ?? model.path, [model.source, report.chip.name]),
    figuresCard(report),
    html("div", { class: "columns" }, report.phases.map(phaseCard)),
    report.by_prompt.length > 1 && card({ id: "by-prompt", title: "Against the prompt's length", note: "The times jump where NPUW takes one more chunk, or a larger KV cache." },
      html("div", { class: "columns" }, promptPlot(report, "ttft", "First token"), promptPlot(report, "tpot", "Each token"))),
    listCard("notices", "Notices", report.notices),
    tableCard("parts", "Blobs", parts, [
      textColumn("Blob", (part) => part.network),
      partColumn,
      numberColumn("Calls", (part) => part.calls, String),
      numberColumn("Each µs", (part) => part.latency_us.device),
      numberColumn("All ms", (part) => (part.calls * part.latency_us.device) / 1e3),
      numberColumn("Weights MB", (part) => part.weights_bytes / 1e6),
    ], 4),
    tableCard("layers", "Layers, over all their calls", layers, [
      textColumn("Layer", (layer) => layer.name),
      partColumn,
      ...layerTimeColumns,
    ], 2),
  ];
}
