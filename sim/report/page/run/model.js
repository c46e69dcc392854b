// Turns the data that run_page.cpp writes into linked tasks and layers. Times become microseconds.

const workKinds = [
  { colour: "blue", label: "DPU", purposes: ["compute"] },
  { colour: "violet", label: "SHAVE", purposes: [] },
  { colour: "amber", label: "Weights", purposes: ["weights"] },
  { colour: "teal", label: "Inputs, outputs, copies", purposes: ["input", "output", "copy"] },
  { colour: "pink", label: "Conversion", purposes: ["conversion"] },
  { colour: "red", label: "Spill", purposes: ["spill"] },
  { colour: "grey", label: "Management", purposes: ["start-up", "management", "profiling"] },
];

const purposeColour = (purpose) => workKinds.find((kind) => kind.purposes.includes(purpose))?.colour ?? "blue";
const fromPicoseconds = (time) => time / 1e6;

function readTask([engine, layer, purpose, issued, end, busy, work, bound, wait, releasedBy], engines, layers) {
  const onShave = purpose === "compute" && engines[engine].group === "SHAVE";
  return {
    engine: engines[engine], layer: layers[layer], purpose, work, bound, wait, releasedBy,
    colour: onShave ? "violet" : purposeColour(purpose),
    label: layers[layer].name,
    issued: fromPicoseconds(issued),
    start: fromPicoseconds(end - busy), // the bar leaves out its overlap with the task before
    end: fromPicoseconds(end),
    critical: false,
  };
}

/** Each sample holds until the next, and the last one is the return to 0. */
const readSamples = (samples) => samples.slice(0, -1).map(([start, value], index) =>
  ({ start: fromPicoseconds(start), end: fromPicoseconds(samples[index + 1][0]), value }));

function readRun({ report, details }) {
  const groupOf = (name) => /^(DMA|DPU|SHAVE) /.exec(name)?.[1] ?? "firmware";
  const engines = report.engines.map((engine) => ({ ...engine, group: groupOf(engine.name), tasks: [] }));
  const layers = report.layers.map((layer, order) => ({ ...layer, order, tasks: [], shares: {} }));
  const tasks = details.tasks.map((row) => readTask(row, engines, layers));
  for (const task of tasks) {
    task.releasedBy = tasks[task.releasedBy];
    task.engine.tasks.push(task);
    task.layer.tasks.push(task);
  }
  const path = details.path.map(([index, start, end]) => {
    const task = Object.assign(tasks[index], { critical: true });
    task.layer.shares[task.colour] = (task.layer.shares[task.colour] ?? 0) + fromPicoseconds(end - start);
    return { ...task, task, start: fromPicoseconds(start), end: fromPicoseconds(end) };
  });
  const byName = new Map(layers.map((layer) => [layer.name, layer]));
  const findings = report.findings.map((finding) => ({ ...finding, layers: finding.layers.map(({ name }) => byName.get(name)) }));
  return {
    report, engines, layers, tasks, path, findings,
    deviceUs: report.latency_us.device,
    stalled: report.stall.length > 0,
    ddrGbS: readSamples(details.ddr_gb_s),
    cmxBytes: readSamples(details.cmx_bytes),
    cmxCapacityBytes: details.cmx_capacity_bytes,
    powerW: readSamples(details.power_w),
    dpuPeaks: details.dpu_peaks_macs_per_us,
    macUsePercent: report.mac_use_percent.while_busy,
  };
}

/** A layer's share of the critical path, split by the kind of work. */
const layerShares = (layer) =>
  workKinds.filter(({ colour }) => layer.shares[colour]).map(({ colour }) => ({ colour, value: layer.shares[colour] }));

const layerFacts = (run, layer) => [
  ["Latency", `${microseconds(layer.latency_us)}, ${percent(layer.latency_us, run.deviceUs)} of the device's`],
  ["Energy", energy(layer.energy_uj)],
  ["Module", layer.module],
  ["Bound by", layer.bound],
  ["MAC use", layer.macs > 0 && `${percent(layer.mac_use_percent)} of peak while busy`],
  ["DDR traffic", layer.ddr_bytes > 0 && bytes(layer.ddr_bytes)],
];
