// Numbers as text. The locale is fixed so that a page reads the same for everyone it is sent to.
/* exported formatClock, formatNumber, formatPercent, formatTime, formatValue */
"use strict";

/** @type {Record<"ns" | "bytes", {step: number, digits: number, symbols: string[]}>} */
const SCALES = {
  ns: { step: 1000, digits: 2, symbols: ["ns", "µs", "ms", "s"] },
  bytes: { step: 1024, digits: 1, symbols: ["B", "KB", "MB", "GB", "TB"] },
};

/**
 * @param {number} value
 * @param {Unit} unit
 * @returns {string} Such as "1,234 samples", "1.50 ms" or "2.0 MB".
 */
function formatValue(value, unit) {
  if (unit === "samples" || unit === "events") {
    const count = value >= 10 ? Math.round(value) : Number(value.toFixed(1));
    return `${withCommas(String(count))} ${count === 1 ? unit.slice(0, -1) : unit}`;
  }
  const { step, digits, symbols } = SCALES[unit];
  let scaled = value;
  let power = 0;
  while (Number(scaled.toFixed(digits)) >= step && power < symbols.length - 1) {
    scaled /= step;
    power++;
  }
  return `${withCommas(scaled.toFixed(power === 0 ? 0 : digits))} ${symbols[power]}`;
}

/**
 * For a column whose heading says what is counted.
 * @param {number} value
 * @param {Unit} unit
 */
function formatNumber(value, unit) {
  return formatValue(value, unit).replace(/ (sample|event)s?$/, "");
}

/** @param {string} number */
function withCommas(number) {
  return number.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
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
 * @param {number} milliseconds
 * @returns {string} Such as "1.25 s", "2:05" or "2:00:00".
 */
function formatTime(milliseconds) {
  const whole = Math.round(milliseconds);
  const [hours, minutes, seconds] = [Math.floor(whole / 36e5), Math.floor(whole / 6e4) % 60, (whole % 6e4) / 1000];
  /** @param {number} number */
  const padded = (number) => `${number < 10 ? "0" : ""}${number}`;
  return hours > 0 ? `${hours}:${padded(minutes)}:${padded(seconds)}` : minutes > 0 ? `${minutes}:${padded(seconds)}` : `${seconds} s`;
}

/**
 * @param {number} milliseconds Since the epoch.
 * @returns {string} In the reader's zone, such as "14:30:05".
 */
function formatClock(milliseconds) {
  return new Date(milliseconds).toTimeString().slice(0, 8);
}
