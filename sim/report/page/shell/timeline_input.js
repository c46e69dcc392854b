// Turns the mouse, touch and keys into moves of a timeline.

/** Calls `drag(event, first)` while a pointer is held and moves, or `click(event)` if it never moved. */
function listenToDrags(element, { start, drag, click, hover }) {
  let first = null;
  let moved = false;
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    [first, moved] = [event, false];
    element.setPointerCapture(event.pointerId);
    start(event);
  });
  element.addEventListener("pointermove", (event) => {
    moved ||= first !== null && Math.abs(event.clientX - first.clientX) > 3;
    if (!first) hover?.(event);
    else if (moved) drag(event, first);
  });
  element.addEventListener("pointerup", (event) => {
    if (first && !moved) click(event);
    first = null;
  });
  element.addEventListener("pointercancel", () => (first = null));
}

function listenToTracks(canvas, timeline) {
  let grabbed = 0;
  listenToDrags(canvas, {
    start: (event) => (grabbed = timeline.timeAt(event)),
    drag: (event) => timeline.pan(grabbed - timeline.timeAt(event)),
    hover: (event) => timeline.pointAt(event),
    click(event) {
      timeline.pointAt(event);
      timeline.pick();
    },
  });
  canvas.addEventListener("pointerleave", () => timeline.stopPointing());
  canvas.addEventListener("blur", () => timeline.stopPointing());

  // A plain wheel scrolls the page until the timeline has the focus. A pinch arrives with Ctrl.
  canvas.addEventListener("wheel", (event) => {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      timeline.pan((unit * event.deltaX * timeline.length()) / canvas.clientWidth);
    } else if (event.ctrlKey || event.metaKey || document.activeElement === canvas) {
      timeline.zoom(Math.exp(clamp(-unit * event.deltaY, -40, 40) / 100), timeline.timeAt(event));
    } else return;
    event.preventDefault();
  }, { passive: false });

  const keys = {
    "+": () => timeline.zoom(2),
    "=": () => timeline.zoom(2),
    "-": () => timeline.zoom(0.5),
    0: () => timeline.showAll(),
    ArrowLeft: () => timeline.pan(-timeline.length() / 5),
    ArrowRight: () => timeline.pan(timeline.length() / 5),
    ArrowUp: () => timeline.stepTrack(-1),
    ArrowDown: () => timeline.stepTrack(1),
    ",": () => timeline.stepSpan(-1),
    ".": () => timeline.stepSpan(1),
    Enter: () => timeline.pick(),
  };
  canvas.addEventListener("keydown", (event) => {
    if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
}

/** A drag marks the stretch to show, and a click moves the view there. */
function listenToOverview(canvas, timeline) {
  let anchor = 0;
  listenToDrags(canvas, {
    start: (event) => (anchor = timeline.overviewTimeAt(event)),
    drag(event) {
      const time = timeline.overviewTimeAt(event);
      timeline.show(Math.min(anchor, time), Math.max(anchor, time));
    },
    click: () => timeline.centreOn(anchor),
  });
}
