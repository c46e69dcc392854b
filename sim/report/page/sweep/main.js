// The page of a sweep.

/** A drop-down list of `{title}`; `chosen()` gives the present one. */
function createChoice(label, options, first, onchange) {
  const list = html("select", { "aria-label": label, onchange }, options.map(({ title }) => html("option", {}, title)));
  list.selectedIndex = Math.max(options.indexOf(first), 0);
  return { element: html("label", { class: "muted" }, label, list), chosen: () => options[list.selectedIndex] };
}

/** Follows the page's selection, and can forget the plots that listen to it when they are replaced. */
function createPlotSelection(selection) {
  let listeners = [];
  selection.listen((item) => listeners.forEach((listener) => listener(item)));
  return {
    get item() { return selection.item; },
    toggle: (item) => selection.toggle(item),
    listen: (listener) => listeners.push(listener),
    forget: () => { listeners = []; },
  };
}

function plotCards(sweep, pageSelection) {
  const { figures, inputs, keys, rows } = sweep;
  const latencies = figures.filter(({ name }) => /_[um]s$/.test(name));
  const named = (...names) => names.flatMap((wanted) => figures.filter(({ name }) => name === wanted));
  const costs = named(...costNames);
  const varies = (quantity) => distinct(rowsWith(rows, quantity), quantity.value).length > 1;
  const subsets = [{ title: "All inputs", rows }, ...inputs.map((title) => ({ title, rows: rows.filter((row) => row.input === title) }))];

  const input = createChoice("Input", subsets, null, draw);
  const latency = createChoice("Latency", latencies, null, draw);
  const goal = createChoice("Goal", [...latencies, ...named("energy_uj")], null, draw);
  const cost = createChoice("Cost", costs, costs.slice(1).find(varies), draw);
  const figure = createChoice("Figure", figures, latencies[0], draw);
  const selection = createPlotSelection(pageSelection);
  const [trade, pareto, byKey] = [html("div"), html("div"), html("div", { class: "columns" })];
  const hasFront = latencies.length > 0 && named("energy_uj").length > 0;

  function draw() {
    const chosen = input.chosen().rows;
    selection.forget();
    if (hasFront) {
      trade.replaceChildren(...tradePlot(sweep, chosen, [latency.chosen(), ...named("energy_uj", "area_mm2")], selection));
      pareto.replaceChildren(...paretoPlot(sweep, chosen, goal.chosen(), cost.chosen(), selection));
    }
    byKey.replaceChildren(...keys.map((key) => keyPlot(sweep, chosen, key, figure.chosen(), selection)));
  }

  draw();
  return [
    inputs.length > 1 && html("div", { class: "controls inputs" },
      input.element, legend(inputs.map((label) => ({ label, colour: colourOf(sweep, label) })))),
    hasFront && card({
      id: "trade", title: "Latency, energy and area", controls: latency.element,
      note: "For each grey point, one of the same input is at least as good in all three.",
    }, trade),
    hasFront && card({
      id: "pareto", title: "Pareto front", controls: [goal.element, cost.element],
      note: "For each grey point, one on the front is at least as good and as cheap.",
    }, pareto),
    keys.length > 0 && card({
      id: "keys", title: "Effect of each key", controls: figure.element, note: "A line joins points that differ in one key alone.",
    }, byKey),
  ];
}

function bestCard(best, keys) {
  const columns = Object.keys(best[0]).map((name) => {
    const figure = name.replace(/^worst_/, "");
    const { title, value } = name === "design" || keys.includes(name) ? keyQuantity(name) : figureQuantity(figure);
    const own = (design) => value({ [figure]: design[name] });
    return { title: figure === name ? title : `${title}, at worst`, number: typeof best[0][name] === "number", value: own, show: (design) => shown(own(design)) };
  });
  const rank = { title: "Rank", number: true, value: (design) => -best.indexOf(design), show: (design) => String(best.indexOf(design) + 1) };
  const table = createTable({ label: "designs", items: best, columns: [rank, ...columns], sortBy: rank, selection: createSelection() });
  return card({ id: "best", title: "Best designs", note: "Within the budgets. Goals are geometric means over the inputs." }, table.element);
}

function pointsCard(sweep, selection) {
  const column = ({ title, value }) => (sweep.rows.every((row) => typeof (value(row) ?? 0) === "number")
    ? { title, number: true, value: (row) => value(row) ?? -Number.MAX_VALUE, show: (row) => shown(value(row)) }
    : { title, value: (row) => shown(value(row)) });
  // The table starts in falling order.
  const point = { title: "Point", number: true, value: (row) => -row.point, show: (row) => String(row.point) };
  const columns = [
    point,
    { title: "Input", value: (row) => row.input, show: (row) => shortened(row.input, 36) },
    ...[...sweep.keys, ...sweep.figures].map(column),
    ...(sweep.failed.length ? [{ title: "Error", value: (row) => row.error ?? "" }] : []),
  ];
  const table = createTable({ label: "points", items: sweep.rows, columns, sortBy: point, selection });
  return card({ id: "points", title: "Points", controls: [table.count, table.search] }, table.element);
}

/** Each different sentence once, with the number of points that it is about. */
function sentenceCard(heading, general, rows, sentenceOf) {
  const counts = new Map();
  for (const sentence of rows.map(sentenceOf).filter(Boolean)) counts.set(sentence, (counts.get(sentence) ?? 0) + 1);
  const lines = [...general, ...[...counts].map(([sentence, count]) => `${sentence} (${counted(count, "point")})`)];
  return lines.length > 0 && card(heading, html("ul", { class: "sentences" }, lines.map((line) => html("li", {}, line))));
}

function main(data) {
  const sweep = {
    rows: data.rows,
    failed: data.rows.filter((row) => row.error),
    inputs: distinct(data.rows, (row) => row.input),
    keys: data.keys.map(keyQuantity),
    figures: data.figures.map(figureQuantity),
  };
  const selection = createSelection();
  const subject = sweep.inputs.length === 1 ? sweep.inputs[0].split("/").at(-1) : counted(sweep.inputs.length, "input");
  return [
    masthead(`Sweep of ${subject}`, [counted(sweep.rows.length, "point"), ...data.keys]),
    sentenceCard({ id: "failures", title: "Failed points" }, [], sweep.failed, (row) => `${row.input}: ${row.error}`),
    data.best?.length > 0 && bestCard(data.best, data.keys),
    ...(sweep.figures.length > 0 ? plotCards(sweep, selection) : []),
    pointsCard(sweep, selection),
    sentenceCard({ id: "notices", title: "Notices" }, data.notices, sweep.rows, (row) => row.notices && `${row.input}: ${row.notices}`),
  ];
}
