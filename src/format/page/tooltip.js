// The box that follows the pointer.
/* global KINDS, byId, changeOf, element, formatChange, formatPercent, formatRatio, formatSide, formatValue, kindSwatch */
/* exported hideTooltip, showFrameTooltip, showTooltip */
"use strict";

/** In CSS pixels. */
const TOOLTIP_DISTANCE = 14;
const TOOLTIP_MARGIN = 8;

/** @typedef {(Node | string)[][]} TooltipRows */

function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * @param {Pointer} pointer
 * @param {string} name
 * @param {TooltipRows} rows
 */
function showTooltip(pointer, name, rows) {
  const tooltip = byId("tooltip");
  tooltip.hidden = false;
  byId("tooltip-name").textContent = name;
  byId("tooltip-values").replaceChildren(...rows.map((cells) => element("tr", ...cells.map((cell) => element("td", cell)))));
  const x = placeBeside(pointer.clientX, tooltip.offsetWidth, innerWidth);
  const y = placeBeside(pointer.clientY, tooltip.offsetHeight, innerHeight);
  tooltip.style.transform = `translate(${x}px, ${y}px)`;
}

/**
 * @param {Profile} profile
 * @param {{frame: Frame, pointer: Pointer} | null} hover Null hides the tooltip.
 */
function showFrameTooltip(profile, hover) {
  if (hover) {
    showTooltip(hover.pointer, profile.names[hover.frame.nameId], (profile.isDiff ? changeRows : amountRows)(profile, hover.frame));
  } else {
    hideTooltip();
  }
}

/**
 * @param {Profile} profile
 * @param {Frame} frame
 * @returns {TooltipRows} Total and self as shares of the profile, then kinds as shares of the frame.
 */
function amountRows({ grandTotal, unit }, { depth, total, self, kindTotals }) {
  /** @type {(label: Node | string, value: number, whole: number) => (Node | string)[]} */
  const row = (label, value, whole) => [label, formatValue(value, unit), formatPercent(value, whole)];
  const kinds = depth === 0 ? [] : [...KINDS.keys()].filter((kind) => kindTotals[kind] > 0);
  kinds.sort((a, b) => kindTotals[b] - kindTotals[a]);
  return [
    row("Total", total, grandTotal),
    row("Self", self, grandTotal),
    ...kinds.map((kind) => row(element("span", kindSwatch(kind), KINDS[kind].label), kindTotals[kind], total)),
  ];
}

/**
 * @param {Profile} profile
 * @param {Frame} frame
 * @returns {TooltipRows}
 */
function changeRows(profile, frame) {
  /** @type {(label: string, change: Change) => string[]} */
  const row = (label, change) => [
    label,
    `${formatSide(profile, change.before)} \u2192 ${formatSide(profile, change.after)}`,
    formatChange(profile, change),
    formatRatio(change),
    `${change.exceedsNoise ? "beyond" : "within"} the noise of ${formatSide(profile, change.noise)}`,
  ];
  const own = { total: frame.self, base: frame.selfBase, variance: frame.selfVariance };
  return [row("Total", changeOf(profile, frame, profile.names[frame.nameId])), ...(own.total > 0 ? [row("Self", changeOf(profile, own, ""))] : [])];
}

/**
 * Along one axis: after the pointer if there is room, else before it.
 * @param {number} pointer
 * @param {number} size
 * @param {number} limit
 * @returns {number}
 */
function placeBeside(pointer, size, limit) {
  const after = pointer + TOOLTIP_DISTANCE;
  const before = Math.max(TOOLTIP_MARGIN, pointer - TOOLTIP_DISTANCE - size);
  return Math.round(after + size + TOOLTIP_MARGIN <= limit ? after : before);
}
