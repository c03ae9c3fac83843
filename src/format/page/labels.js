// The labels of a recording's samples. A row is one label, and also the set of it and those before it.
/* global programOf */
/* exported Labels */
"use strict";

class Labels {
  #previous;
  #isOwn;

  /**
   * @param {Float64Array} previous
   * @param {string[]} keys
   * @param {string[]} values
   * @param {string[]} ownKeys
   */
  constructor(previous, keys, values, ownKeys) {
    const isBare = /^(|cpu|sched|category|label|process)$/; // as in label_name
    this.#previous = previous;
    this.#isOwn = keys.map((key) => ownKeys.includes(key));
    this.key = keys;
    this.value = values;
    this.caption = keys.map((key, row) => `[${this.#isOwn[row] && isBare.test(key) ? "" : `${key}=`}${values[row]}]`);
  }

  /**
   * @param {number} set
   * @returns {number[]} Its labels, the last first.
   */
  rowsOf(set) {
    const rows = [];
    for (let row = set; row; row = this.#previous[row]) {
      rows.push(row);
    }
    return rows;
  }

  /**
   * @param {number} row
   * @param {string} group A key, "*" for all of them, or "" for none.
   * @returns {boolean} Whether the label is a root frame.
   */
  isShown(row, group) {
    return this.#isOwn[row] || (group === "*" && !this.key[row].startsWith("sonde.")) || group === this.key[row];
  }

  /**
   * @param {string} choice "key=value"; or "key=" for the samples without that key; or "" for all.
   * @returns {boolean[]} For each set, whether the choice keeps it.
   */
  kept(choice) {
    const has = [false];
    const lacks = [choice.endsWith("=")];
    for (let row = 1; row < this.key.length; row++) {
      has[row] = has[this.#previous[row]] || choice === `${this.key[row]}=${this.value[row]}`;
      lacks[row] = lacks[this.#previous[row]] && choice !== `${this.key[row]}=`;
    }
    // A value may end in "=" too, and is then no key.
    const namesKey = this.key.some((key) => choice === `${key}=`);
    return !choice ? has.map(() => true) : namesKey ? lacks : has;
  }

  /**
   * @param {string} choice A process, or a program for all its processes, or "" for all.
   * @returns {boolean[]} For each set, whether the choice keeps it.
   */
  keptByProcess(choice) {
    const kept = [!choice];
    for (let row = 1; row < this.key.length; row++) {
      kept[row] = kept[this.#previous[row]] || (this.key[row] === "process" && [this.value[row], programOf(this.value[row])].includes(choice));
    }
    return kept;
  }

  /**
   * @param {SampleSet} set
   * @returns {Map<string, Map<string, number>>} The weight of each value of each key.
   */
  weigh({ rows, weights, recording }) {
    const bySet = new Float64Array(this.key.length);
    const isUsed = new Uint8Array(this.key.length);
    for (const row of this.key.length > 1 ? rows : []) {
      bySet[recording.samples.labels[row]] += weights[row];
      isUsed[recording.samples.labels[row]] = 1;
    }
    const byKey = new Map();
    for (let row = this.key.length - 1; row > 0; row--) {
      if (isUsed[row]) {
        bySet[this.#previous[row]] += bySet[row];
        isUsed[this.#previous[row]] = 1;
        const values = byKey.get(this.key[row]) ?? new Map();
        byKey.set(this.key[row], values.set(this.value[row], (values.get(this.value[row]) ?? 0) + bySet[row]));
      }
    }
    return byKey;
  }

  /** @param {string} key */
  isOwnKey(key) {
    return this.#isOwn[this.key.indexOf(key, 1)];
  }
}
