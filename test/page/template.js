// Makes pages the way the C writer does, from profiles written by hand.
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";

const PAGE_FOLDER = new URL("../../src/format/page/", import.meta.url);
const KINDS = ["interpreted", "c1", "compiled", "inlined", "native", "cpp", "stub", "kernel", "marker", "thread", "class"];
const STATES = ["", "running", "sleep", "park", "monitor", "wait", "io", "other", "pause"];
const COLUMNS = { head: 7, strings: 1, frames: 7, callees: 1, stacks: 2, threads: 3, labels: 3, events: 6, samples: 10, notes: 1, intervals: 9, series: 6, facts: 3, durations: 5 };

export function readPageFile(name) {
  return readFileSync(new URL(name, PAGE_FOLDER), "utf8");
}

/** Rows count from 1, and each key gets one. */
class Table {
  rows = [];
  #numbers = new Map();

  add(key, makeRow) {
    if (!this.#numbers.has(key)) {
      const row = makeRow();
      this.#numbers.set(key, this.rows.push(row));
    }
    return this.#numbers.get(key);
  }
}

/**
 * A sample is [stack, count, details]. A stack is "a;b:kind:line;c", root first, or an array of [name, kind, line].
 * The details are thread, holder, state, value, labels, which is an object, and time, which is in milliseconds.
 * An interval is [kind, name, start, length, thread], a point [name, unit, time, value], and a duration [name, ns, count].
 */
function pack({ stacks = [], unit = "samples", events = [{ name: "cpu", unit, stacks }], duration = 0, grain = 0, ...rest }) {
  const tables = Object.fromEntries(Object.keys(COLUMNS).map((name) => [name, new Table()]));
  const texts = [];
  const text = (string) => (string ? tables.strings.add(string, () => [texts[texts.push(Buffer.from(string)) - 1].length]) : 0);
  const thread = (name) => (name ? tables.threads.add(name, () => [7, text(name), text(`[${name} tid=7]`)]) : 0);
  const label = (previous, [key, value]) => tables.labels.add(JSON.stringify([previous, key, value]), () => [previous, text(key), text(value)]);
  const zigzag = (number) => (number < 0 ? -2 * number - 1 : 2 * number);
  const call = (caller, [name, kind = "compiled", line = 0]) => {
    const dot = kind === "compiled" ? name.lastIndexOf(".") : -1;
    const row = () => [KINDS.indexOf(kind), text(name.slice(0, Math.max(dot, 0))), text(name.slice(dot + 1)), 0, Number(line), 0, 0];
    const frame = tables.frames.add(`${kind}:${line}:${name}`, row);
    return tables.stacks.add(`${caller}:${frame}`, () => (tables.callees.rows.push([frame]), [tables.stacks.rows.length - caller, 0]));
  };

  let last = { stack: 0, time: 0 };
  for (const [event, { name, unit, interval = 0, stacks }] of events.entries()) {
    tables.events.rows.push([text(name), 0, unit === "bytes" ? 1 : unit === "events" ? 2 : 0, interval * 1e6, interval * 1e6, 0]);
    for (const [path, count, { time, value, state = "", labels = {}, ...who } = {}] of stacks) {
      const stack = (Array.isArray(path) ? path : path.split(";").map((frame) => frame.split(":"))).reduce(call, 0);
      const when = time === undefined ? 0 : 1 + zigzag((time - last.time) * 1e6);
      const set = Object.entries(labels).reduce(label, 0);
      const step = zigzag(stack - last.stack);
      tables.samples.rows.push([event, thread(who.thread), set, step, STATES.indexOf(state), thread(who.holder), when, count, value ?? count * (interval * 1e6 || 1), 0]);
      last = { stack, time: time ?? last.time };
    }
  }
  const { intervals = [], series = [], durations = [], facts = {}, start = 0 } = rest;
  const steps = (times) => times.map((time, i) => zigzag((time - (times[i - 1] ?? 0)) * 1e6));
  const [starts, times] = [intervals, series].map((rows) => steps(rows.map((row) => row[2])));
  tables.intervals.rows = intervals.map(([kind, name, , length, who], i) => [text(kind), text(name), thread(who), 0, 0, 0, starts[i], length * 1e6, 0]);
  tables.series.rows = series.map(([name, unit, , value], i) => [text(name), text(unit), 0, 0, times[i], value]);
  tables.durations.rows = durations.map(([name, length, count]) => [text("trace"), text(name), 0, length, count]);
  tables.facts.rows = Object.entries(facts).map(([key, value]) => [0, text(key), text(value)]);
  tables.head.rows.push([start * 1e6, 0, 0, grain * 1e6, 0, start * 1e6, duration * 1e6]);

  const bytes = [2];
  const put = (number) => {
    for (; number >= 128; number = Math.floor(number / 128)) {
      bytes.push(128 + (number % 128));
    }
    bytes.push(number);
  };
  for (const [name, { rows }] of Object.entries(tables)) {
    put(rows.length);
    Array.from({ length: COLUMNS[name] }).forEach((_, column) => rows.forEach((row) => put(row[column])));
  }
  return deflateSync(Buffer.concat([Buffer.from(bytes), Buffer.concat(texts)])).toString("base64");
}

/** Returns the page for `data`, with defaults for the options that it leaves out. */
export function fillTemplate({ stacks, events, unit, duration, grain, intervals, series, durations, facts, start, baseline, ...given }) {
  const switches = ["reverse", "inverted", "total", "counts", "threads", "pools", "holders", "lines", "tree", "heat"].map((name) => [name, false]);
  const lists = ["ownKeys", "summary", "notes", "findings", "calls", "holderPlaces", "lateThreads", "source"].map((name) => [name, []]);
  const options = { title: "Test", search: "", group: "", minWidth: 0, ...Object.fromEntries([...switches, ...lists]), ...given };
  const parts = {
    options: JSON.stringify(options).replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`),
    profile: pack({ stacks, events, unit, duration, grain, intervals, series, durations, facts, start }),
    baseline: baseline ? pack(baseline) : "",
  };
  return readPageFile("page.html").replace(/\/\*\{\{(.+?)\}\}\*\//g, (_, name) => parts[name] ?? readPageFile(name));
}
