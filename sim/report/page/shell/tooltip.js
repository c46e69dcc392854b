// The page's one tooltip.

const tooltip = document.body.appendChild(html("div", { class: "tooltip", role: "tooltip", "aria-live": "polite", hidden: "" }));

/** Shows `{title, facts}` beside a point of the window, on the side that has room. */
function showTooltip({ title, facts }, x, y) {
  const gap = 14;
  const beside = (at, size, room) => Math.max(8, at + gap + size < room ? at + gap : at - gap - size);
  tooltip.replaceChildren(html("h3", {}, title), factList(facts));
  tooltip.hidden = false;
  tooltip.style.left = `${beside(x, tooltip.offsetWidth, document.documentElement.clientWidth)}px`;
  tooltip.style.top = `${beside(y, tooltip.offsetHeight, innerHeight)}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
}

addEventListener("scroll", hideTooltip, { passive: true });
