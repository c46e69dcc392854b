// What the page can put on an axis or in a column: `{name, title, value(row)}`, in units that read well.

const figureUnits = [
  ["_bytes", "MB", 1e6], ["_gb_s", "GB/s", 1], ["_us", "µs", 1], ["_fps", "fps", 1], ["_percent", "%", 1]];
const figureTitles = {
  device_us: "Device latency", firmware_us: "Firmware latency", end_to_end_us: "End-to-end latency",
  throughput_fps: "Throughput", macs_per_cycle: "MACs per cycle", cmx_bytes: "CMX",
  ddr_bandwidth_gb_s: "DDR bandwidth", ddr_traffic_bytes: "DDR traffic",
};
const hardwareCosts = ["macs_per_cycle", "cmx_bytes", "ddr_bandwidth_gb_s"];

const distinct = (items, value) => [...new Set(items.map(value))];
const shown = (value) =>
  typeof value === "number" ? value.toLocaleString("en-US", { maximumSignificantDigits: 7 }) : String(value ?? "");

function figureQuantity(name) {
  const [ending, unit, size] = figureUnits.find(([end]) => name.endsWith(end)) ?? ["", "", 1];
  const stem = figureTitles[name] ?? name.slice(0, name.length - ending.length);
  return { name, title: unit ? `${stem} (${unit})` : stem, value: (row) => (name in row ? row[name] / size : undefined) };
}

const keyQuantity = (name) => ({ name, title: name, value: (row) => row[name] });

/** An axis with a margin round the values. It is logarithmic where they span a factor of 16. */
function axisFor(title, values) {
  const [low, high] = [minOf(values, Number), maxOf(values, Number)];
  if (low > 0 && high >= 16 * low) return { title, log: true, low: low / 1.2, high: high * 1.2 };
  const margin = Math.max((high - low) * 0.06, Math.abs(high) * (high > low ? 1e-4 : 0.1)) || 1;
  return { title, low: low - margin, high: high + margin };
}
