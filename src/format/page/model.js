// The data that is derived from the reader's choices. Each part is recomputed only when its inputs change.
/* global ForwardTree, NameTable, Profile, ReversedTree, SampleSet, frameAt, matchNames, pathTo, searchProfile, withinZoom */
/* exported Model */
"use strict";

/** @typedef {ReturnType<Model["derive"]>} Derived */

class Model {
  /** @type {Map<string, {inputs: unknown[], value: unknown}>} */
  #kept = new Map();
  #options;

  /**
   * @param {Recording[]} recordings The profile, and for a diff the baseline.
   * @param {PageOptions} options
   * @param {Comparison} [comparison] If the converter has compared just these.
   */
  constructor(recordings, options, comparison) {
    this.recordings = recordings;
    this.comparison = comparison;
    this.#options = options;
  }

  /**
   * Memoises `make` under the name, until one of the inputs changes.
   * @template T
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => T} make
   * @returns {T}
   */
  keep(name, inputs, make) {
    let kept = this.#kept.get(name);
    if (!kept?.inputs.every((input, i) => input === inputs[i])) {
      this.#kept.set(name, (kept = { inputs, value: make() }));
    }
    return /** @type {T} */ (kept.value);
  }

  /**
   * Samples of the CPU all weigh about the same, so they are counted. Other events are weighed.
   * @param {Pick<Choices, "event" | "otherWeight">} choices
   * @returns {boolean} Whether samples weigh their time or bytes.
   */
  weighsValue({ event, otherWeight }) {
    const units = this.recordings.map((each) => each.events[SampleSet.eventOf(each, event)]?.unit).filter(Boolean);
    const isUsual = this.#options.total || (!this.#options.counts && units[0] !== "events" && (event !== "cpu" || units.length > 1));
    return isUsual !== otherWeight && units.every((unit) => unit === units[0]);
  }

  /** @param {Choices} choices */
  derive(choices) {
    const { event, process, thread, state, label, otherWeight, from, to, reverse, search, depth, at } = choices;
    const range = to > from ? { from, to } : null;
    const sets = this.keep("sets", [event, process, thread, state, label, otherWeight], () =>
      this.recordings
        .filter((recording) => SampleSet.eventOf(recording, event) >= 0)
        .map((recording) => new SampleSet(recording, choices, this.weighsValue(choices)))
        .filter((set, i) => i === 0 || set.recording.samples.event.includes(SampleSet.eventOf(set.recording, event), 1)),
    );
    const profile = this.#profile("", sets, choices);
    /** @type {Tree} */
    const tree = this.keep("tree", [profile, reverse], () => new (reverse ? ReversedTree : ForwardTree)(profile));
    const zoom = this.keep("zoom", [tree, depth, at], () => (depth ? frameAt(tree, Math.floor(depth), at) : null));
    const names = this.keep("found", [profile.names, search], () => (search ? matchNames(profile.names, search) : null));
    const matches = this.keep("matches", [profile, names], () => (Array.isArray(names) ? searchProfile(profile, names) : null));
    return {
      set: sets[0],
      range,
      profile,
      tree,
      zoom,
      matches,
      searchError: names instanceof SyntaxError ? names : null,
      zoomed: () => this.keep("zoomed", [profile, zoom], () => (zoom ? withinZoom(profile, pathTo(tree, zoom), reverse) : profile)),
      /** A method's own lines and callers would be lost by those two choices. */
      unfolded: () => (choices.lines || choices.fold ? this.#profile("plain ", sets, { ...choices, lines: false, fold: false }) : profile),
    };
  }

  /**
   * @param {string} prefix Of the names in the cache, which keeps two profiles apart.
   * @param {SampleSet[]} sets
   * @param {Choices} choices
   */
  #profile(prefix, sets, choices) {
    const { lines, pools, from, to, group, threads, holders, native, jdk, fold, shares } = choices;
    const table = this.keep(`${prefix}names`, [lines, pools], () => new NameTable(this.recordings, lines, pools));
    const inputs = [sets, table, from, to, group, threads, holders, native, jdk, fold, shares];
    return this.keep(`${prefix}profile`, inputs, () => new Profile(sets, table, { ...choices }, to > from ? { from, to } : null, this.comparison));
  }
}
