// The Pareto front, and a figure against each key.

const inputColours = ["blue", "amber", "teal", "violet", "pink", "red", "slate"];
const mostLines = 40; // more would hide the points

const colourOf = (sweep, input) => inputColours[sweep.inputs.indexOf(input) % inputColours.length];
const rowsWith = (rows, ...quantities) => rows.filter((row) => quantities.every(({ value }) => value(row) !== undefined));

const describePoint = (sweep) => ({ item }) => ({
  title: `Point ${item.point}`,
  facts: [["Input", item.input], ...[...sweep.keys, ...sweep.figures].map(({ title, value }) => [title, shown(value(item))])],
});

/** The points that no other beats in one of their `costs` without losing in another, by the first of them. */
function paretoFront(points) {
  const order = (a, b) => a.costs.map((cost, index) => cost - b.costs[index]).find(Boolean) ?? 0;
  const beats = (a, b) => order(a, b) < 0 && a.costs.every((cost, index) => cost <= b.costs[index]);
  const front = [];
  for (const point of [...points].sort(order)) if (!front.findLast((other) => beats(other, point))) front.push(point);
  return front;
}

const frontLegend = (sweep, front) => legend([
  ...distinct(front, ({ item }) => item.input).map((input) =>
    ({ colour: colourOf(sweep, input), label: sweep.inputs.length > 1 ? `On the front: ${input}` : "On the front" })),
  { colour: "grey", label: "Beaten by another point" }]);

const frontCount = (front, points) =>
  html("p", { class: "muted", role: "status" }, `${front.length} of ${counted(points.length, "point")} on the front`);

function scatter(sweep, { xTitle, yTitle, points, lines, selection }) {
  if (points.length === 0) return html("p", { class: "muted" }, "No point has these figures.");
  return createPlot({
    label: `${yTitle} against ${xTitle}`,
    x: axisFor(xTitle, points.map((point) => point.x)),
    y: axisFor(yTitle, points.map((point) => point.y)),
    points, lines, selection, describe: describePoint(sweep),
  });
}

function paretoPlot(sweep, rows, figure, cost, selection) {
  const points = rowsWith(rows, figure, cost).map((row) => {
    const [x, y] = [cost.value(row), figure.value(row)];
    return { item: row, x, y, costs: [x, y], radius: 3.5, colour: "grey" };
  });
  const front = paretoFront(points);
  for (const point of front) Object.assign(point, { radius: 6, colour: colourOf(sweep, point.item.input) });
  points.sort((a, b) => a.radius - b.radius);
  const stairs = front.flatMap(({ x, y }, index) => [[x, front[index - 1]?.y ?? y], [x, y]]);
  return [
    scatter(sweep, { xTitle: cost.title, yTitle: figure.title, points, lines: [{ points: stairs }], selection }),
    frontLegend(sweep, front), frontCount(front, points),
  ];
}

/** Energy against latency, in circles that have the chips' areas. Each input has a front of its own. */
function tradePlot(sweep, rows, [latency, energy, area], selection) {
  const known = rowsWith(rows, latency, energy, area);
  const largest = maxOf(known, area.value);
  const points = known.map((row) => ({
    item: row, x: latency.value(row), y: energy.value(row), costs: [latency, energy, area].map(({ value }) => value(row)),
    radius: Math.max(10 * Math.sqrt(area.value(row) / largest) || 0, 2), colour: "grey",
  }));
  const front = sweep.inputs.flatMap((input) => paretoFront(points.filter(({ item }) => item.input === input)));
  for (const point of front) point.colour = colourOf(sweep, point.item.input);
  points.sort((a, b) => (b.colour === "grey") - (a.colour === "grey") || b.radius - a.radius);
  const areas = known.length > 0 && html("p", { class: "muted" },
    `The circles stand for ${fixed(minOf(known, area.value))} to ${fixed(largest)} mm² of silicon.`);
  return [
    scatter(sweep, { xTitle: latency.title, yTitle: energy.title, points, selection }),
    frontLegend(sweep, front), frontCount(front, points), areas || "",
  ];
}

/** A line joins points that differ in this key alone. Values that are not numbers are counted off. */
function keyPlot(sweep, rows, key, figure, selection) {
  const names = distinct(sweep.rows, key.value).filter((value) => typeof value !== "number");
  const place = (value) => (names.length ? names.indexOf(value) + 1 : value);
  const xTitle = names.length ? names.map((name) => `${place(name)}: ${name}`).join(", ") : key.title;
  const points = rowsWith(rows, figure).map((row) =>
    ({ item: row, x: place(key.value(row)), y: figure.value(row), radius: 4, colour: colourOf(sweep, row.input) }));

  const series = new Map();
  for (const { item, x, y } of [...points].sort((a, b) => a.x - b.x)) {
    const others = JSON.stringify([item.input, sweep.keys.map((other) => other !== key && other.value(item))]);
    if (!series.has(others)) series.set(others, { points: [] });
    series.get(others).points.push([x, y]);
  }
  const lines = series.size > mostLines ? [] : [...series.values()].filter((line) => line.points.length > 1);
  return scatter(sweep, { xTitle, yTitle: figure.title, points, lines, selection });
}
