// Each layer's rate against its MACs per byte of DDR traffic, under the limits of the DPUs and of DDR.

const teraPerSecond = (perMicrosecond) => perMicrosecond / 1e6;

/** The time during which at least one of the tasks runs. */
function activeTime(tasks) {
  let [total, reached] = [0, -Infinity];
  for (const { start, end } of [...tasks].sort((a, b) => a.start - b.start)) {
    total += Math.max(end - Math.max(start, reached), 0);
    reached = Math.max(reached, end);
  }
  return total;
}

/** A layer's spills count as its traffic and its time. One without any traffic has an infinite x. */
function rooflinePoints({ layers }) {
  const spills = new Map(layers.filter((row) => row.kind === "spill").map((row) => [row.serves, row]));
  const largest = maxOf(layers, (layer) => layer.latency_us) || 1;
  return layers.filter((layer) => layer.kind === "compute" && layer.macs > 0 && layer.dpu_us > 0).map((layer) => {
    const rows = [layer, spills.get(layer.name)].filter(Boolean);
    return {
      item: layer,
      x: layer.macs / sumOf(rows, (row) => row.ddr_bytes),
      y: teraPerSecond(layer.macs / activeTime(rows.flatMap((row) => row.tasks))),
      radius: 3 + 6 * Math.sqrt(layer.latency_us / largest),
      colour: layerShares(layer).sort((a, b) => b.value - a.value)[0]?.colour ?? "grey",
    };
  }).sort((a, b) => b.radius - a.radius);
}

function rooflineCard(run, selection) {
  const { chip, blob } = run.report;
  const heading = { id: "roofline", title: "Roofline", note: "Layers sized by latency, coloured by what takes most of it." };
  const points = rooflinePoints(run);
  if (points.length === 0) return card(heading, html("p", { class: "muted" }, "No layer multiplies on the DPU."));

  const slope = teraPerSecond(chip.ddr_bandwidth_gb_s * 1e3);
  const peaks = run.dpuPeaks.map((peak) => teraPerSecond(peak * blob.tiles));
  const xs = [...points.map((point) => point.x).filter(Number.isFinite), ...peaks.map((peak) => peak / slope / 3), peaks.at(-1) / slope];
  const ys = [...points.map((point) => point.y), ...peaks];
  const x = { title: "MACs per byte of DDR traffic", log: true, low: minOf(xs, Number) / 3, high: maxOf(xs, Number) * 3 };
  const y = { title: "TMAC/s", log: true, low: minOf(ys, Number) / 3, high: maxOf(ys, Number) * 2 };
  const foot = Math.max(x.low, y.low / slope);
  const ridge = (peak) => [peak / slope, peak];
  const lines = [
    { points: [[foot, foot * slope], ridge(peaks.at(-1))], label: `DDR, ${fixed(chip.ddr_bandwidth_gb_s)} GB/s` },
    ...peaks.map((peak) => ({ points: [ridge(peak), [x.high, peak]], label: `${fixed(peak)} TMAC/s` })),
  ];
  const describe = ({ item, intensity, y: rate }) => ({
    title: item.name,
    facts: [
      ["Rate", `${fixed(rate, 2)} TMAC/s`],
      ["Intensity", Number.isFinite(intensity) ? `${fixed(intensity)} MACs per byte` : "no DDR traffic"],
      ...layerFacts(run, item),
    ],
  });
  const placed = points.map((point) => ({ ...point, intensity: point.x, x: Math.min(point.x, x.high) }));
  return card(heading, createPlot({ label: "Roofline of the layers", x, y, points: placed, lines, describe, selection }));
}
