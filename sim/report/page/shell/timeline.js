// A zoomable timeline of tracks, with an overview of the whole below it. Times are in microseconds.

const shortestViewUs = 0.01;
const overviewHeight = 22;

/** Sorts the spans, and copies what every frame reads into flat arrays. */
function indexedTrack(track) {
  const spans = [...track.spans].sort((a, b) => a.start - b.start);
  const colours = [...new Set(spans.map((span) => span.colour))];
  let latest = -Infinity;
  return {
    ...track, spans, colours,
    starts: Float64Array.from(spans, (span) => span.start),
    ends: Float64Array.from(spans, (span) => span.end),
    latestEnds: Float64Array.from(spans, (span) => (latest = Math.max(latest, span.end))),
    colourIndices: Uint8Array.from(spans, (span) => colours.indexOf(span.colour)),
    longest: maxOf(spans, (span) => span.end - span.start),
    lit: null, // under a highlight, a flag for each span
  };
}

/** Stacks the tracks, with a gap between groups. */
function layOutTracks(tracks) {
  let bottom = rulerHeight;
  return tracks.map((track, index) => {
    const top = bottom + (index > 0 && tracks[index - 1].group !== track.group ? 9 : 2);
    bottom = top + track.height;
    return { track: indexedTrack(track), top, height: track.height };
  });
}

/**
 * A track is `{name, note?, group, height, spans}` and a span `{start, end, colour, label?}`. A track with
 * a `scale`, `{top, label}`, is a plot of its spans' `value`. `overview` is the index of the track that stands
 * for the whole. `describe(span)` gives a tooltip; `onPick` gets a span or null.
 */
class Timeline {
  #paintSpans = createSpanPainter();
  #palette = createPalette();
  #isLit = null;
  #pointed = null; // {band, span}
  #paintIsDue = false;

