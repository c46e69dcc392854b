// What the page can put on an axis or in a column: `{name, title, value(row)}`, in units that read well.

const figureUnits = [
  ["_bytes", "MB", 1e6], ["_gb_s", "GB/s", 1], ["_us", "µs", 1], ["_ms", "ms", 1], ["_fps", "fps", 1], ["_percent", "%", 1],
  ["_uj", "mJ", 1e3], ["_w", "W", 1], ["_mm2", "mm²", 1]];
const figureTitles = {
  device_us: "Device latency", firmware_us: "Firmware latency", end_to_end_us: "End-to-end latency",
  ttft_ms: "First token", tpot_ms: "Each token", encoder_ms: "Encoder",
  throughput_fps: "Throughput", macs_per_cycle: "MACs per cycle", cmx_bytes: "CMX",
  ddr_bandwidth_gb_s: "DDR bandwidth", ddr_traffic_bytes: "DDR traffic",
  energy_uj: "Energy", token_energy_uj: "Energy of a token", power_w: "Power", ddr_power_w: "DDR power", area_mm2: "Area",
};
const costNames = ["energy_uj", "area_mm2", "power_w", "macs_per_cycle", "cmx_bytes", "ddr_bandwidth_gb_s", "ddr_traffic_bytes"];

const distinct = (items, value) => [...new Set(items.map(value))];
const shown = (value) =>
  typeof value === "number" ? value.toLocaleString("en-US", { maximumSignificantDigits: 7 }) : String(value ?? "");

function figureQuantity(name) {
  const [ending, unit, size] = figureUnits.find(([end]) => name.endsWith(end)) ?? ["", "", 1];
  const stem = figureTitles[name] ?? name.slice(0, name.length - ending.length);
  return { name, title: unit ? `${stem} (${unit})` : stem, value: (row) => (name in row ? row[name] / size : undefined) };
}

const keyQuantity = (name) => ({ name, title: name, value: (row) => row[name] });
