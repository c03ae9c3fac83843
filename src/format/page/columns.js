// The numbers of a row, as the table, the call tree and the method panel show them.
/* global element, formatChange, formatPercent, formatValue, swatch */
/* exported columnsOf, headingRow, nameCell, onActivate */
"use strict";

/**
 * @typedef {object} Column
 * @property {string} id
 * @property {string} label
 * @property {(amounts: Amounts) => number} value What it sorts by.
 * @property {(amounts: Amounts) => HTMLElement} cell
 */

/**
 * @param {Profile} profile
 * @returns {Column[]} The first is about self, and the last about the total.
 */
function columnsOf({ isDiff, ownTotal, unit }) {
  /** @type {(id: string, label: string, value: Column["value"]) => Column} */
  const share = (id, label, value) => ({
    id,
    label,
    value,
    cell: (amounts) => {
      const amount = isDiff ? "" : formatValue(value(amounts), unit).replace(/ (sample|event)s?$/, "");
      const cell = element("td.amount", element("span", amount), element("span", formatPercent(value(amounts), ownTotal)));
      cell.style.setProperty("--share", formatPercent(value(amounts), ownTotal));
      return cell;
    },
  });
  /** @type {typeof share} */
  const change = (id, label, value) => ({
    id,
    label,
    value: (amounts) => Math.abs(value(amounts)),
    cell: (amounts) => element(`td.${value(amounts) > 0 ? "grown" : "shrunk"}`, formatChange(value(amounts), ownTotal)),
  });
  if (!isDiff) {
    return [share("self", "Self", ({ self }) => self), share("total", "Total", ({ total }) => total)];
  }
  return [
    change("self", "Self change", ({ self, selfBase }) => self - 2 * selfBase),
    share("before", "Before", ({ base }) => base),
    share("after", "After", ({ total, base }) => total - base),
    change("total", "Total change", ({ total, base }) => total - 2 * base),
  ];
}

/**
 * @param {(Node | string)[]} labels
 * @returns {HTMLElement}
 */
function headingRow(labels) {
  return element("thead", element("tr", ...labels.map((label) => element("th", label))));
}

/**
 * @param {string} name
 * @param {number} kind
 * @returns {HTMLElement}
 */
function nameCell(name, kind) {
  const cell = element("td.name", swatch(kind), name);
  cell.title = name;
  return cell;
}

/**
 * Makes a row work by pointer and by keyboard.
 * @param {HTMLElement} row
 * @param {() => void} action
 * @returns {HTMLElement} The row.
 */
function onActivate(row, action) {
  row.tabIndex = 0;
  row.addEventListener("click", action);
  row.addEventListener("keydown", (event) => {
    const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
    if (event.key === "Enter") {
      action();
    } else if (next instanceof HTMLElement) {
      event.preventDefault();
      next.focus();
    }
  });
  return row;
}
