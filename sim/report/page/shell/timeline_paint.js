// Paints a timeline. Spans are summed into one row of pixels for each track, so a frame costs a few draw
// calls however many spans there are, and a stretch of tiny spans is as dark as it is busy.

const rulerHeight = 22;
const leastLabelPixels = 48;
const dimmedAlpha = 0.16;

/** The index of the track's first span that could still run at `time`. */
function firstSpanAt(track, time) {
  let [low, high] = [0, track.spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (track.latestEnds[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function forEachSpanIn(track, { start, end }, visit) {
  const { spans, starts } = track;
  for (let at = firstSpanAt(track, start); at < spans.length && starts[at] <= end; ++at) visit(spans[at]);
}

/** Looks up the theme's colours by name, as `{css, rgb}`. */
function createPalette() {
  const style = getComputedStyle(document.body);
  const known = {};
  const read = (name) => {
    const css = style.getPropertyValue(`--${name}`).trim();
    return { css, rgb: [1, 3, 5].map((at) => parseInt(css.slice(at, at + 2), 16)) };
  };
  return { font: style.fontFamily, of: (name) => (known[name] ??= read(name)) };
}

/** Fills a row of RGBA pixels with the spans that `mask` marks, or with all. Marked ones never get too thin to see. */
function rasterise(row, track, view, palette, mask) {
  const { starts, ends, colourIndices } = track;
  const colours = track.colours.map((name) => palette.of(name).rgb);
  const width = row.length / 4;
  const scale = width / (view.end - view.start);
  const leastPixels = mask ? 1.5 : 0;
  const sums = new Float32Array(row.length);
  for (let at = firstSpanAt(track, view.start); at < starts.length && starts[at] <= view.end; ++at) {
    if (mask && !mask[at]) continue;
    const from = (starts[at] - view.start) * scale;
    const length = Math.max((ends[at] - starts[at]) * scale, leastPixels);
    const to = Math.min(from + (length > 6 ? length - 1 : length), width); // a gap parts wide neighbours
    const rgb = colours[colourIndices[at]];
    for (let pixel = Math.max(0, Math.floor(from)); pixel < to; ++pixel) {
      const cover = Math.min(to, pixel + 1) - Math.max(from, pixel);
      sums[4 * pixel] += rgb[0] * cover;
      sums[4 * pixel + 1] += rgb[1] * cover;
      sums[4 * pixel + 2] += rgb[2] * cover;
      sums[4 * pixel + 3] += cover;
    }
  }
  for (let at = 0; at < row.length; at += 4) {
    const cover = sums[at + 3];
    if (cover <= 0) continue;
    for (let channel = at; channel < at + 3; ++channel) row[channel] = sums[channel] / cover;
    row[at + 3] = 255 * Math.sqrt(cover); // the root keeps lone short spans visible
  }
}

/** Returns a function that draws spans on bands of `{track, top, height}`. */
function createSpanPainter() {
  const strip = html("canvas");
  return (context, { left, width, palette }, bands, view) => {
    const pixels = Math.max(1, Math.round(width * devicePixelRatio));
    const rows = bands.flatMap((band) => (band.track.lit
      ? [{ ...band, alpha: dimmedAlpha, mask: null }, { ...band, alpha: 1, mask: band.track.lit }]
      : [{ ...band, alpha: 1, mask: null }]));
    const image = new ImageData(pixels, rows.length);
    rows.forEach(({ track, mask }, index) =>
      rasterise(image.data.subarray(4 * pixels * index, 4 * pixels * (index + 1)), track, view, palette, mask));
    Object.assign(strip, { width: pixels, height: rows.length });
    strip.getContext("2d").putImageData(image, 0, 0);
    context.imageSmoothingEnabled = false;
    rows.forEach(({ alpha, top, height }, index) => {
      context.globalAlpha = alpha;
      context.drawImage(strip, 0, index, pixels, 1, left, top, width, height);
    });
    context.globalAlpha = 1;
  };
}

/** Fills each column of pixels up to the mean of the values in it. */
function paintPlot(context, { left, width, palette }, { track, top, height }, view) {
  const means = new Float32Array(Math.max(1, Math.round(width * devicePixelRatio)));
  const scale = means.length / (view.end - view.start);
  forEachSpanIn(track, view, ({ start, end, value }) => {
    const [from, to] = [Math.max((start - view.start) * scale, 0), Math.min((end - view.start) * scale, means.length)];
    for (let pixel = Math.floor(from); pixel < to; ++pixel) means[pixel] += value * (Math.min(to, pixel + 1) - Math.max(from, pixel));
  });
  const column = width / means.length;
  context.beginPath();
  means.forEach((mean, pixel) => context.rect(left + pixel * column, top + height, column, -height * Math.min(mean / track.scale.top, 1)));
  context.fillStyle = palette.of(track.colours[0] ?? "grey").css;
  context.fill();
  context.fillStyle = palette.of("muted").css;
  context.fillText(track.scale.label, 0, top + height / 2 + 8);
}

/** Clears a canvas and fits it to its element, with a pixel for each of the screen's. */
function freshContext(canvas, { left, width, palette }, height) {
  const size = { width: Math.round((left + width) * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, left + width, height);
  return Object.assign(context, { font: `11px ${palette.font}`, textBaseline: "middle", textAlign: "left" });
}

const pixelAt = ({ left, width }, view, time) => left + ((time - view.start) / (view.end - view.start)) * width;

function paintTrackNames(context, { left, width, palette }, bands) {
  for (const { track, top, height } of bands) {
    context.fillStyle = palette.of("well").css;
    context.fillRect(left, top, width, height);
    context.fillStyle = palette.of(track.spans.length ? "text" : "muted").css;
    context.fillText(track.name, 0, top + height / 2 + (track.scale ? -6 : 0.5));
    if (!track.note || left < 100) continue;
    context.fillStyle = palette.of("muted").css;
    context.fillText(track.note, left - 10 - context.measureText(track.note).width, top + height / 2 + 0.5);
  }
}

function paintRuler(context, frame, view, height) {
  for (const tick of linearTicks(view.start, view.end, frame.width / 90)) {
    const x = Math.round(pixelAt(frame, view, tick));
    const label = `${tickLabel(tick)} µs`;
    context.fillStyle = frame.palette.of("line").css;
    context.fillRect(x, 4, 1, height);
    context.fillStyle = frame.palette.of("muted").css;
    if (x + 5 + context.measureText(label).width < frame.left + frame.width) context.fillText(label, x + 5, 10);
  }
}

function paintSpanLabels(context, frame, bands, view, isLit) {
  const leastTime = (leastLabelPixels * (view.end - view.start)) / frame.width;
  for (const { track, top, height } of bands.filter((band) => band.height >= 14 && band.track.longest >= leastTime)) {
    forEachSpanIn(track, view, (span) => {
      const from = pixelAt(frame, view, Math.max(span.start, view.start)) + 5;
      const room = pixelAt(frame, view, Math.min(span.end, view.end)) - from - 4;
      if (room < leastLabelPixels || !span.label) return;
      const fitting = Math.floor((span.label.length * room) / context.measureText(span.label).width);
      const onPale = span.colour === "amber" || span.colour === "grey";
      context.fillStyle = isLit && !isLit(span) ? frame.palette.of("muted").css : onPale ? "#171b26" : "#ffffff";
      context.fillText(shortened(span.label, fitting), from, top + height / 2 + 0.5, room);
    });
  }
}

/** Frames a stretch of time on a band. */
function paintOutline(context, frame, view, { start, end }, { top, height }, colour) {
  if (end < view.start || start > view.end) return;
  const from = pixelAt(frame, view, Math.max(start, view.start));
  const to = pixelAt(frame, view, Math.min(end, view.end));
  Object.assign(context, { strokeStyle: frame.palette.of(colour).css, lineWidth: 1.5 });
  context.strokeRect(from, top, Math.max(to - from - 1, 1), height);
}
