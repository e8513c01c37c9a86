// The same spellings as in the terminal.

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/**
 * @param {number} ms
 * @param {number} beside A time that it is compared with. Both get the unit of the longer.
 */
export function duration(ms, beside = 0) {
  const size = Math.max(Math.abs(ms), Math.abs(beside));
  if (size < 999.5) return `${Math.round(ms)} ms`;
  const [unit, name] = size < 300e3 ? [1e3, "s"] : size < 7200e3 ? [60e3, "min"] : [3600e3, "h"];
  const number = Math.abs(ms / unit);
  const digits = ms === 0 || number >= 0.095 ? 1 : number >= 0.0095 ? 2 : 3;
  return `${(ms / unit).toFixed(digits)} ${name}`;
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} beside
 */
export function durationRange(low, high, beside = 0) {
  const longest = Math.max(Math.abs(low), Math.abs(high), beside);
  const [from, to] = [duration(low, longest), duration(high, longest)];
  return from === to ? to : `${from.split(" ")[0]}–${to}`;
}

/**
 * @param {number} ms
 * @param {number} beside
 */
export function signedDuration(ms, beside = 0) {
  return `${ms < 0 ? "−" : "+"}${duration(Math.abs(ms), beside)}`;
}

/**
 * What a change does to a run's time, in words, as a minus sign is easily misread.
 * @param {number} savedMs
 */
export function timeChange(savedMs) {
  if (savedMs === 0) return "no change";
  return `${duration(Math.abs(savedMs))} ${savedMs > 0 ? "faster" : "slower"}`;
}

/**
 * @param {number} amount
 * @param {string} currency
 */
export function money(amount, currency) {
  const size = Math.abs(amount);
  const figure = size >= 100 ? grouped.format(amount) : amount.toFixed(size < 1 ? 3 : 2);
  return `${figure} ${currency}`;
}

/**
 * @param {number} ms Cores times milliseconds.
 * @returns {string}
 */
export function coreTime(ms) {
  if (ms < 0) return `−${coreTime(-ms)}`;
  if (ms >= 360e6) return `${count(ms / 3600e3)} core-h`;
  if (ms >= 3600e3) return `${(ms / 3600e3).toFixed(1)} core-h`;
  return ms >= 60e3 ? `${(ms / 60e3).toFixed(1)} core-min` : `${Math.round(ms / 1e3)} core-s`;
}

/** @param {number} size */
export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; size >= 1023.5 && unit + 1 < units.length; unit++) size /= 1024;
  return `${size.toFixed(unit === 0 || size >= 99.95 ? 0 : 1)} ${units[unit]}`;
}

/** @param {number} number */
export function count(number) {
  if (number >= 999.5e9) return `${Number((number / 1e12).toPrecision(3))} T`;
  if (number >= 999.5e6) return `${(number / 1e9).toPrecision(3)} B`;
  return number >= 1e6 ? `${(number / 1e6).toPrecision(3)} M` : grouped.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${count(number)} ${number === 1 ? noun : `${noun.replace(/ry$/, "rie").replace(/ch$/, "che")}s`}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return `${share.toFixed(share > 0 && share < 9.95 ? 1 : 0)}%`;
}

/** @param {number} ms Since 1970; 0 if the log does not say. */
export function utcTime(ms) {
  if (ms <= 0) return "unknown";
  return (new Date(ms).toJSON() ?? "").slice(0, 16).replace("T", " ");
}

/**
 * Sets ranges, and keeps a time on one line.
 * @param {string} text A sentence of afterglow's own, which a terminal spells in ASCII.
 */
export function typeset(text) {
  return text
    .replace(/(?<=[ (][\d.]+)-(?=[\d.]+ (ms|s|min|h)\b)/g, "–\u2060")
    .replace(/(?<=\d) (?=(ms|s|min|h)\b)/g, "\u00a0");
}