  constructor({ label, tracks, overview, end, describe, onPick }) {
    Object.assign(this, { describe, onPick, bands: layOutTracks(tracks) });
    this.whole = this.view = { start: 0, end: Math.max(end, shortestViewUs) };
    this.overviewBand = { track: this.bands[overview].track, top: 4, height: overviewHeight - 8 };
    this.height = this.bands.at(-1).top + this.bands.at(-1).height + 2;
    this.canvas = html("canvas", {
      class: "tracks", tabindex: 0, role: "application", "aria-label": label, style: `height: ${this.height}px` });
    this.overview = html("canvas", { class: "overview", "aria-hidden": true, style: `height: ${overviewHeight}px` });
    this.element = html("div", { class: "timeline" }, this.canvas, this.overview);
    this.range = html("span", { class: "muted range" });
    this.buttons = [
      html("button", { "aria-label": "Zoom out", onclick: () => this.zoom(0.5) }, "−"),
      html("button", { "aria-label": "Zoom in", onclick: () => this.zoom(2) }, "+"),
      html("button", { onclick: () => this.showAll() }, "Fit"),
    ];
    listenToTracks(this.canvas, this);
    listenToOverview(this.overview, this);
    new ResizeObserver(() => this.#paint()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.#palette = createPalette();
      this.#repaint();
    });
    this.showAll();
  }

  /** Dims the spans that `isLit` rejects; null lights them all. */
  highlight(isLit) {
    this.#isLit = isLit;
    for (const { track } of this.bands) track.lit = isLit && Uint8Array.from(track.spans, isLit);
    this.#repaint();
  }

  length() { return this.view.end - this.view.start; }
  showAll() { this.show(this.whole.start, this.whole.end); }
  pan(time) { this.show(this.view.start + time, this.view.end + time); }
  centreOn(time) { this.pan(time - this.view.start - this.length() / 2); }

  show(from, to) {
    const length = clamp(to - from, shortestViewUs, this.whole.end);
    const start = clamp(from, 0, this.whole.end - length);
    const digits = length < 10 ? 3 : 1;
    this.view = { start, end: start + length };
    this.range.textContent = `${fixed(start, digits)} to ${fixed(this.view.end, digits)} µs`;
    this.stopPointing();
  }

  zoom(factor, around = this.view.start + this.length() / 2) {
    const scale = Math.max(1 / factor, shortestViewUs / this.length());
    this.show(around - (around - this.view.start) * scale, around + (this.view.end - around) * scale);
  }

  timeAt(event) { return this.view.start + this.#fractionAt(event) * this.length(); }
  overviewTimeAt(event) { return clamp(this.#fractionAt(event), 0, 1) * this.whole.end; }

  pointAt(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    const band = this.bands.find(({ top, height }) => y >= top - 1 && y <= top + height + 1);
    const reach = (3 * this.length()) / this.#frame().width;
    const span = band && this.#fractionAt(event) >= 0 && this.#nearestSpan(band, this.timeAt(event), reach);
    if (span) this.#point(band, span, event.clientX, event.clientY);
    else this.stopPointing();
  }

  stopPointing() {
    this.#pointed = null;
    hideTooltip();
    this.#repaint();
  }

  pick() { this.onPick(this.#pointed?.span ?? null); }

  stepTrack(step) {
    const bands = this.bands.filter((band) => band.track.spans.length > 0);
    const band = bands[clamp(bands.indexOf(this.#pointed?.band) + step, 0, bands.length - 1)];
    const { start, end } = this.#pointed?.span ?? this.view;
    if (band) this.#goTo(band, this.#nearestSpan(band, (start + end) / 2, Infinity));
  }

  stepSpan(step) {
    if (!this.#pointed) return this.stepTrack(1);
    const { band, span } = this.#pointed;
    this.#goTo(band, band.track.spans[band.track.spans.indexOf(span) + step] ?? span);
  }

  #goTo(band, span) {
    if (span.end < this.view.start || span.start > this.view.end) this.centreOn(span.start);
    const box = this.canvas.getBoundingClientRect();
    const x = pixelAt(this.#frame(), this.view, Math.max(span.start, this.view.start));
    this.#point(band, span, box.left + x, box.top + band.top + band.height);
  }

  #point(band, span, x, y) {
    this.#pointed = { band, span };
    showTooltip(this.describe(span), x, y);
    this.#repaint();
  }

  #nearestSpan(band, time, reach) {
    let nearest = null;
    let least = reach;
    forEachSpanIn(band.track, { start: time - reach, end: time + reach }, (span) => {
      const distance = Math.max(span.start - time, time - span.end, 0);
      if (distance <= least) [nearest, least] = [span, distance];
    });
    return nearest;
  }

  #frame() {
    const left = this.canvas.clientWidth < 560 ? 76 : 120;
    return { left, width: Math.max(this.canvas.clientWidth - left, 1), palette: this.#palette };
  }

  #fractionAt(event) {
    const { left, width } = this.#frame();
    return (event.clientX - this.canvas.getBoundingClientRect().left - left) / width;
  }

  #repaint() {
    if (!this.#paintIsDue) requestAnimationFrame(() => this.#paint());
    this.#paintIsDue = true;
  }

  #paint() {
    this.#paintIsDue = false;
    const frame = this.#frame();
    const context = freshContext(this.canvas, frame, this.height);
    paintTrackNames(context, frame, this.bands);
    paintRuler(context, frame, this.view, this.height);
    this.#paintSpans(context, frame, this.bands.filter(({ track }) => !track.scale), this.view);
    for (const band of this.bands.filter(({ track }) => track.scale)) paintPlot(context, frame, band, this.view);
    paintSpanLabels(context, frame, this.bands, this.view, this.#isLit);
    if (this.#pointed) paintOutline(context, frame, this.view, this.#pointed.span, this.#pointed.band, "text");

    const below = freshContext(this.overview, frame, overviewHeight);
    below.fillStyle = this.#palette.of("muted").css;
    below.fillText("Overview", 0, overviewHeight / 2);
    this.#paintSpans(below, frame, [this.overviewBand], this.whole);
    paintOutline(below, frame, this.whole, this.view, { top: 1, height: overviewHeight - 2 }, "text");
  }
}
