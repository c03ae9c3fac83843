// Numbers as text. The locale is fixed so that a page reads the same for everyone it is sent to.
/* exported formatPercent, formatValue */
"use strict";

/** @type {Record<Exclude<Unit, "samples">, {step: number, symbols: string[]}>} */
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
  if (unit === "samples") {
    return `${value.toLocaleString("en-US")} ${value === 1 ? "sample" : "samples"}`;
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
