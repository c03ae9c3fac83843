// Picks a recording's samples by event, process, thread, state, label and time.
/* global STATES */
/* exported SampleSet */
"use strict";

/** @typedef {{from: number, to: number}} TimeRange */
/** @typedef {Pick<Choices, "event" | "process" | "thread" | "state" | "label" | "otherWeight">} Filters */

const WAITS = ["lock", "nativelock", "trace"];

/** The samples of one event that the menus keep. */
class SampleSet {
  #isWall;
  #isWait;
  #interval;

  /**
   * @param {Recording} recording
   * @param {Filters} filters
   * @param {boolean} byValue Whether to weigh by time or bytes, and not by the number of samples.
   */
  constructor(recording, { event: name, process, thread, state, label }, byValue) {
    const { events, samples, labels, threads } = recording;
    const event = SampleSet.eventOf(recording, name);
    const keepsState = STATES.map((each, code) => !state || !code || (state === "off" ? code > 1 : each === state));
    const keepsProcess = labels.keptByProcess(process);
    const keepsLabels = labels.kept(label).map((isKept, set) => isKept && keepsProcess[set]);
    const keepsThread = threads.pool.map((pool, row) => !thread || (row > 0 && (thread === String(row) || thread === `[${pool}]`)));
    const rows = new Int32Array(samples.end);
    let count = 0;
    for (let row = 1; row < samples.end; row++) {
      if (samples.event[row] === event && keepsThread[samples.thread[row]] && keepsState[samples.state[row]] && keepsLabels[samples.labels[row]]) {
        rows[count++] = row;
      }
    }
    this.recording = recording;
    this.rows = rows.subarray(0, count);
    this.weights = byValue ? samples.value : samples.count;
    /** @type {Unit} */
    this.unit = byValue ? events[event].unit : "samples";
    this.#isWall = events[event].name === "wall";
    this.#isWait = WAITS.includes(events[event].name) && events[event].unit === "ns";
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
    const wait = this.#isWait ? samples.value[row] / Math.max(1, samples.count[row]) / 1e6 : 0;
    return Math.max(grain, ticks * this.#interval, wait);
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
   * Spreads samples over bins of time, in steps that do not depend on how many bins each covers.
   * @param {Iterable<number>} rows
   * @param {TimeRange} range Of all the bins.
   * @param {number} count
   * @param {number} [shortest] The length that a sample has at least.
   * @returns {Float64Array<ArrayBuffer>}
   */
  histogram(rows, { from, to }, count, shortest = 0) {
    const { time } = this.recording.samples;
    const bins = new Float64Array(count + 1);
    const steps = new Float64Array(count + 1);
    const scale = count / (to - from);
    for (const row of rows) {
      const start = (time[row] - from) * scale;
      const end = start + Math.max(shortest, this.lengthOf(row)) * scale;
      if (start >= 0 && start < count && end <= Math.floor(start) + 1) {
        bins[Math.floor(start)] += this.weights[row];
      } else if (end > 0 && start < count) {
        const density = this.weights[row] / (end - start);
        const [left, right] = [Math.max(start, 0), Math.min(end, count)];
        steps[Math.floor(left)] += density;
        steps[Math.floor(right)] -= density;
        bins[Math.floor(left)] -= density * (left % 1);
        bins[Math.floor(right)] += density * (right % 1);
      }
    }
    let density = 0;
    return bins.subarray(0, count).map((weight, bin) => {
      const sum = weight + (density += steps[bin]);
      return sum > 1e-6 ? sum : 0;
    });
  }
}
