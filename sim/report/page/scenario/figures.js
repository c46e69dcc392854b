// What the models achieved, and how busy each stage and resource was.

function modelCard(model, index) {
  const { latency_us: latency, queueing_us: queueing } = model;
  const element = card({ id: `model-${index}`, title: model.name, note: `${model.arrivals} arrivals` },
    html("p", { class: "figure" }, swatch(modelColour(index)), html("strong", {}, fixed(model.throughput_fps)), " requests/s"),
    factList([
      ["Overloaded", model.overloaded && "a queue keeps growing"],
      ...["p50", "p95", "p99"].map((rank) => [rank, latency && microseconds(latency[rank])]),
      ["Queueing", queueing && `${microseconds(queueing.mean)} on average`],
      ["Deadlines", model.deadline_us !== null && `${fixed(model.missed_deadlines, 0)} missed, at ${microseconds(model.deadline_us)}`],
      ["Requests", `${fixed(model.completed, 0)} completed, ${fixed(model.dropped, 0)} dropped`],
      ["Bottleneck", model.bottleneck.name],
    ]));
  element.classList.toggle("alarm", model.overloaded || model.missed_deadlines > 0);
  return element;
}

function utilisationCard({ resources, bottleneck }) {
  const rows = [...resources].sort((a, b) => b.utilisation_percent - a.utilisation_percent).map((resource) => [
    html("span", {}, resource.name),
    stackedBar([{ colour: resource.name === bottleneck.name ? "red" : "steel", value: resource.utilisation_percent }], 100),
    html("b", {}, percent(resource.utilisation_percent)),
  ]);
  return card({ id: "utilisation", title: "Utilisation", note: `Bottleneck: ${bottleneck.name}` },
    html("div", { class: "bars" }, rows));
}

function latencyCard(models, percentiles, selection) {
  const points = percentiles.flatMap((curve, index) =>
    curve.map((us, x) => ({ x, y: us / 1000, radius: 3, colour: modelColour(index), item: `${index} ${x}`, model: models[index] })));
  if (points.length === 0) return null;
  return card({ id: "latency", title: "Latency", note: "From arrival to the end of the last stage." },
    createPlot({
      label: "Latency by percentile", points, selection,
      x: { title: "Percentile", low: 0, high: 100 },
      y: { title: "Latency (ms)", low: 0, high: 1.05 * maxOf(points, (point) => point.y) },
      describe: (point) => ({ title: point.model.name, facts: [[`p${point.x}`, microseconds(1000 * point.y)]] }),
    }),
    legend(models.map(({ name }, index) => ({ colour: modelColour(index), label: name }))));
}

function stagesCard(models) {
  const figure = (title, value, show) => ({ title, number: true, value, show: (stage) => show(value(stage)) });
  const columns = [
    { title: "Model", value: (stage) => stage.model },
    { title: "Stage", value: (stage) => stage.name },
    figure("Threads", (stage) => stage.threads, String),
    figure("Busy", (stage) => stage.utilisation_percent, percent),
    figure("Blocked", (stage) => stage.blocked_percent, percent),
    figure("Wait", (stage) => stage.wait_us, microseconds),
    figure("Work", (stage) => stage.work_us, microseconds),
    figure("Mean queue", (stage) => stage.queue.mean, fixed),
    figure("Peak queue", (stage) => stage.queue.peak, String),
  ];
  const items = models.flatMap((model) => model.stages.map((stage) => ({ ...stage, model: model.name })));
  const table = createTable({ label: "stages", items, columns, sortBy: columns[3], selection: createSelection() });
  return card({ id: "stages", title: "Stages", controls: [table.count, table.search] }, table.element);
}
