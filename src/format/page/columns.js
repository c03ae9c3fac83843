// The numbers of a row, as the table, the call tree and the method panel show them.
/* global changeOf, element, formatChange, formatNumber, formatPercent, formatRatio, formatSide */
/* exported cellsOf, columnsOf */
"use strict";

/**
 * @typedef {object} Column
 * @property {string} id The sort key. Of the columns that share one, only the first has a label.
 * @property {string} label
 * @property {boolean} isOfSelf
 * @property {(amounts: Amounts, name: string) => number} value What it sorts by.
 * @property {(amounts: Amounts, name: string) => HTMLElement} cell
 */

/**
 * @param {Profile} profile
 * @returns {Column[]} The table is sorted by the first at the start.
 */
function columnsOf(profile) {
  return profile.isDiff ? changeColumns(profile) : amountColumns(profile);
}

/**
 * @param {Column[]} columns
 * @param {Amounts} amounts
 * @param {string} name
 */
function cellsOf(columns, amounts, name) {
  return columns.map(({ cell }) => cell(amounts, name));
}

/**
 * @param {Profile} profile
 * @returns {Column[]}
 */
function amountColumns({ ownTotal, unit }) {
  /** @type {(id: "self" | "total", label: string) => Column[]} */
  const pair = (id, label) => {
    /** @type {Column["cell"]} */
    const share = (amounts) => {
      const cell = element("td.share", formatPercent(amounts[id], ownTotal));
      cell.style.setProperty("--share", cell.textContent);
      return cell;
    };
    /** @type {Column} */
    const amount = { id, label, isOfSelf: id === "self", value: (amounts) => amounts[id], cell: (amounts) => element("td", formatNumber(amounts[id], unit)) };
    return [amount, { ...amount, label: "", cell: share }];
  };
  return [...pair("self", "Self"), ...pair("total", "Total")];
}

/**
 * @param {Profile} profile
 * @returns {Column[]}
 */
function changeColumns(profile) {
  /** @type {(id: string, label: string, value: (change: Change) => number, text: (change: Change) => string, isMarked?: boolean) => Column} */
  const column = (id, label, value, text, isMarked = true) => {
    /** @type {(amounts: Amounts, name: string) => Change} */
    const change = (amounts, name) =>
      id === "self" ? changeOf(profile, { total: amounts.self, base: amounts.selfBase, variance: amounts.selfVariance }, "") : changeOf(profile, amounts, name);
    /** @param {Change} each */
    const style = ({ before, after, exceedsNoise }) => (!isMarked ? "td" : !exceedsNoise ? "td.muted" : after > before ? "td.grown" : "td.shrunk");
    return {
      id,
      label,
      isOfSelf: id === "self",
      value: (amounts, name) => value(change(amounts, name)),
      cell: (amounts, name) => element(style(change(amounts, name)), text(change(amounts, name))),
    };
  };
  /** @param {Change} change */
  const size = ({ before, after }) => Math.abs(after - before);
  /** @param {Change} change Changes within the noise come last, the largest first. */
  const significance = (change) => (change.exceedsNoise ? size(change) / (change.noise || 1) : -1 / (1 + change.before + change.after));
  return [
    column("sure", "Verdict", significance, ({ before, after, exceedsNoise }) => (!exceedsNoise ? "in noise" : after > before ? "grew" : "shrank")),
    column("before", "Before", ({ before }) => before, ({ before }) => formatSide(profile, before), false),
    column("after", "After", ({ after }) => after, ({ after }) => formatSide(profile, after), false),
    column("total", "Change", size, (each) => formatChange(profile, each)),
    column("ratio", "Ratio", ({ before, after }) => (before > 0 ? after / before : Number.MAX_VALUE), formatRatio),
    column("self", "Of self", size, (each) => formatChange(profile, each)),
  ];
}
