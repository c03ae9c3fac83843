// The embedded profile, unpacked into typed arrays.
/* global Labels, TableReader, poolName, unzigzag */
/* exported KINDS, KIND, STATES, Recording */
"use strict";

/** Frame kinds in legend order. Elsewhere a kind is an index into this list. `codes` are the writer's numbers. */
const KINDS = [
  { id: "java", label: "Java", codes: [13] },
  { id: "compiled", label: "Java compiled", codes: [2] },
  { id: "c1", label: "Java C1", codes: [1] },
  { id: "interpreted", label: "Java interpreted", codes: [0] },
  { id: "inlined", label: "Java inlined", codes: [3] },
  { id: "stub", label: "JVM stub", codes: [6] },
  { id: "cpp", label: "C++", codes: [5] },
  { id: "native", label: "Native", codes: [4] },
  { id: "kernel", label: "Kernel", codes: [7] },
  { id: "class", label: "Class", codes: [10, 11] },
  { id: "thread", label: "Thread", codes: [9, 12] },
  { id: "marker", label: "Marker", codes: [8] },
];
const KIND = Object.fromEntries(KINDS.map(({ id }, kind) => [id, kind]));

const STATES = ["", "running", "sleep", "park", "monitor", "wait", "io", "other", "pause"];

/** @typedef {"samples" | "ns" | "bytes" | "events"} Unit */

/**
 * @typedef {object} Interval
 * @property {string} kind
 * @property {string} name
 * @property {number} thread
 * @property {number} labels
 * @property {number} from
 * @property {number} to
 */

/** @typedef {{name: string, unit: string, process: string, times: number[], values: number[]}} Series */

/** Times are milliseconds from the start. Rows of every table but `events` count from 1. */
class Recording {
  /**
   * @param {string} base64
   * @param {string[]} ownKeys Of the labels that the profiler's options made.
   * @returns {Promise<Recording>}
   */
  static async unpack(base64, ownKeys) {
    return new Recording(await TableReader.unpack(base64), ownKeys);
  }

  /**
   * @param {TableReader} reader
   * @param {string[]} ownKeys
   */
  constructor(reader, ownKeys) {
    const version = reader.number();
    if (version > 2) {
      throw new Error("it was written by a newer sonde");
    }
    const [head, [sizes], frames] = [7, 1, 7].map((columns) => reader.table(columns));
    const [[callees], stacks] = [1, 2].map((columns) => reader.integerTable(columns));
    // The fifth table has the notes, which the page gets from its options instead.
    const [threads, labels, events, samples] = [3, 3, 6, 10, 1].map((columns) => reader.table(columns));
    // A page that is chosen for a comparison may be of version 1, which lacks these.
    const [intervals, series, facts, durations] = [9, 6, 3, 5].map((columns) =>
      version > 1 ? reader.table(columns) : Array(columns).fill(new Float64Array(1)),
    );
    const strings = reader.strings(sizes);
    /** @param {Float64Array} ids */
    const texts = (ids) => Array.from(ids, (id) => strings[id]);

    this.grain = head[3][1] / 1e6;
    this.start = head[5][1] / 1e6;
    this.duration = head[6][1] / 1e6;
    /** The run's start, from which the times in PageOptions count. */
    this.runStart = (head[0][1] - head[5][1]) / 1e6;
    this.frames = Recording.#readFrames(frames, strings);
    this.stacks = Recording.#readStacks(stacks, callees, frames[0].length);
    this.threads = { id: threads[0], name: texts(threads[1]), caption: texts(threads[2]), pool: [""] };
    this.threads.pool = this.threads.name.map((name, row) => poolName(name, threads[0][row] === 0));
    this.labels = new Labels(labels[0], texts(labels[1]), texts(labels[2]), ownKeys);
    this.events = texts(events[0].subarray(1)).map((name, i) => ({
      name,
      unit: /** @type {Unit} */ (["ns", "bytes", "events"][events[2][i + 1]]),
      interval: events[4][i + 1],
    }));
    this.samples = Recording.#readSamples(samples);
    this.facts = texts(facts[1].subarray(1)).map((key, i) => ({
      key,
      value: strings[facts[2][i + 1]],
      process: this.labels.value[facts[0][i + 1]],
    }));
    this.intervals = Recording.#readIntervals(intervals, strings);
    this.series = Recording.#readSeries(series, strings, this.labels);
    this.durations = texts(durations[1].subarray(1)).map((name, i) => ({ name, duration: durations[3][i + 1], count: durations[4][i + 1] }));
  }

