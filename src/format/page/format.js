// Numbers as text. The locale is fixed so that a page reads the same for everyone it is sent to.
/* exported formatChange, formatPercent, formatTime, formatValue */
"use strict";

/** @type {Record<"ns" | "bytes", {step: number, symbols: string[]}>} */
const SCALES = {
  ns: { step: 1000, symbols: ["ns", "µs", "ms", "s"] },
  bytes: { step: 1024, symbols: ["B", "KiB", "MiB", "GiB", "TiB"] },
};

/**
 * @param {number} value
 * @param {Unit} unit
 * @returns {string} Such as "1,234 samples", "1.50 ms" or "2.00 MiB".
 */
function formatValue(value, unit) {
  if (unit === "samples" || unit === "events") {
    const count = Math.round(value);
    return `${count.toLocaleString("en-US")} ${count === 1 ? unit.slice(0, -1) : unit}`;
  }
  const { step, symbols } = SCALES[unit];
  let scaled = value;
  let power = 0;
  while (Number(scaled.toFixed(2)) >= step && power < symbols.length - 1) {
    scaled /= step;
    power++;
  }
  const digits = power === 0 ? 0 : 2;
  const number = scaled.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return `${number} ${symbols[power]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 * @returns {string} Such as "12.50%".
 */
function formatPercent(part, whole) {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/**
 * @param {number} change
 * @param {number} whole
 * @returns {string} In percentage points, such as "+1.50".
 */
function formatChange(change, whole) {
  const points = formatPercent(Math.abs(change), whole).slice(0, -1);
  return points === "0.00" ? points : `${change > 0 ? "+" : "\u2212"}${points}`;
}

/**
 * @param {number} milliseconds
 * @returns {string} Such as "1.25 s" or "2:05".
 */
function formatTime(milliseconds) {
  const seconds = Number(((milliseconds % 60000) / 1000).toFixed(3));
  const minutes = Math.floor(milliseconds / 60000);
  return minutes > 0 ? `${minutes}:${seconds < 10 ? "0" : ""}${seconds}` : `${seconds} s`;
}
