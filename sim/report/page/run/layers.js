// The layer table, and the bar that names the selected layer.

function layersCard(run, selection) {
  const largest = maxOf(run.layers, (layer) => layer.latency_us);
  const text = (title, field) => ({ title, value: (layer) => layer[field] });
  const figure = (title, field, hint, format = fixed) => ({
    title, hint, number: true, value: (layer) => layer[field], show: (layer) => (layer[field] ? format(layer[field]) : "–") });
  const busy = "Busy time, summed over engines";
  const latency = {
    ...figure("Latency µs", "latency_us", "The row's share of the critical path"),
    show: (layer) => html("div", { class: "share" }, stackedBar(layerShares(layer), largest), fixed(layer.latency_us)),
  };
  const columns = [
    { title: "#", hint: "The order in which they run", number: true, value: (layer) => layer.order, show: (layer) => `${layer.order + 1}` },
    text("Layer", "name"),
    latency,
    figure("%", "latency_us", "Of the device latency", (us) => fixed((100 * us) / run.deviceUs)),
    figure("Energy µJ", "energy_uj", "Of its tasks, with the static energy of its latency"),
    figure("DPU µs", "dpu_us", busy),
    figure("SHAVE µs", "shave_us", busy),
    figure("DMA µs", "dma_us", busy),
    figure("MAC use", "mac_use_percent", "Of the DPUs' peak while they are busy", percent),
    figure("DDR", "ddr_bytes", "Read and written by DMAs", bytes),
    text("Bound by", "bound"),
    text("Type", "type"),
  ];
  const table = createTable({ label: "layers", items: run.layers, columns, sortBy: latency, selection });
  const note = "Latency is a row's share of the critical path; the other times are summed over engines.";
  return card({ id: "layers", title: "Layers", note, controls: [table.count, table.search] }, table.element);
}

function selectionBar(run, selection, reveal) {
  const summary = html("p", { role: "status" });
  const bar = html("aside", { id: "selection", "aria-label": "Selected layer", hidden: "" },
    summary,
    html("div", { class: "controls" },
      html("button", { onclick: () => reveal(selection.item) }, "Zoom to its tasks"),
      html("button", { onclick: () => selection.set(null) }, "Clear")));
  selection.listen((layer) => {
    bar.hidden = !layer;
    if (!layer) return;
    const facts = [counted(layer.tasks.length, "task"), `${microseconds(layer.latency_us)} of the latency`, layer.bound];
    summary.replaceChildren(html("b", {}, layer.name), html("span", { class: "muted" }, facts.filter(Boolean).join(" · ")));
  });
  return bar;
}
