// Paints one track of the timeline, and says what it has at a point.
/* global STATES, element, formatPercent, formatValue, swatch */
/* exported TRACK_HEIGHT, TrackPainter */
"use strict";

/** In CSS pixels. */
const TRACK_HEIGHT = 20;
const TRACK_GAP = 3;
const COLUMN_WIDTH = 2;
const CALL_BAR = 3;

/** From the bottom up, so that work lies on the baseline. */
const STACKING = ["", "running", "monitor", "pause", "io", "other", "wait", "sleep", "park"].map((state) => STATES.indexOf(state));

/**
 * @param {Series} series
 * @param {number} value
 */
function formatPoint({ unit }, value) {
  if (unit === "ns" || unit === "bytes") {
    return formatValue(value, unit);
  }
  return unit === "ppm" ? `${formatPercent(value, 1e6)} of the machine` : unit === "millicores" ? `${value / 1000} cores` : `${value} ${unit}`;
}

/** For one width and one stretch of time. It adds up a track's samples only when that comes into sight. */
class TrackPainter {
  #tracks;
  #sight;
  #width;
  /** @type {Map<Track, {byState: (Float64Array | null)[], full: number}>} */
  #columns = new Map();

  /**
   * @param {Tracks} tracks
   * @param {TimeRange} sight
   * @param {number} width
   */
  constructor(tracks, sight, width) {
    this.#tracks = tracks;
    this.#sight = sight;
    this.#width = width;
  }

