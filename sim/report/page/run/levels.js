// The three nested latencies with their items, the throughput and the energy.

const levelTitles = { device: "Device", firmware: "Firmware", end_to_end: "End to end" };
const levelNotes = { device: "to the final barrier", firmware: "adds job submission", end_to_end: "as an application sees it" };
const hostColours = ["slate", "grey", "steel"];

function figureCard({ id, title, note }, figure, unit, ...content) {
  return html("section", { class: "card level", id, "aria-label": title },
    html("header", {}, html("h2", {}, title), html("span", { class: "muted" }, note)),
    html("p", { class: "figure" }, html("strong", {}, figure), ` ${unit}`),
    content);
}

const itemList = (items) =>
  html("ul", { class: "items" }, items.map(({ colour, label, text }) =>
    html("li", {}, colour && swatch(colour), html("span", {}, label), html("b", {}, text))));

function levelCard({ report, stalled }, level, inner) {
  const items = report.latency_items.filter((item) => item.level === level).map(({ item, time_us }, index) => ({
    label: item, value: time_us, colour: inner ? hostColours[index % hostColours.length] : purposeColour(item) }));
  items.sort((a, b) => b.value - a.value);
  if (inner) items.unshift({ label: levelTitles[inner].toLowerCase(), value: report.latency_us[inner], colour: "blue" });
  const title = stalled ? "Time until the stall" : levelTitles[level];
  return figureCard({ id: level, title, note: !stalled && levelNotes[level] }, fixed(report.latency_us[level]), "µs",
    stackedBar(items, report.latency_us.end_to_end),
    itemList(items.map((item) => ({ ...item, text: fixed(item.value) }))),
    !stalled && report.range_us[level] && html("p", { class: "muted range" }, rangeText(report.range_us[level])));
}

function throughputCard({ report, engines, macUsePercent }) {
  const dpus = engines.filter((engine) => engine.group === "DPU");
  const note = `${counted(report.requests, "request")} in flight`;
  return figureCard({ id: "throughput", title: "Throughput", note }, fixed(report.throughput_fps), "inferences/s",
    itemList([
      { label: "DPUs busy", text: percent(sumOf(dpus, (dpu) => dpu.busy_percent), 100 * dpus.length) },
      { label: "MAC use while busy", text: percent(macUsePercent) },
      { label: "DDR to CMX", text: bytes(report.moved_bytes.ddr_to_cmx) },
      { label: "CMX to DDR", text: bytes(report.moved_bytes.cmx_to_ddr) },
    ]));
}

const energyParts = {
  dpu: ["DPU", "blue"], shave: ["SHAVE", "violet"], dma: ["DMA", "pink"], cmx: ["CMX", "teal"], ddr: ["DDR", "amber"], static: ["static", "grey"],
};

function energyCard({ report: { energy_uj: { total, ...parts }, energy_range_uj: [low, high], power_w, area_mm2 } }) {
  const items = Object.entries(parts).map(([part, value]) => {
    const [label, colour] = energyParts[part] ?? [part, "slate"];
    return { label, colour, value, text: `${fixed(total ? (100 * value) / total : 0, 0)}%` };
  });
  return figureCard({ id: "energy", title: "Energy", note: "of one inference" }, ...energy(total).split(" "),
    stackedBar(items, total),
    html("div", { class: "parts" }, itemList(items)),
    itemList([{ label: "Power, without DDR", text: `${fixed(power_w, 2)} W` }, { label: "Area, assumed", text: `${fixed(area_mm2)} mm²` }]),
    html("p", { class: "muted range" }, `${energy(low)} to ${energy(high)} on a real chip`));
}

function levelCards(run) {
  if (run.stalled) return levelCard(run, "device");
  return html("div", { class: "levels" },
    levelCard(run, "device"), levelCard(run, "firmware", "device"), levelCard(run, "end_to_end", "firmware"),
    throughputCard(run), energyCard(run));
}
