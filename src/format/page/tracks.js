// What the timeline has in its rows: pauses, calls, series, and the threads by pool.
/* global STATES, SampleSet */
/* exported Tracks */
"use strict";

/**
 * @typedef {object} Track
 * @property {string} name
 * @property {string} [thread] What choosing it means, as in Choices.
 * @property {Track[]} [members]
 * @property {number[][]} [rows] Samples, by their state.
 * @property {number} [threads] How many it has.
 * @property {Interval[]} [intervals]
 * @property {Series} [series]
 */

const PAUSE_KINDS = ["gc", "safepoint"];
const CALL_KINDS = ["trace", "span"];
const WINDOW_KINDS = ["window", "ttsp"];
const THREAD_ORDER = new Intl.Collator("en", { numeric: true }).compare;

class Tracks {
  /**
   * The wall clock is the most informative, so it is drawn whichever event is chosen.
   * @param {Recording} recording
   * @param {Choices} choices
   */
  constructor(recording, choices) {
    const wall = recording.events.findIndex(({ name }) => name === "wall");
    this.hasStates = wall >= 0 && recording.samples.event.includes(wall, 1);
    this.event = this.hasStates ? recording.events[wall] : recording.events[SampleSet.eventOf(recording, choices.event)];
    this.set = new SampleSet(recording, { ...choices, event: this.event.name, thread: "", state: "", label: "" }, true);
    const isKept = recording.labels.keptByProcess(choices.process);
    const intervals = recording.intervals.filter(({ labels }) => isKept[labels]);
    /** @type {(name: string, kinds: string[]) => Track} */
    const ofKinds = (name, kinds) => ({ name, intervals: intervals.filter(({ kind }) => kinds.includes(kind)) });
    const [pauses, calls, windows] = [ofKinds("Pauses", PAUSE_KINDS), ofKinds("Calls", CALL_KINDS), ofKinds("Windows", WINDOW_KINDS)];
    /** @type {Track[]} */
    this.groups = [
      ...[pauses, calls, windows].filter((track) => track.intervals?.length),
      ...Tracks.#seriesTracks(recording.series.filter(({ process }) => !choices.process || `${process} `.startsWith(`${choices.process} `))),
      ...this.#poolTracks(calls.intervals ?? []),
    ];
    /** The states that occur. */
    this.states = STATES.filter((_, code) => code && this.groups.some(({ rows }) => rows?.[code].length));
  }

  /**
   * @param {string} open As the choice `openTracks`.
   * @returns {{track: Track, isMember: boolean, isOpen: boolean}[]} From top to bottom.
   */
  visible(open) {
    const names = new Set(open.split("\n"));
    return this.groups.flatMap((track) => [
      { track, isMember: false, isOpen: names.has(track.name) },
      ...(names.has(track.name) ? (track.members ?? []) : []).map((member) => ({ track: member, isMember: true, isOpen: false })),
    ]);
  }

  /**
   * The process's load heads the others. Throttling has its own track, since it is always a problem.
   * @param {Series[]} all
   * @returns {Track[]}
   */
  static #seriesTracks(all) {
    const hasOthers = all.some(({ process }) => process !== all[0].process);
    const tracks = all
      .filter(({ values }) => values.some(Boolean))
      .map((series) => ({ name: series.name.replace(/^./, (first) => first.toUpperCase()) + (hasOthers ? `, ${series.process}` : ""), series }));
    const [user, system] = ["user load", "system load"].map((name) => all.find((each) => each.name === name));
    const load = user && { ...user, name: "CPU load", values: user.values.map((value, i) => value + (system?.values[i] ?? 0)) };
    const throttled = tracks.filter(({ series }) => series.name === "throttled");
    const members = tracks.filter((track) => !throttled.includes(track));
    return [...throttled, ...(members.length ? [{ name: load && !hasOthers ? "CPU load, and more" : "Series", series: hasOthers ? undefined : load, members }] : [])];
  }

  /**
   * @param {Recording["threads"]} threads
   * @param {number} row
   * @returns {string} With its id, if its name does not tell it from the others of its pool.
   */
  static #nameOf({ name, pool, caption }, row) {
    return name[row] && name[row] !== pool[row] ? name[row] : caption[row].slice(1, -1);
  }

  /**
   * @param {Interval[]} calls
   * @returns {Track[]} The busiest first.
   */
  #poolTracks(calls) {
    const { samples, threads } = this.set.recording;
    const newRows = () => STATES.map(() => /** @type {number[]} */ ([]));
    /** @type {Map<number, Required<Pick<Track, "name" | "thread" | "rows" | "threads" | "intervals">>>} */
    const byThread = new Map();
    /** @type {Map<string, Required<Pick<Track, "name" | "thread" | "rows" | "members">> & {busy: number}>} */
    const byPool = new Map();
    for (const row of this.set.rows) {
      const thread = samples.thread[row];
      const name = thread ? threads.pool[thread] : "Any thread";
      const pool = byPool.get(name) ?? { name, thread: thread ? `[${name}]` : "", rows: newRows(), members: [], busy: 0 };
      const track = byThread.get(thread) ?? { name: Tracks.#nameOf(threads, thread), thread: String(thread), rows: newRows(), threads: 1, intervals: [] };
      if (!byThread.has(thread)) {
        byPool.set(name, pool);
        byThread.set(thread, track);
        pool.members.push(track);
      }
      track.rows[samples.state[row]].push(row);
      pool.rows[samples.state[row]].push(row);
      pool.busy += ["", "running", "monitor"].includes(STATES[samples.state[row]]) ? samples.value[row] : 0;
    }
    calls.forEach((call) => byThread.get(call.thread)?.intervals.push(call));
    return [...byPool.values()]
      .sort((a, b) => b.busy - a.busy || THREAD_ORDER(a.name, b.name))
      .map(({ name, thread, rows, members }) =>
        members.length > 1
          ? { name: `${name} (${members.length})`, thread, rows, threads: members.length, members: members.sort((a, b) => THREAD_ORDER(a.name, b.name)) }
          : { ...members[0], name: threads.name[Number(members[0].thread)] || name, thread },
      );
  }
}