  /**
   * @param {Painting} painting
   * @param {Track} track
   * @param {number} top
   */
  paint({ context, palette }, track, top) {
    const [bottom, height] = [top + TRACK_HEIGHT - 1, TRACK_HEIGHT - TRACK_GAP];
    context.fillStyle = palette.border;
    context.fillRect(0, bottom, this.#width, 0.5);
    if (track.rows) {
      const colors = this.#tracks.hasStates || this.#tracks.event.name === "cpu" ? palette.states : [palette.accent];
      this.#paintStates(context, track, colors, bottom, height);
    }
    if (track.series) {
      const { times, values } = track.series;
      const peak = values.reduce((most, value) => Math.max(most, value), Number.MIN_VALUE);
      context.fillStyle = track.series.name === "throttled" ? palette.states[STATES.indexOf("monitor")] : palette.accent;
      context.globalAlpha = 0.55;
      this.#paintSpans(context, times.length, (i) => [times[i - 1] ?? 0, times[i], (height * values[i]) / peak], bottom);
      context.globalAlpha = 1;
    }
    const { intervals } = track;
    if (intervals?.length) {
      context.fillStyle = ["gc", "safepoint"].includes(intervals[0].kind) ? palette.states[STATES.indexOf("pause")] : palette.call;
      const [size, edge] = track.rows ? [CALL_BAR, bottom - height + CALL_BAR] : [height - TRACK_GAP, bottom - TRACK_GAP / 2];
      this.#paintSpans(context, intervals.length, (i) => [intervals[i].from, intervals[i].to, size], edge);
    }
  }

  /**
   * @param {Track} track
   * @param {number} time
   * @returns {Interval | undefined} The longest of those that lie within reach of the pointer.
   */
  intervalAt({ intervals }, time) {
    const reach = (COLUMN_WIDTH * (this.#sight.to - this.#sight.from)) / this.#width;
    return intervals?.filter(({ from, to }) => from - reach <= time && time <= to + reach).sort((a, b) => b.to - b.from - (a.to - a.from))[0];
  }

  /**
   * @param {Track} track
   * @param {number} time
   * @param {Palette} palette
   * @returns {TooltipRows}
   */
  describe(track, time, palette) {
    const { series } = track;
    const interval = this.intervalAt(track, time);
    const point = series?.times.findIndex((end) => end >= time) ?? -1;
    const weights = track.rows ? this.#columnsOf(track).byState.map((bins) => bins?.[Math.floor(this.#xOf(time) / COLUMN_WIDTH)] ?? 0) : [];
    const sum = weights.reduce((all, weight) => all + weight, 0);
    return [
      ...(interval ? [[interval.name || interval.kind, formatValue((interval.to - interval.from) * 1e6, "ns")]] : []),
      ...(series && point >= 0 ? [[series.name, formatPoint(series, series.values[point])]] : []),
      ...STACKING.filter((state) => weights[state] > 0).map((state) =>
        state ? [element("span", swatch(palette.states[state]), STATES[state]), formatPercent(weights[state], sum)] : [this.#tracks.event.name, formatValue(sum, this.#tracks.set.unit)],
      ),
    ];
  }

  /** @param {number} time */
  #xOf(time) {
    return ((time - this.#sight.from) / (this.#sight.to - this.#sight.from)) * this.#width;
  }

  /**
   * @param {Track} track
   * @returns `full` is the weight that fills a column: all the track's threads for the wall clock, and else its peak.
   */
  #columnsOf(track) {
    let columns = this.#columns.get(track);
    if (!columns) {
      const { set, event, hasStates } = this.#tracks;
      const count = Math.ceil(this.#width / COLUMN_WIDTH);
      const { from, to } = this.#sight;
      const length = ((to - from) * COLUMN_WIDTH) / this.#width;
      const isClock = hasStates || event.name === "cpu";
      const byState = (track.rows ?? []).map((rows) => (rows.length ? set.histogram(rows, { from, to: from + count * length }, count, isClock ? event.interval / 1e6 : 0) : null));
      const least = event.unit === "ns" ? length * 1e6 * (hasStates ? (track.threads ?? 1) : 1) : Number.MIN_VALUE;
      this.#columns.set(track, (columns = { byState, full: byState[0]?.reduce((most, weight) => Math.max(most, weight), least) ?? least }));
    }
    return columns;
  }

  /**
   * Neighbours of one height are one rectangle. Any work is at least a pixel high.
   * @param {CanvasRenderingContext2D} context
   * @param {Track} track
   * @param {string[]} colors
   * @param {number} bottom
   * @param {number} height
   */
  #paintStates(context, track, colors, bottom, height) {
    const { byState, full } = this.#columnsOf(track);
    const count = Math.ceil(this.#width / COLUMN_WIDTH);
    // The wall clock's ticks are uneven, and a thread that was seen at all was there.
    const least = this.#tracks.hasStates ? full / 2 : full;
    const scales = new Float64Array(count).map((_, column) => height / Math.max(least, byState.reduce((sum, bins) => sum + (bins?.[column] ?? 0), 0)));
    const filled = new Uint8Array(count);
    for (const state of STACKING) {
      const bins = byState[state];
      context.fillStyle = colors[state];
      for (let column = 0, first = 0, base = 0, size = 0; bins && column <= count; column++) {
        const wanted = bins[column] > 0 ? Math.min(Math.max(1, Math.round(bins[column] * scales[column])), height - filled[column]) : 0;
        if (wanted !== size || filled[column] !== base) {
          if (size > 0) {
            context.fillRect(first * COLUMN_WIDTH, bottom - base - size, (column - first) * COLUMN_WIDTH, size);
          }
          [first, base, size] = [column, filled[column], wanted];
        }
        filled[column] += wanted;
      }
    }
  }

  /**
   * Each pixel gets the tallest of the spans on it.
   * @param {CanvasRenderingContext2D} context
   * @param {number} count
   * @param {(index: number) => number[]} spanOf Its start, its end and its height.
   * @param {number} bottom
   */
  #paintSpans(context, count, spanOf, bottom) {
    const heights = new Float64Array(Math.ceil(this.#width) + 1);
    for (let i = 0; i < count; i++) {
      const [from, to, height] = spanOf(i);
      const end = Math.min(this.#width, Math.max(Math.floor(this.#xOf(from)) + 1, this.#xOf(to)));
      for (let x = Math.max(0, Math.floor(this.#xOf(from))); x < end; x++) {
        heights[x] = Math.max(heights[x], height);
      }
    }
    for (let x = 1, first = 0; x < heights.length; x++) {
      if (heights[x] !== heights[first]) {
        context.fillRect(first, bottom - heights[first], x - first, heights[first]);
        first = x;
      }
    }
  }
}
