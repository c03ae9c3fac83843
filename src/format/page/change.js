// How a frame or a method differs between two profiles, and whether chance may explain that.
/* global formatNumber, formatPercent */
/* exported changeOf, deviationsOf, formatChange, formatRatio, formatSide */
"use strict";

/**
 * As docs/report.schema.json has it.
 * @typedef {{method?: string, noise: number, sampling_deviation: number}} ComparedMethod
 * @typedef {{name: string, runs: number}} ComparedSide
 * @typedef {object} Comparison
 * @property {ComparedSide} before
 * @property {ComparedSide} after
 * @property {boolean} in_shares
 * @property {{name: string, total: ComparedMethod, methods: ComparedMethod[]}[]} events
 */

/** @typedef {{before: number, after: number, noise: number, exceedsNoise: boolean}} Change */

/** For what the converter has not listed. The second is RUN_TO_RUN in converter/compare.c. */
const DEVIATIONS = 3.3;
const RUN_TO_RUN = 0.03;

/**
 * @param {Comparison | undefined} comparison
 * @param {string} event
 * @returns {Map<string, number>}
 */
function deviationsOf(comparison, event) {
  const compared = comparison?.events.find(({ name }) => name === event);
  const known = compared ? [compared.total, ...compared.methods].filter((each) => each.sampling_deviation > 0) : [];
  return new Map(known.map(({ method, noise, sampling_deviation }) => [method ?? "all", noise / sampling_deviation]));
}

/**
 * @param {Profile} profile
 * @param {{total: number, base: number, variance: number}} amounts
 * @param {string} name
 * @returns {Change}
 */
function changeOf({ deviations, grandTotal }, { total, base, variance }, name) {
  const [before, after] = [base, Math.max(0, total - base)];
  const known = deviations.get(name.replaceAll("/", ".")) ?? (total >= grandTotal * (1 - 1e-9) ? deviations.get("all") : undefined);
  const noise = known ? known * Math.sqrt(variance) : DEVIATIONS * Math.sqrt(variance + RUN_TO_RUN ** 2 * (before ** 2 + after ** 2));
  return { before, after, noise, exceedsNoise: Math.abs(after - before) > noise };
}

/**
 * @param {Profile} profile
 * @param {number} value
 * @returns {string} In real units, or as a share if those are compared.
 */
function formatSide({ inShares, ownTotal, unit }, value) {
  return inShares ? formatPercent(value, ownTotal) : formatNumber(value, unit);
}

/**
 * @param {Profile} profile
 * @param {Change} change
 * @returns {string} Such as "+1.50 s".
 */
function formatChange(profile, { before, after }) {
  const isSame = Math.abs(after - before) <= 1e-9 * after;
  return `${isSame ? "" : after > before ? "+" : "\u2212"}${formatSide(profile, isSame ? 0 : Math.abs(after - before))}`;
}

/** @param {Change} change */
function formatRatio({ before, after }) {
  return before > 0 ? `${(after / before).toFixed(2)}\u00d7` : after > 0 ? "new" : "";
}
