// The timeline of a scenario: a track for each PE, and for each thread of a stage.

const otherActivities = {
  firmware: { colour: "slate", label: "firmware" },
  blocked: { colour: "grey", label: "waiting for tiles, a core or room in a queue" },
};

function timelineCard(models, traced) {
  const toSpan = ([start, end, kind, model, request]) => ({
    start, end, kind, model, request,
    colour: otherActivities[kind]?.colour ?? modelColour(model),
    label: kind === "work" ? String(request) : "",
  });
  const tracks = traced.tracks.filter((track) => track.spans.length > 0).map(({ group, name, spans }) =>
    ({ group, name, height: group.startsWith("device") ? 20 : 14, spans: spans.map(toSpan) }));
  if (tracks.length === 0) return null;

  const timeline = new Timeline({
    label: "Requests over time. Plus and minus zoom, left and right pan",
    tracks, overview: 0, end: traced.length_us,
    describe: (span) => ({
      title: `${models[span.model].name}, request ${span.request}`,
      facts: [["Doing", otherActivities[span.kind]?.label ?? "work"], ["For", microseconds(span.end - span.start)]],
    }),
    onPick: (picked) => timeline.highlight(picked && ((span) => span.model === picked.model && span.request === picked.request)),
  });
  // Enough to see single requests.
  const readableSpans = 60;
  timeline.show(0, tracks[0].spans[readableSpans]?.end ?? traced.length_us);
  return card({
    id: "timeline", title: "Timeline",
    note: `From ${tickLabel(traced.from_us / 1000)} ms on. Ctrl and the wheel zoom, a drag pans, a click follows a request.`,
    controls: [timeline.range, timeline.buttons],
  }, timeline.element, legend([
    ...models.map(({ name }, index) => ({ colour: modelColour(index), label: name })), ...Object.values(otherActivities)]));
}
