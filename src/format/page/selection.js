// Picks a recording's samples by event, thread, state, label and time.
/* global STATES */
/* exported SampleSet */
"use strict";

/** The samples of one event that the thread, state and label menus keep. */
class SampleSet {
  #isWall;
  #interval;

  /**
   * @param {Recording} recording
   * @param {Pick<Choices, "event" | "thread" | "state" | "label" | "total">} choices
   */
  constructor(recording, { event: name, thread, state, label, total }) {
    const { events, samples } = recording;
    const event = SampleSet.eventOf(recording, name);
    /** @param {number} code */
    const keepsState = (code) => !state || !code || (state === "off" ? code > 1 : STATES[code] === state);
    const keepsLabels = recording.labels.kept(label);
    this.recording = recording;
    /** @type {number[]} */
    this.rows = [];
    for (let row = 1; row < samples.end; row++) {
      const isOfThread = !thread || samples.thread[row] === thread;
      if (samples.event[row] === event && isOfThread && keepsState(samples.state[row]) && keepsLabels[samples.labels[row]]) {
        this.rows.push(row);
      }
    }
    this.weights = total ? samples.value : samples.count;
    /** @type {Unit} */
    this.unit = total ? events[event].unit : "samples";
    this.#isWall = events[event].name === "wall";
    this.#interval = events[event].interval / 1e6;
  }

  /**
   * @param {Recording} recording
   * @param {string} name
   * @returns {number} Its place, or -1. The name "samples" is that of an unknown event, and goes with any.
   */
  static eventOf({ events }, name) {
    const exact = events.findIndex((each) => each.name === name);
    return exact < 0 && (name === "samples" || events[0].name === "samples") ? 0 : exact;
  }

  /**
   * @param {number} row
   * @returns {number} How long the sample lasts from its time. One of a blocked thread stands for a run of ticks.
   */
  lengthOf(row) {
    const { samples, threads, grain } = this.recording;
    const ticks = this.#isWall && threads.id[samples.thread[row]] ? samples.count[row] : 0;
    return Math.max(grain, ticks * this.#interval);
  }

  /**
   * @param {number} row
   * @param {TimeRange | null} range
   * @returns {number} The part of its weight that lies in the range. A sample with no time lies in none.
   */
  weightIn(row, range) {
    if (!range) {
      return this.weights[row];
    }
    const time = this.recording.samples.time[row];
    const length = this.lengthOf(row);
    const overlap = Math.min(time + length, range.to) - Math.max(time, range.from);
    const share = length > 0 ? overlap / length : Number(time >= range.from && time < range.to);
    return share > 0 ? share * this.weights[row] : 0;
  }

  /**
   * @param {number} count
   * @param {number} length Of each.
   * @returns {Float64Array<ArrayBuffer>} The weight in each stretch of time from the start.
   */
  histogram(count, length) {
    const bins = new Float64Array(count);
    for (const row of this.rows) {
      const time = this.recording.samples.time[row];
      const last = Math.min(count - 1, Math.floor((time + this.lengthOf(row)) / length));
      for (let bin = Math.floor(time / length); bin <= last; bin++) {
        bins[bin] += this.weightIn(row, { from: bin * length, to: (bin + 1) * length });
      }
    }
    return bins;
  }
}

/** @typedef {{from: number, to: number}} TimeRange */
