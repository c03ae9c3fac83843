// The text around the graph. Strings from the profile enter the document as text nodes only.
/* global KINDS, formatPercent, formatValue */
/* exported byId, element, showHeader, showLegend, showSearchResult, showTooltip, showZoomStatus */
"use strict";

/** In CSS pixels. */
const TOOLTIP_DISTANCE = 14;
const TOOLTIP_MARGIN = 8;

/**
 * @param {string} id Of an element in page.html.
 * @returns {HTMLElement}
 */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, ...children) {
  const created = document.createElement(tag);
  created.append(...children);
  return created;
}

/**
 * @param {number} kind
 * @returns {HTMLElement} Its colour and name.
 */
function kindLabel(kind) {
  const swatch = element("span");
  swatch.className = "swatch";
  swatch.style.background = `hsl(var(--kind-${KINDS[kind].id}))`;
  return element("span", swatch, KINDS[kind].label);
}

/**
 * @param {Profile} profile
 * @param {string} title
 * @param {string[]} summary
 */
function showHeader(profile, title, summary) {
  document.title = title;
  byId("title").textContent = title;
  byId("title").title = title;
  byId("total").textContent = formatValue(profile.grandTotal, profile.unit);
  byId("summary").replaceChildren(...summary.map((line) => element("li", line)));
  byId("empty").hidden = profile.grandTotal > 0;
}

/** @param {Profile} profile */
function showLegend(profile) {
  byId("legend").replaceChildren(...profile.usedKinds().map((kind) => element("li", kindLabel(kind))));
}

/**
 * @param {Profile} profile
 * @param {Frame | null} zoom
 */
function showZoomStatus(profile, zoom) {
  byId("zoom-status").textContent = zoom
    ? `Zoomed to ${formatPercent(zoom.total, profile.grandTotal)}: ${profile.names[zoom.nameId]}`
    : "";
}

/**
 * @param {Profile} profile
 * @param {Matches | SyntaxError | null} result Null if nothing is searched for.
 */
function showSearchResult(profile, result) {
  const output = byId("search-result");
  const isError = result instanceof SyntaxError;
  if (isError) {
    // Browsers repeat the pattern before the reason.
    output.textContent = `Invalid regex: ${result.message.split(": ").at(-1)}`;
    output.title = result.message;
  } else {
    output.textContent = result ? `Matched ${formatPercent(result.total, profile.grandTotal)}` : "";
    output.title = result ? `${formatValue(result.total, profile.unit)} in the whole profile` : "";
  }
  output.classList.toggle("error", isError);
  byId("search").setAttribute("aria-invalid", String(isError));
}

/**
 * @param {Profile} profile
 * @param {{frame: Frame, pointer: Pointer} | null} hover Null hides the tooltip.
 */
function showTooltip(profile, hover) {
  const tooltip = byId("tooltip");
  tooltip.hidden = hover === null;
  if (hover) {
    byId("tooltip-name").textContent = profile.names[hover.frame.nameId];
    byId("tooltip-values").replaceChildren(...tooltipRows(profile, hover.frame));
    const x = placeBeside(hover.pointer.clientX, tooltip.offsetWidth, innerWidth);
    const y = placeBeside(hover.pointer.clientY, tooltip.offsetHeight, innerHeight);
    tooltip.style.transform = `translate(${x}px, ${y}px)`;
  }
}

/**
 * @param {Profile} profile
 * @param {Frame} frame
 * @returns {HTMLElement[]} Total and self as shares of the profile, then kinds as shares of the frame.
 */
function tooltipRows({ grandTotal, unit }, { depth, total, self, kindTotals }) {
  /** @type {(label: Node | string, value: number, whole: number) => HTMLElement} */
  const row = (label, value, whole) =>
    element("tr", ...[label, formatValue(value, unit), formatPercent(value, whole)].map((cell) => element("td", cell)));
  const kinds = depth === 0 ? [] : [...KINDS.keys()].filter((kind) => kindTotals[kind] > 0);
  kinds.sort((a, b) => kindTotals[b] - kindTotals[a]);
  return [
    row("Total", total, grandTotal),
    row("Self", self, grandTotal),
    ...kinds.map((kind) => row(kindLabel(kind), kindTotals[kind], total)),
  ];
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