  /**
   * @param {Float64Array[]} columns
   * @param {string[]} strings
   * @returns {Interval[]}
   */
  static #readIntervals([kind, name, thread, , labels, , start, duration], strings) {
    const intervals = [];
    for (let row = 1, time = 0; row < kind.length; row++) {
      time += unzigzag(start[row]);
      const [from, to] = [time / 1e6, (time + duration[row]) / 1e6];
      intervals.push({ kind: strings[kind[row]], name: strings[name[row]], thread: thread[row], labels: labels[row], from, to });
    }
    return intervals;
  }

  /**
   * @param {Float64Array[]} columns
   * @param {string[]} strings
   * @param {Labels} labels
   * @returns {Series[]} The points of each are in order.
   */
  static #readSeries([name, unit, , set, step, value], strings, labels) {
    let time = 0;
    const times = step.map((code) => (time += unzigzag(code)) / 1e6);
    /** @type {Map<number, Series>} */
    const all = new Map();
    for (const row of [...times.keys()].slice(1).sort((a, b) => times[a] - times[b])) {
      const key = set[row] * strings.length + name[row];
      const series = all.get(key) ?? { name: strings[name[row]], unit: strings[unit[row]], process: labels.value[set[row]], times: [], values: [] };
      series.times.push(times[row]);
      series.values.push(value[row]);
      all.set(key, series);
    }
    return [...all.values()];
  }

  /**
   * @param {Float64Array[]} columns
   * @param {string[]} strings
   */
  static #readFrames([code, owner, name, , line, , shown], strings) {
    /** @type {number[]} */
    const kindOfCode = [];
    KINDS.forEach(({ codes }, kind) => codes.forEach((each) => (kindOfCode[each] = kind)));
    const kind = new Uint8Array(code).map((each) => kindOfCode[each]);
    /** @param {number} frame */
    const isJava = (frame) => kind[frame] <= KIND.inlined;
    const caption = [...shown].map((id, frame) => {
      const prefix = isJava(frame) && owner[frame] ? `${strings[owner[frame]]}.` : "";
      return id ? strings[id] : prefix + strings[name[frame]];
    });
    /** @param {number} frame */
    const isJdk = (frame) => isJava(frame) && /^(javax?|jdk|sun|com[./]sun(?![./]tools[./]))[./]/.test(strings[owner[frame]]);
    /** @param {number} frame */
    const classOf = (frame) => (isJava(frame) ? strings[owner[frame]] : "");
    return { kind, line, caption, isJdk, classOf };
  }

  /**
   * Decodes in place. Each frame's list of callees lies in `known`, and moves to the end of that whenever it has to double.
   * @param {Int32Array[]} columns
   * @param {Int32Array} callees
   * @param {number} frameCount
   */
  static #readStacks([caller, frame], callees, frameCount) {
    const known = new Int32Array(4 * callees.length);
    const starts = new Int32Array(frameCount);
    const counts = new Int32Array(frameCount);
    for (let stack = 1, nextCallee = 1, nextFrame = 1, end = 0; stack < caller.length; stack++) {
      caller[stack] = stack - 1 - caller[stack];
      const above = frame[caller[stack]];
      if (frame[stack]) {
        frame[stack] = known[starts[above] + frame[stack] - 1];
        continue;
      }
      const count = counts[above]++;
      if ((count & (count - 1)) === 0) {
        for (let i = 0; i < count; i++) {
          known[end + i] = known[starts[above] + i];
        }
        starts[above] = end;
        end += 2 * count || 1;
      }
      known[starts[above] + count] = frame[stack] = callees[nextCallee++] || nextFrame++;
    }
    return { caller, frame };
  }

  /** @param {Float64Array[]} columns */
  static #readSamples([event, thread, labels, stack, state, holder, time, count, value]) {
    for (let row = 1, latest = 0; row < event.length; row++) {
      stack[row] = stack[row - 1] + unzigzag(stack[row]);
      time[row] = time[row] ? (latest += unzigzag(time[row] - 1)) / 1e6 : NaN;
    }
    return { end: event.length, event, thread, labels, stack, state, holder, time, count, value };
  }
}
