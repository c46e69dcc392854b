// Numbers as the page writes them, whatever the browser's language.

const numberFormats = [0, 1, 2, 3].map(
  (digits) => new Intl.NumberFormat("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits }));

const fixed = (value, digits = 1) => numberFormats[digits].format(value);
const microseconds = (us) => `${fixed(us, us > 0 && us < 1 ? 3 : 1)} µs`;
const energy = (uj) => (uj >= 1e6 ? `${fixed(uj / 1e6, 2)} J` : uj >= 1e3 ? `${fixed(uj / 1e3, 2)} mJ` : `${fixed(uj, uj < 10 ? 2 : 1)} µJ`);
const percent = (part, whole = 100) => `${fixed(whole ? (100 * part) / whole : 0)}%`;
const counted = (count, noun) => `${fixed(count, 0)} ${noun}${count === 1 ? "" : "s"}`;

function bytes(count) {
  const power = clamp(Math.floor(Math.log10(count) / 3), 0, 3);
  return `${fixed(count / 1000 ** power, power ? 1 : 0)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** A longer text loses its middle, since names differ at both ends. */
function shortened(text, length) {
  if (text.length <= length) return text;
  const kept = Math.max(length - 2, 2);
  return `${text.slice(0, Math.ceil(kept / 2))}…${text.slice(-Math.floor(kept / 2))}`;
}

const tickLabel = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 12 });

/** About `count` round values between `low` and `high`. */
function linearTicks(low, high, count) {
  const rough = (high - low) / Math.max(count, 1);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** Powers of ten, with their twos and fives if there is room. */
function logTicks(low, high, count) {
  const [first, last] = [Math.log10(low), Math.log10(high)];
  const factors = 3 * (last - first) <= count ? [1, 2, 5] : [1];
  return linearTicks(Math.floor(first), last, Math.min(count, last - Math.floor(first)))
    .flatMap((power) => factors.map((factor) => factor * 10 ** power))
    .filter((tick) => tick >= low && tick <= high);
}

const rangeText = ([low, high]) => `${fixed(low)} to ${microseconds(high)} on a real chip, four times in five`;
