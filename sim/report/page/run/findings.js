// The largest losses, and what to try.

const findingsShown = 3; // the others fold away
const findingColours = {
  weights: "amber", spills: "red", edge_conversions: "pink", inner_conversions: "pink", io_copies: "teal",
  shave: "violet", management: "grey", profiling: "grey", host: "slate",
};

/** A browser would otherwise break a line between the two dashes of a flag. */
const withWholeFlags = (text) =>
  text.split(/(--[a-z-]+)/).map((part, index) => (index % 2 ? html("span", { class: "flag" }, part) : part));

function findingItem(finding, largestUs, selection) {
  const buttons = finding.layers.slice(0, 3).map((layer) => {
    const button = html("button", { title: layer.name, "aria-pressed": false, onclick: () => selection.toggle(layer) },
      layer.name);
    selection.listen((selected) => button.setAttribute("aria-pressed", selected === layer));
    return button;
  });
  const saving = finding.saving_us !== null && `Simulated without it: ${microseconds(finding.saving_us)} less, end to end.`;
  return html("li", {},
    html("div", { class: "loss" },
      html("b", {}, microseconds(finding.time_us)),
      stackedBar([{ colour: findingColours[finding.kind] ?? "blue", value: finding.time_us }], largestUs)),
    html("div", {},
      html("h3", {}, finding.title),
      saving && html("p", { class: "saving" }, saving),
      finding.remedies.map(({ change }) => html("p", { class: "remedy" }, html("b", {}, "Try: "), withWholeFlags(change))),
      finding.remedies.length === 0 && html("p", { class: "muted" }, "No remedy. ", finding.advice),
      buttons.length > 0 && html("div", { class: "controls" }, buttons)));
}

function findingsCard({ findings }, selection) {
  const largestUs = maxOf(findings, (finding) => finding.time_us);
  const items = findings.map((finding) => findingItem(finding, largestUs, selection));
  const smaller = items.slice(findingsShown);
  return card({ id: "findings", title: "Findings", note: "The largest losses, and what to try." },
    items.length > 0 ? html("ol", {}, items.slice(0, findingsShown)) : html("p", { class: "muted" }, "No loss is large enough to list."),
    smaller.length > 0 && html("details", {},
      html("summary", { class: "muted" }, counted(smaller.length, "smaller finding")), html("ol", {}, smaller)));
}
