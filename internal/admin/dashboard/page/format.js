/** What stands for a figure that has not been measured. */
const NONE = "–";

/** @param {number} n */
export const count = (n) => n.toLocaleString("en");

/**
 * @param {number} n
 * @param {string} noun
 */
export const countOf = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} seconds */
export const milliseconds = (seconds) =>
  Number.isFinite(seconds) ? `${Number((seconds * 1000).toPrecision(seconds < 0.1 ? 2 : 3))} ms` : NONE;

/** @param {number} seconds */
export const duration = (seconds) => (seconds < 120 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`);

/** @param {string} time */
export const dateAndTime = (time) => new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

/** @param {number} share */
export const percent = (share) => (Number.isFinite(share) ? `${Number((share * 100).toFixed(1))}%` : NONE);

/** @param {number} bytes Per second. */
export function bandwidth(bytes) {
  if (!Number.isFinite(bytes)) return NONE;
  const power = bytes < 1e3 ? 0 : bytes < 1e6 ? 1 : 2;
  return `${Number((Math.round(bytes) / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB"][power]}/s`;
}

/**
 * Returns the least of 1, 2 and 5 times a power of ten that is at least n.
 * @param {number} n
 */
export function roundUp(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * ([1, 2, 5].find((step) => step * power >= n) ?? 10);
}
