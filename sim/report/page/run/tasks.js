// The timeline of a run: its layers, its critical path and a track for each engine.

const engineGroups = { DPU: 16, SHAVE: 11, DMA: 14, firmware: 11 }; // in order, with their tracks' heights

/** Joins the stretches of the critical path that follow one another within a layer. */
function layerSpans(path) {
  const spans = [];
  for (const { layer, start, end } of path) {
    if (spans.at(-1)?.layer === layer) spans.at(-1).end = end;
    else spans.push({ layer, start, end, label: layer.name, critical: true, colour: spans.length % 2 ? "steel" : "slate" });
  }
  return spans;
}

function plotTracks({ report, ddrGbS, cmxBytes, cmxCapacityBytes, powerW }) {
  const plot = (name, title, colour, samples, top, show) => ({
    name, group: name, height: 40, scale: { top, label: `0 to ${show(top)}` },
    spans: samples.map((sample) => ({ ...sample, colour, plot: { title, show } })),
  });
  return [
    plot("DDR", "DDR bandwidth", "amber", ddrGbS, report.chip.ddr_bandwidth_gb_s, (rate) => `${fixed(rate)} GB/s`),
    plot("CMX", "Live data in the fullest tile's CMX", "teal", cmxBytes, cmxCapacityBytes, (count) => bytes(count)),
    plot("Power", "Power of the NPU, without DDR", "red", powerW, Math.max(maxOf(powerW, ({ value }) => value), 0.01), (watts) => `${fixed(watts, 2)} W`),
  ];
}

function runTracks(run) {
  const { engines, path } = run;
  const engineTracks = Object.entries(engineGroups).flatMap(([group, height]) =>
    engines.filter((engine) => engine.group === group).map(({ name, busy_percent, tasks }) =>
      ({ name, group, height, note: `${fixed(busy_percent, 0)}%`, spans: tasks })));
  return [
    { name: "Layers", group: "path", height: 20, spans: layerSpans(path) },
    { name: "Critical path", group: "path", height: 13, spans: path },
    ...engineTracks,
    ...plotTracks(run),
  ];
}

function describeSpan(run, span) {
  if (span.plot) return { title: span.plot.title, facts: [["Value", span.plot.show(span.value)], ["From", `${fixed(span.start, 3)} to ${fixed(span.end, 3)} µs`]] };
  if (!span.engine) return { title: span.layer.name, facts: layerFacts(run, span.layer) };
  const task = span.task ?? span;
  const { releasedBy } = task;
  return {
    title: task.layer.name,
    facts: [
      ["Task", task.work],
      ["Engine", `${task.engine.name}, ${task.purpose}`],
      ["Runs", `${fixed(task.issued, 3)} to ${fixed(task.end, 3)} µs`],
      ["Busy", microseconds(task.end - task.start)],
      ["Bound by", task.bound],
      ["Waited for", task.wait && (releasedBy ? `${task.wait}, after ${releasedBy.layer.name} on ${releasedBy.engine.name}` : task.wait)],
      ["Critical path", task.critical ? "on it" : "off it"],
    ],
  };
}

/** Returns the card, and a function that brings a layer's tasks into view. */
function timelineCard(run, selection, sumSelection) {
  const timeline = new Timeline({
    label: "Tasks over time. Plus and minus zoom, left and right pan, up, down, comma and full stop move between tasks",
    tracks: runTracks(run),
    overview: 1,
    end: Math.max(run.deviceUs, maxOf(run.tasks, (task) => task.end)),
    describe: (span) => describeSpan(run, span),
    onPick: (span) => selection.toggle(span?.layer ?? null),
  });

  let pathOnly = false;
  function highlight() {
    const sum = sumSelection.item;
    const layers = selection.item ? [selection.item] : sum && run.layers.filter((layer) => countsTowards(sum, layer));
    const lit = new Set(layers);
    const isLit = (span) => (!layers || lit.has(span.layer)) && (!pathOnly || span.critical);
    timeline.highlight(layers || pathOnly ? isLit : null);
  }
  function togglePath() {
    pathOnly = !pathOnly;
    pathButton.setAttribute("aria-pressed", pathOnly);
    highlight();
  }
  const pathButton = html("button", { "aria-pressed": false, onclick: togglePath }, "Critical path");
  selection.listen(highlight);
  sumSelection.listen(highlight);

  const element = card({
    id: "timeline", title: "Timeline",
    note: `${counted(run.tasks.length, "task")}. Ctrl and the wheel zoom, a drag pans, a click selects a layer.`,
    controls: [timeline.range, timeline.buttons, pathButton],
  }, timeline.element, legend(workKinds.filter(({ colour }) => run.tasks.some((task) => task.colour === colour))));

  function reveal({ start_us, end_us }) {
    const margin = (end_us - start_us) / 10;
    timeline.show(start_us - margin, end_us + margin);
    element.scrollIntoView({ block: "nearest" });
    timeline.canvas.focus({ preventScroll: true });
  }
  return { element, reveal };
}
