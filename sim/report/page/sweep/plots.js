// The Pareto front, and a figure against each key.

const inputColours = ["blue", "amber", "teal", "violet", "pink", "red", "slate"];
const mostLines = 40; // more would hide the points

const colourOf = (sweep, input) => inputColours[sweep.inputs.indexOf(input) % inputColours.length];
const rowsWith = (rows, ...quantities) => rows.filter((row) => quantities.every(({ value }) => value(row) !== undefined));

const describePoint = (sweep) => ({ item }) => ({
  title: `Point ${item.point}`,
  facts: [["Input", item.input], ...[...sweep.keys, ...sweep.figures].map(({ title, value }) => [title, shown(value(item))])],
});

/** The points that no other beats in one of x and y without losing in the other, by rising x. */
function paretoFront(points) {
  const front = [];
  for (const point of [...points].sort((a, b) => a.x - b.x || a.y - b.y)) {
    const last = front.at(-1);
    if (!last || point.y < last.y || (point.y === last.y && point.x === last.x)) front.push(point);
  }
  return front;
}

function scatter(sweep, { xTitle, yTitle, points, lines, selection }) {
  if (points.length === 0) return html("p", { class: "muted" }, "No point has these figures.");
  return createPlot({
    label: `${yTitle} against ${xTitle}`,
    x: axisFor(xTitle, points.map((point) => point.x)),
    y: axisFor(yTitle, points.map((point) => point.y)),
    points, lines, selection, describe: describePoint(sweep),
  });
}

function paretoPlot(sweep, rows, latency, cost, selection) {
  const points = rowsWith(rows, latency, cost).map((row) =>
    ({ item: row, x: cost.value(row), y: latency.value(row), radius: 3.5, colour: "grey" }));
  const front = paretoFront(points);
  for (const point of front) Object.assign(point, { radius: 6, colour: colourOf(sweep, point.item.input) });
  points.sort((a, b) => a.radius - b.radius);
  const stairs = front.flatMap(({ x, y }, index) => [[x, front[index - 1]?.y ?? y], [x, y]]);
  return [
    scatter(sweep, { xTitle: cost.title, yTitle: latency.title, points, lines: [{ points: stairs }], selection }),
    html("p", { class: "muted", role: "status" }, `${front.length} of ${counted(points.length, "point")} on the front`),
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
