// The small parts that pages are made of. A colour is the name of one in base.css.

function masthead(title, facts) {
  document.title = `${title} · vpu-sim`;
  return html("header", { class: "masthead" },
    html("h1", {}, title), html("span", { class: "brand" }, "vpu-sim"), html("p", {}, facts.join("  ·  ")));
}

function card({ id, title, note, controls }, ...content) {
  return html("section", { class: "card", id, "aria-label": title },
    html("header", {},
      html("h2", {}, title),
      html("span", { class: "muted" }, note),
      controls && html("div", { class: "controls" }, controls)),
    content);
}

const lineList = (lines) => html("ul", { class: "lines" }, lines.map((line) => html("li", {}, line)));

function alarmCard(heading, lines) {
  const element = card(heading, lineList(lines));
  element.classList.add("alarm");
  return element;
}

/** What went wrong with the values of a run with tensors, if anything did. */
function valuesCard({ tensors }) {
  if (!tensors) return null;
  const lines = [
    tensors.first_overflow && `fp16 first overflows in ${tensors.first_overflow}.`,
    tensors.first_underflow && `All values of ${tensors.first_underflow} are too small for fp16 to hold well.`,
    ...tensors.outputs.map(({ name, expected }) => expected?.matches === false && `The output ${name} is not as expected.`),
  ].filter(Boolean);
  return lines.length > 0 && alarmCard({ id: "values", title: "The values may be wrong" }, lines);
}

const swatch = (colour) => html("span", { class: "swatch", style: `background: var(--${colour})` });

const legend = (entries) =>
  html("div", { class: "legend" }, entries.map(({ colour, label }) => html("span", {}, swatch(colour), label)));

/** Parts of `{colour, value}`, on a bar that `whole` would fill. */
const stackedBar = (parts, whole) =>
  html("div", { class: "stack" }, parts.map(({ colour, value }) =>
    html("span", { style: `width: ${(100 * value) / whole}%; background: var(--${colour})` })));

/** Pairs of name and value. Those without a value are left out. */
const factList = (facts) =>
  html("dl", { class: "facts" },
    facts.filter(([, value]) => value).map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));

/** One selected item, or null, that several widgets follow. */
function createSelection() {
  const listeners = [];
  return {
    item: null,
    listen: (listener) => listeners.push(listener),
    set(item) {
      this.item = item;
      for (const listener of listeners) listener(item);
    },
    toggle(item) {
      this.set(item === this.item ? null : item);
    },
  };
}

const listCard = (id, title, lines) => lines.length > 0 && card({ id, title }, lineList(lines));
