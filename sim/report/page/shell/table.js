// A table that sorts, filters and selects.

const rowsAtOnce = 200; // thousands of rows would make every sort slow
const textOrder = new Intl.Collator("en", { numeric: true });

/** Lets a long name go on to the next line between its parts. */
const withBreaks = (name) => (name.length < 30 ? name : name.split(/(?<=[./])/).map((part) => [part, html("wbr")]));

/**
 * A column is `{title, value(item), show(item)?, number?, hint?}`. The filter searches the columns of text.
 * Returns the table's element, its search box and a count of its rows.
 */
function createTable({ label, items, columns, sortBy, selection }) {
  let sort = { column: sortBy, descending: true };
  let matching = [];
  const rows = new Map();

  const body = html("tbody");
  const count = html("span", { class: "muted", role: "status" });
  const more = html("button", { onclick: () => addRows(rows.size + rowsAtOnce) }, "Show more");
  const search = html("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${label}`, oninput: refill });
  const alignment = (column) => (column.number ? "number" : "");
  const heads = columns.map((column) =>
    html("th", { scope: "col", class: alignment(column), title: column.hint ?? "" },
      html("button", { onclick: () => sortOn(column) }, column.title)));
  const element = html("div", { class: "table" },
    html("table", { role: "grid", "aria-label": label }, html("thead", {}, html("tr", {}, heads)), body), more);

  function sortOn(column) {
    sort = { column, descending: column === sort.column ? !sort.descending : Boolean(column.number) };
    refill();
  }

  /** Tab stops at one row; the arrow keys reach the others. */
  function makeTabStop(row) {
    body.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
    row?.setAttribute("tabindex", 0);
  }

  function onKey(event, item) {
    const row = event.currentTarget;
    const moves = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling, Home: body.firstChild, End: body.lastChild };
    if (event.key === "Enter" || event.key === " ") selection.toggle(item);
    else if (event.key in moves) moves[event.key]?.focus();
    else return;
    event.preventDefault();
  }

  function makeRow(item) {
    const cells = columns.map(({ number, value, show }) => (number
      ? html("td", { class: "number" }, (show ?? value)(item))
      : html("td", { title: value(item) }, show?.(item) ?? html("div", {}, withBreaks(value(item))))));
    return html("tr", {
      tabindex: -1,
      "aria-selected": item === selection.item,
      onclick: () => selection.toggle(item),
      onkeydown: (event) => onKey(event, item),
      onfocus: (event) => makeTabStop(event.currentTarget),
    }, cells);
  }

  function addRows(total) {
    for (const item of matching.slice(rows.size, total)) rows.set(item, body.appendChild(makeRow(item)));
    more.hidden = rows.size === matching.length;
  }

  function refill() {
    const words = search.value.toLowerCase().split(/\s+/);
    const texts = columns.filter((column) => !column.number);
    const { number, value } = sort.column;
    const ascending = (a, b) => (number ? value(a) - value(b) : textOrder.compare(value(a), value(b)));
    matching = items.filter((item) => {
      const text = texts.map((column) => column.value(item)).join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    matching.sort((a, b) => (sort.descending ? ascending(b, a) : ascending(a, b)));

    for (const head of heads) head.removeAttribute("aria-sort");
    heads[columns.indexOf(sort.column)].setAttribute("aria-sort", sort.descending ? "descending" : "ascending");
    count.textContent = `${fixed(matching.length, 0)} of ${counted(items.length, "row")}`;
    rows.clear();
    body.replaceChildren();
    addRows(rowsAtOnce);
    makeTabStop(body.firstChild);
    element.scrollTop = 0;
  }

  selection.listen((item) => {
    body.querySelector("[aria-selected='true']")?.setAttribute("aria-selected", false);
    addRows(matching.indexOf(item) + 1);
    const row = rows.get(item);
    if (!row) return;
    row.setAttribute("aria-selected", true);
    // Not scrollIntoView, which would move the page away from where the item was picked.
    if (!row.contains(document.activeElement)) element.scrollTop = row.offsetTop - element.clientHeight / 2;
  });

  refill();
  return { element, search, count };
}

const textColumn = (title, value) => ({ title, value: (item) => value(item) ?? "" });
const numberColumn = (title, value, show = fixed) =>
  ({ title, number: true, value: (item) => value(item) ?? -1, show: (item) => ((value(item) ?? null) === null ? "" : show(value(item))) });

const layerTimeColumns = [
  numberColumn("Latency µs", (layer) => layer.latency_us),
  numberColumn("Energy µJ", (layer) => layer.energy_uj),
  numberColumn("DPU µs", (layer) => layer.dpu_us),
  numberColumn("SHAVE µs", (layer) => layer.shave_us),
  numberColumn("DMA µs", (layer) => layer.dma_us),
  textColumn("Bound by", (layer) => layer.bound),
];

function tableCard(id, title, items, columns, sortColumn) {
  if (items.length === 0) return null;
  const table = createTable({ label: id, items, columns, sortBy: columns[sortColumn], selection: createSelection() });
  return card({ id, title, controls: [table.count, table.search] }, table.element);
}
