// A plot of points and lines, on linear or logarithmic axes.

/** Places an axis of `{low, high, log?}` between two pixels. */
function createScale({ low, high, log }, from, to, tickCount) {
  const warp = log ? Math.log10 : (value) => value;
  const [first, last] = [warp(low), warp(high)];
  return {
    at: (value) => from + ((warp(value) - first) / (last - first)) * (to - from),
    ticks: (log ? logTicks : linearTicks)(low, high, tickCount),
  };
}

/**
 * Axes are `{title, low, high, log?}`, points `{x, y, radius, colour, item}` and lines
 * `{points: [[x, y], ...], label?}`. `describe(point)` gives a tooltip.
 */
function createPlot({ label, x, y, points, lines = [], describe, selection }) {
  const element = html("div", { class: "plot" });
  const circles = new Map();

  function makeCircle(point, across, up) {
    const circle = svg("circle", {
      cx: across.at(point.x), cy: up.at(point.y), r: point.radius, fill: `var(--${point.colour})`,
      onpointermove: (event) => showTooltip(describe(point), event.clientX, event.clientY),
      onpointerleave: hideTooltip,
      onclick: () => selection.toggle(point.item),
    });
    circles.set(point.item, circle);
    return circle;
  }

  function makeLine(line, across, up) {
    const pixels = line.points.map(([lineX, lineY]) => [across.at(lineX), up.at(lineY)]);
    const [[fromX, fromY], [toX, toY]] = pixels.slice(-2);
    const degrees = (Math.atan2(toY - fromY, toX - fromX) * 180) / Math.PI;
    return [svg("polyline", { points: pixels.join(" ") }),
      svg("text", { x: -8, y: -6, "text-anchor": "end", transform: `translate(${toX} ${toY}) rotate(${degrees})` }, line.label)];
  }

  function markSelection() {
    element.querySelector(".selected")?.classList.remove("selected");
    const circle = circles.get(selection.item);
    circle?.classList.add("selected");
    circle?.parentNode.append(circle); // on top
  }

  function draw() {
    const [left, right, top, bottom] = [52, element.clientWidth - 14, 8, element.clientHeight - 40];
    const across = createScale(x, left, right, (right - left) / 70);
    const up = createScale(y, bottom, top, (bottom - top) / 36);
    const centred = { "text-anchor": "middle" };
    element.replaceChildren(svg("svg", { role: "img", "aria-label": label },
      across.ticks.map((tick) => [
        svg("line", { class: "grid", x1: across.at(tick), x2: across.at(tick), y1: top, y2: bottom }),
        svg("text", { ...centred, x: across.at(tick), y: bottom + 16 }, tickLabel(tick))]),
      up.ticks.map((tick) => [
        svg("line", { class: "grid", x1: left, x2: right, y1: up.at(tick), y2: up.at(tick) }),
        svg("text", { "text-anchor": "end", x: left - 7, y: up.at(tick) + 4 }, tickLabel(tick))]),
      svg("text", { ...centred, x: (left + right) / 2, y: bottom + 34 }, x.title),
      svg("text", { ...centred, transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)` }, y.title),
      lines.map((line) => makeLine(line, across, up)),
      points.map((point) => makeCircle(point, across, up))));
    markSelection();
  }

  selection.listen(markSelection);
  new ResizeObserver(draw).observe(element);
  return element;
}

/** An axis with a margin round the values. It is logarithmic where they span a factor of 16. */
function axisFor(title, values) {
  const [low, high] = [minOf(values, Number), maxOf(values, Number)];
  if (low > 0 && high >= 16 * low) return { title, log: true, low: low / 1.2, high: high * 1.2 };
  const margin = Math.max((high - low) * 0.06, Math.abs(high) * (high > low ? 1e-4 : 0.1)) || 1;
  return { title, low: low - margin, high: high + margin };
}
