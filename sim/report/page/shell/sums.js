// Sums of a report's layers, by the model's modules and by type.

function sumsCard({ id, title, note, column }, sums, deviceUs, selection) {
  if (sums.length === 0) return null;
  const latency = {
    ...numberColumn("Latency µs", (sum) => sum.latency_us),
    show: (sum) => html("div", { class: "share" }, stackedBar([{ colour: "slate", value: sum.latency_us }], deviceUs), fixed(sum.latency_us)),
  };
  const columns = [
    textColumn(column, (sum) => sum.name),
    numberColumn("Rows", (sum) => sum.rows, (count) => fixed(count, 0)),
    latency,
    numberColumn("%", (sum) => sum.latency_us, (us) => fixed(deviceUs ? (100 * us) / deviceUs : 0)),
    numberColumn("Energy µJ", (sum) => sum.energy_uj),
  ];
  const table = createTable({ label: id, items: sums, columns, sortBy: latency, selection });
  return card({ id, title, note, controls: [table.search] }, table.element);
}

/** `selection` gets the sum that is picked. */
function sumsCards({ modules, types, latency_us: { device } }, selection = createSelection(), hint = "") {
  const cards = [
    sumsCard({ id: "modules", title: "By module", column: "Module", note: `Each includes those within it. ${hint}` }, modules, device, selection),
    sumsCard({ id: "types", title: "By type", column: "Type", note: hint }, types, device, selection),
  ];
  return cards.some(Boolean) && html("div", { class: "columns sums" }, cards);
}

/** Whether a layer of the report counts towards the sum. */
function countsTowards(sum, layer) {
  if (!("depth" in sum)) return (layer.type || "(no type)") === sum.name;
  return `${layer.module ?? "(no module)"}.`.startsWith(`${sum.name}.`);
}
