// What the reader has chosen, and how that is written in the URL.
/* exported defaultChoices, readChoices, writeChoices */
"use strict";

/**
 * These are as docs/report.schema.json has them.
 * @typedef {{statement: string, evidence: string, advice: string, event: string, frame: string, rule: string}} Finding
 * @typedef {{place: string, time: number}} Place
 * @typedef {{duration: number, split: Record<string, number>}} Split
 * @typedef {Split & {start: number, outcome: string, thread: string, tid: number, virtual_thread: string, trace_id: string}} SlowCall
 * @typedef {{count: number, average: Split, slowest: SlowCall[], places: Place[]}} SlowCalls
 * @typedef {{name: string, slow?: SlowCalls} & Partial<Record<"count" | "threw" | "p50" | "p90" | "p99" | "p999" | "longest", number>>} CallName
 */

/**
 * What the writer embeds in the page.
 * @typedef {object} PageOptions
 * @property {string} title
 * @property {string} search
 * @property {string} group
 * @property {string[]} ownKeys
 * @property {string[]} summary Short lines about each event.
 * @property {string[]} notes Short lines about the whole run.
 * @property {Finding[]} findings
 * @property {CallName[]} calls
 * @property {Place[]} holderPlaces
 * @property {Place[]} lateThreads
 * @property {Comparison} [comparison]
 * @property {[string, number, string][]} source Lines of code, each with its outermost class and its number.
 * @property {number} minWidth Hide frames below this percentage of the total.
 * @property {boolean} reverse
 * @property {boolean} inverted
 * @property {boolean} total
 * @property {boolean} counts
 * @property {boolean} threads
 * @property {boolean} pools
 * @property {boolean} holders
 * @property {boolean} lines
 * @property {boolean} tree
 * @property {boolean} heat
 */

/** @typedef {ReturnType<typeof defaultChoices>} Choices */

/**
 * A change that the reader makes many times a second replaces the last step of the history.
 * @typedef {(changes: Partial<Choices>, replacesHistory?: boolean) => void} Choose
 */

/**
 * @param {PageOptions} options
 * @param {string} event
 */
function defaultChoices({ search, group, reverse, inverted, threads, pools, holders, lines, tree, heat, calls, comparison }, event) {
  const panel = heat ? "heat" : calls.some(({ slow }) => slow) && !comparison ? "calls" : event === "rss" ? "memory" : "strip";
  return {
    view: /** @type {string} */ (tree ? "tree" : "flame"),
    panel: /** @type {string} */ (panel),
    event,
    /** As Labels.keptByProcess takes it. */
    process: "",
    /** A row of the recording's threads, or a pool's name in brackets, or "" for all. */
    thread: "",
    state: "",
    /** As Labels.kept and Labels.isShown take them. */
    label: "",
    group,
    /** Milliseconds from the start. All the time is chosen unless `to` is the greater. */
    from: 0,
    to: 0,
    /** Likewise for what the timeline has in sight. */
    left: 0,
    right: 0,
    /** The timeline's open groups, each with a line break after it. */
    openTracks: "",
    /** The method or span whose slow calls are listed, up to which duration, and the chosen one's rank from 1. */
    callName: calls.find(({ slow }) => slow)?.name ?? calls[0]?.name ?? "",
    slowest: 0,
    call: 0,
    search,
    /** The name whose callers and callees are shown. */
    method: "",
    /** The zoomed frame's depth, and a position inside it. */
    depth: 0,
    at: 0,
    /** The table's column, after a plus if it ascends. */
    sort: "",
    /** The rows of the call tree that the reader has opened or closed. */
    toggled: "",
    /** The name of the earlier page that the reader has picked. */
    against: "",
    theme: "",
    /** Swaps the event's usual weight: the number of samples, or their time or bytes. */
    otherWeight: false,
    shares: comparison?.in_shares ?? false,
    reverse,
    inverted,
    threads,
    pools,
    holders,
    lines,
    /** These two hide such frames. */
    native: false,
    jdk: false,
    fold: false,
  };
}

/**
 * @param {Choices} defaults
 * @returns {Choices}
 */
function readChoices(defaults) {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(defaults).map(([name, value]) => {
    const text = given.get(name);
    if (text === null || typeof value === "string") {
      return [name, text ?? value];
    }
    return [name, typeof value === "boolean" ? text === "true" : Math.min(Math.max(0, Number(text) || 0), Number.MAX_SAFE_INTEGER)];
  });
  return Object.fromEntries(entries);
}

/**
 * @param {Choices} choices
 * @param {Choices} defaults
 * @param {boolean} replaces The last step of the history.
 */
function writeChoices(choices, defaults, replaces) {
  const changed = Object.entries(choices).filter(([name, value]) => value !== defaults[/** @type {keyof Choices} */ (name)]);
  const hash = String(new URLSearchParams(changed.map(([name, value]) => [name, String(value)])));
  try {
    if (hash !== location.hash.slice(1)) {
      history[replaces ? "replaceState" : "pushState"](null, "", `#${hash}`);
    }
  } catch {
    // A sandboxed frame may not change the history, and browsers refuse too many changes in a row.
  }
}
