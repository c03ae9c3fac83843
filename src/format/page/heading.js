// The top of the page: what was profiled, and the findings.
/* global byId, changeOf, element, formatChange, formatClock, formatRatio, formatValue, rowTable */
/* exported showAbout, showFindings, showTotal */
"use strict";

const LONGEST_WORD = 40;
const LONGEST_COMMAND = 90;
/** An earlier time is by a clock that began at boot. */
const YEAR_2000 = 946684800000;

/**
 * @param {string} command
 * @returns {string} Without the program's folder and the start of long words, such as a class path.
 */
function shortCommand(command) {
  const words = command.replace(/^\S*\//, "").split(" ");
  const text = words.map((word) => (word.length > LONGEST_WORD ? `\u2026${word.slice(-LONGEST_WORD / 2)}` : word)).join(" ");
  return text.length > LONGEST_COMMAND ? `${text.slice(0, LONGEST_COMMAND)}\u2026` : text;
}

/** @param {number} time Milliseconds since the epoch. */
function formatDate(time) {
  const date = new Date(time);
  return `${new Date(time - date.getTimezoneOffset() * 6e4).toISOString().slice(0, 10)} ${formatClock(time)}`;
}

/**
 * @param {string} heading
 * @param {Place[]} places
 */
function placeTable(heading, places) {
  const rows = places.map(({ time, place }) => element("tr", element("td", formatValue(time, "ns")), element("td", place)));
  return rows.length ? [rowTable(["", heading], rows)] : [];
}

/**
 * @param {PageOptions} options
 * @param {Recording} recording
 * @param {string} event Only its lines of the summary are shown.
 * @param {string} against What it is compared with, or "".
 */
function showAbout({ summary, notes, holderPlaces, lateThreads }, { events, facts, start, duration }, event, against) {
  /** @param {string} wanted */
  const fact = (wanted) => (facts.find(({ key, process }) => key === wanted && !process) ?? facts.find(({ key }) => key === wanted))?.value ?? "";
  const parts = [against && `Compared with ${against}`, fact("host"), start >= YEAR_2000 && formatDate(start), duration && formatValue(duration * 1e6, "ns")].filter(Boolean);
  const command = fact("command") ? [element("span.command", shortCommand(fact("command")))] : [];
  byId("run").replaceChildren(...command, ...parts.map((part, i) => `${i + command.length ? " \u00b7 " : ""}${part}`));
  let about = event;
  const lines = summary.filter((line) => {
    about = events.find(({ name }) => line.startsWith(`${name}: `))?.name ?? about;
    return about === event;
  });
  byId("summary").replaceChildren(...[...lines, ...notes].map((line) => element("li", line)));
  const details = facts.map(({ key, value, process }) => `${key}${process && ` of ${process}`}: ${value}`);
  byId("facts").replaceChildren(...[...(start >= YEAR_2000 ? [`date: ${new Date(start)}`] : []), ...details].map((line) => element("li", line)));
  byId("awaited").replaceChildren(
    ...placeTable("What the holders of locks did while other threads waited", holderPlaces),
    ...placeTable("The last thread to arrive at a safepoint, and where it stopped", lateThreads),
  );
  byId("about").querySelector(".link")?.replaceChildren(`About this run${notes.length ? `, with ${notes.length} note${notes.length > 1 ? "s" : ""}` : ""}`);
}

/**
 * @param {Finding[]} findings
 * @param {Choose} choose
 */
function showFindings(findings, choose) {
  const items = findings.map(({ rule, statement, evidence, advice, event, frame }) => {
    const panel = ["pauses", "throttling"].includes(rule) ? "timeline" : "";
    const show = element("button.quiet", "Show");
    show.hidden = !frame && !panel;
    show.addEventListener("click", () => choose(panel ? { panel } : { event, search: frame, depth: 0, at: 0 }));
    return element("details", element("summary", `${statement}.`, element("span.link", "More")), element("p", `${evidence}. ${advice}.`, show));
  });
  byId("findings").replaceChildren(...items);
}

/** @param {Profile} profile */
function showTotal(profile) {
  const { ownTotal, baseTotal, unit, isDiff } = profile;
  byId("total").textContent = formatValue(ownTotal, unit);
  byId("empty").hidden = profile.grandTotal > 0;
  if (isDiff) {
    const change = changeOf(profile, { total: ownTotal + baseTotal, base: baseTotal, variance: profile.variance[0] }, "all");
    const size = formatChange(Object.assign(Object.create(profile), { inShares: false }), change);
    byId("total").prepend(`${formatValue(baseTotal, unit)} \u2192 `);
    byId("total").append(` (${size}, ${formatRatio(change)}, ${change.exceedsNoise ? "beyond" : "within"} the noise)`);
  }
}
