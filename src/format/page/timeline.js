// The time strip and the heat map. Dragging over either chooses a range.
/* global byId, formatTime */
/* exported Timeline */
"use strict";

/** In CSS pixels. */
const BAR_WIDTH = 4;
const AXIS_HEIGHT = 14;
const LABEL_DISTANCE = 90;

/** A column of the heat map is a second or more, from top to bottom in this many cells. */
const CELLS_PER_COLUMN = 50;
const SHORTEST_BAR = 20;
const TIME_STEPS = [10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5];

/** @param {number} least */
function roundStep(least) {
  return TIME_STEPS.find((step) => step >= least) ?? Math.ceil(least / 36e5) * 36e5;
}

class Timeline {
  #canvas = /** @type {HTMLCanvasElement} */ (byId("times"));
  #onRange;
  /** @type {{set: SampleSet, range: TimeRange | null, heat: boolean, palette: Palette} | undefined} */
  #state;
  /** Bins run down each column, and the strip has one row. `span` is the time of the whole width. */
  #grid = { set: /** @type {SampleSet | null} */ (null), key: "", rows: 1, length: 1, span: 1, bins: new Float64Array() };
  /** @type {{first: number, last: number} | null} Bins. */
  #drag = null;

  /** @param {(range: TimeRange | null) => void} onRange */
  constructor(onRange) {
    this.#onRange = onRange;
    const canvas = this.#canvas;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#drag = { first: this.#binAt(event), last: this.#binAt(event) };
    });
    canvas.addEventListener("pointermove", (event) => {
      const bin = this.#binAt(event);
      canvas.title = formatTime(bin * this.#grid.length);
      if (this.#drag) {
        this.#drag.last = bin;
        this.#draw();
      }
    });
    canvas.addEventListener("pointerup", () => this.#drop());
    new ResizeObserver(() => this.#draw()).observe(canvas);
  }

  /**
   * @param {SampleSet} set
   * @param {TimeRange | null} range
   * @param {boolean} heat
   * @param {Palette} palette
   */
  show(set, range, heat, palette) {
    this.#state = { set, range, heat, palette };
    this.#canvas.classList.toggle("heat", heat);
    this.#draw();
  }

  /** A click without a drag gives up the range, if there is one. */
  #drop() {
    const isClick = this.#drag?.first === this.#drag?.last;
    const range = this.#draggedRange();
    this.#drag = null;
    if (range) {
      this.#onRange(isClick && this.#state?.range ? null : range);
    }
  }

  /** @returns {TimeRange | null} */
  #draggedRange() {
    const { length } = this.#grid;
    const drag = this.#drag;
    return drag && { from: Math.min(drag.first, drag.last) * length, to: (Math.max(drag.first, drag.last) + 1) * length };
  }

  /** @param {PointerEvent} event */
  #binAt({ clientX, clientY }) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    const { rows, bins } = this.#grid;
    /** @type {(share: number, count: number) => number} */
    const index = (share, count) => Math.min(Math.max(Math.floor(share * count), 0), count - 1);
    return index((clientX - left) / width, bins.length / rows) * rows + index((clientY - top) / (height - AXIS_HEIGHT), rows);
  }

  /**
   * @param {SampleSet} set
   * @param {boolean} heat
   */
  #measure(set, heat) {
    const { duration } = set.recording;
    const least = (duration * BAR_WIDTH) / this.#canvas.clientWidth;
    const column = heat ? roundStep(Math.max(least, 1000)) : Math.ceil(Math.max(least, SHORTEST_BAR) / 10) * 10;
    const rows = heat ? CELLS_PER_COLUMN : 1;
    const key = `${rows} ${column}`;
    if (set !== this.#grid.set || key !== this.#grid.key) {
      const columns = Math.max(1, Math.ceil(duration / column));
      const length = column / rows;
      this.#grid = { set, key, rows, length, span: columns * column, bins: set.histogram(columns * rows, length) };
    }
  }

  #draw() {
    const canvas = this.#canvas;
    if (!this.#state || !canvas.clientWidth) {
      return;
    }
    const { set, heat, palette } = this.#state;
    this.#measure(set, heat);
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const { rows, length, bins } = this.#grid;
    const range = this.#draggedRange() ?? this.#state.range;
    const height = canvas.height - Math.round(AXIS_HEIGHT * devicePixelRatio);
    const width = (canvas.width * rows) / bins.length;
    const gap = width >= 3 * devicePixelRatio ? Math.floor(devicePixelRatio) : 0;
    const peak = bins.reduce((most, weight) => Math.max(most, weight), Number.MIN_VALUE);

    bins.forEach((weight, bin) => {
      const isChosen = range !== null && (bin + 1) * length > range.from && bin * length < range.to;
      const column = Math.floor(bin / rows);
      const x = Math.round(column * width);
      const right = Math.round((column + 1) * width);
      const top = Math.round(((bin % rows) * height) / rows);
      const bottom = Math.round((((bin % rows) + 1) * height) / rows);
      context.fillStyle = palette.accent;
      context.globalAlpha = isChosen ? 0.18 : 0;
      context.fillRect(x, top, right - x, bottom - top);
      context.globalAlpha = weight === 0 ? 0 : isChosen || !range ? (heat ? 1 : 0.8) : 0.25;
      if (heat) {
        context.fillStyle = palette.heatColor(weight / peak);
        context.fillRect(x, top, right - x - gap, bottom - top);
      } else {
        context.fillRect(x, height, right - x - gap, -Math.ceil((height * weight) / peak));
      }
    });
    this.#drawAxis(context, palette);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Palette} palette
   */
  #drawAxis(context, palette) {
    const { clientWidth, clientHeight } = this.#canvas;
    const { span, rows, length } = this.#grid;
    const step = roundStep(Math.max((span * LABEL_DISTANCE) / clientWidth, rows > 1 ? rows * length : 0));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.globalAlpha = 1;
    context.fillStyle = palette.muted;
    context.font = palette.font.replace("12px", "10px");
    for (let time = 0; time < span; time += step) {
      const x = Math.round((time / span) * clientWidth);
      context.fillRect(x, clientHeight - AXIS_HEIGHT, 1, 5);
      context.fillText(formatTime(time), x + 3, clientHeight - 2);
    }
  }
}
