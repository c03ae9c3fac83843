// The footer: what narrows the view, what the search has found, and the colours.
/* global JAVA_PACKAGE, KINDS, byId, element, formatPercent, formatSide, formatTime, formatValue, kindSwatch, searchProfile */
/* exported showLegend, showNotice, showRange, showSearchResult, showZoomStatus */
"use strict";

/** In milliseconds. */
const NOTICE_TIME = 3000;

/** @param {Profile} profile */
function showLegend(profile) {
  const entries = profile.isDiff
    ? [[element("span.scale"), "Blue has shrunk, red has grown, grey may be chance"], ["Width is both together"]]
    : profile.usedKinds().map((kind) => [kindSwatch(kind), KINDS[kind].label]);
  byId("legend").replaceChildren(...entries.map((entry) => element("li", ...entry)));
}

/** @param {string} text */
function showNotice(text) {
  const notice = byId("notice");
  notice.textContent = text;
  setTimeout(() => notice.textContent === text && notice.replaceChildren(), NOTICE_TIME);
}

/**
 * @param {Profile} profile
 * @param {{total: number, base: number}} amounts
 * @returns {string} A share, or in a diff the amounts before and after.
 */
function describeShare(profile, { total, base }) {
  return profile.isDiff ? `${formatSide(profile, base)} \u2192 ${formatSide(profile, total - base)}` : formatPercent(total, profile.ownTotal);
}

/** @param {Derived} derived */
function showZoomStatus({ profile, zoom }) {
  byId("reset").hidden = byId("callers").hidden = !zoom;
  byId("zoom-status").textContent = zoom ? `Zoomed to ${describeShare(profile, zoom)}: ${profile.names[zoom.nameId].replace(JAVA_PACKAGE, "")}` : "";
}

/** @param {Derived} derived */
function showRange({ set: { rows, weights, recording, unit }, range }) {
  byId("range").hidden = !range;
  if (range) {
    const untimed = rows.reduce((sum, row) => sum + (recording.samples.time[row] >= 0 ? 0 : weights[row]), 0);
    const rest = untimed > 0 ? `, without ${formatValue(untimed, unit)} of unknown time` : "";
    byId("range").replaceChildren(element("span", `${formatTime(range.from)} to ${formatTime(range.to)}${rest}`));
  }
}

/** @param {Derived} derived */
function showSearchResult({ profile, matches, searchError, zoom, zoomed }) {
  const output = byId("search-result");
  if (searchError) {
    // Browsers repeat the pattern before the reason.
    output.textContent = `Invalid regex: ${searchError.message.split(": ").at(-1)}`;
  } else if (matches?.byNameId.includes(true)) {
    const inZoom = zoom && ` of all, and ${formatPercent(searchProfile(zoomed(), matches.byNameId).total, zoom.total)} of the zoom`;
    output.textContent = `Matched ${describeShare(profile, matches)}${inZoom ?? ""}`;
  } else {
    output.textContent = matches ? "No frame has such a name" : "";
  }
  output.title = searchError?.message ?? (matches ? formatValue(matches.total - matches.base, profile.unit) : "");
  output.classList.toggle("error", Boolean(searchError));
  byId("search").setAttribute("aria-invalid", String(Boolean(searchError)));
}
