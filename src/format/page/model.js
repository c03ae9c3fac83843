// What follows from the reader's choices. Each part is worked out again only when one that it rests on changes.
/* global ForwardTree, NameTable, Profile, ReversedTree, SampleSet, searchProfile */
/* exported Model */
"use strict";

class Model {
  /** @type {Map<string, {inputs: unknown[], value: unknown}>} */
  #kept = new Map();

  /** @param {Recording[]} recordings The profile, and for a diff the baseline. */
  constructor(recordings) {
    this.recordings = recordings;
  }

  /**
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

  /** @param {Choices} choices */
  derive(choices) {
    const { event, thread, state, label, total, lines, from, to } = choices;
    const { group, threads, holders, native, jdk, fold, reverse, search } = choices;
    const { recordings } = this;
    const range = to > from ? { from, to } : null;
    const sets = this.keep("sets", [event, thread, state, label, total], () =>
      recordings
        .filter((recording) => SampleSet.eventOf(recording, event) >= 0)
        .map((recording) => new SampleSet(recording, { ...choices, thread: recordings.length > 1 ? 0 : thread })),
    );
    const table = this.keep("names", [lines], () => new NameTable(recordings, lines));
    const inputs = [sets, table, from, to, group, threads, holders, native, jdk, fold];
    const profile = this.keep("profile", inputs, () => new Profile(sets, table, choices, range));
    /** @type {Tree} */
    const tree = this.keep("tree", [profile, reverse], () => new (reverse ? ReversedTree : ForwardTree)(profile));
    const found = this.keep("found", [profile, search], () => Model.#search(profile, search));
    return { set: sets[0], range, profile, tree, found, matches: found instanceof SyntaxError ? null : found };
  }

  /**
   * @param {Profile} profile
   * @param {string} source
   * @returns {Matches | SyntaxError | null}
   */
  static #search(profile, source) {
    try {
      return source === "" ? null : searchProfile(profile, new RegExp(source));
    } catch (error) {
      if (error instanceof SyntaxError) {
        return error;
      }
      throw error;
    }
  }
}
