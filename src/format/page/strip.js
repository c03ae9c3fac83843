// The strip of activity and the heat map. Dragging over either chooses a range.
/* global AXIS_HEIGHT, byId, describeMoment, drawAxis, element, formatValue, hideTooltip, matchedRows */
/* global paintingOf, roundStep, showTooltip, swatch, watchDrag */
/* exported Strip */
"use strict";

/** In CSS pixels. */
const BAR_WIDTH = 4;
/** A column of the heat map is a second or more, from top to bottom in this many cells. */
const CELLS_PER_COLUMN = 50;
const SHORTEST_BAR = 20;

class Strip {
  #canvas = byId("times");
  /** @type {PanelState | undefined} */
  #state;
  /** Bins run down each column, and the strip has one row. `matched` has what the search has found. */
  #grid = { inputs: /** @type {unknown[]} */ ([]), rows: 1, length: 1, bins: new Float64Array(), matched: new Float64Array() };
  /** @type {TimeRange | null} */
  #dragged = null;

  /** @param {Choose} choose */
  constructor(choose) {
    /** @type {DragHandlers["rangeOf"]} */
    const rangeOf = (...ends) => {
      const bins = ends.map((end) => this.#binAt(end));
      return { from: Math.min(...bins) * this.#grid.length, to: (Math.max(...bins) + 1) * this.#grid.length };
    };
    /** @param {TimeRange | null} range */
    const onMove = (range) => {
      this.#dragged = range;
      this.#draw();
    };
    watchDrag(this.#canvas, { rangeOf, onMove, onDrop: choose, onClick: (event) => choose(this.#state?.derived.range ? { from: 0, to: 0 } : rangeOf(event, event)) });
    this.#canvas.addEventListener("pointermove", (event) => this.#describe(event));
    this.#canvas.addEventListener("pointerleave", hideTooltip);
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /** @param {PanelState} state */
  show(state) {
    this.#state = state;
    this.#canvas.classList.toggle("heat", state.choices.panel === "heat");
    this.#draw();
  }

  /** @param {PointerEvent} event */
  #describe(event) {
    if (this.#state) {
      const { set } = this.#state.derived;
      const bin = this.#binAt(event);
      showTooltip(event, describeMoment(set.recording, bin * this.#grid.length), [[`In ${formatValue(this.#grid.length * 1e6, "ns").replace(".00", "")}`, formatValue(this.#grid.bins[bin], set.unit)]]);
    }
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
   * @param {Derived} derived
   * @param {boolean} heat
   */
  #measure({ set, matches, profile }, heat) {
    const { duration } = set.recording;
    const least = (duration * BAR_WIDTH) / this.#canvas.clientWidth;
    const column = heat ? roundStep(Math.max(least, 1000)) : Math.ceil(Math.max(least, SHORTEST_BAR) / 10) * 10;
    const rows = heat ? CELLS_PER_COLUMN : 1;
    const inputs = [set, matches?.byNameId, rows, column];
    if (inputs.some((input, i) => input !== this.#grid.inputs[i])) {
      const columns = Math.max(1, Math.ceil(duration / column));
      /** @param {Iterable<number>} samples */
      const histogram = (samples) => set.histogram(samples, { from: 0, to: columns * column }, columns * rows);
      const matched = histogram(matches ? matchedRows(set, profile.table.ids[0].frames, matches.byNameId) : []);
      this.#grid = { inputs, rows, length: column / rows, bins: histogram(set.rows), matched };
    }
  }

  #draw() {
    if (!this.#state || !this.#canvas.clientWidth) {
      return;
    }
    const { derived, palette, choices } = this.#state;
    const heat = choices.panel === "heat";
    this.#measure(derived, heat);
    const painting = paintingOf(this.#canvas, palette);
    const { context } = painting;
    const { rows, length, bins, matched } = this.#grid;
    const range = this.#dragged ?? derived.range;
    const height = painting.height - AXIS_HEIGHT;
    const width = (painting.width * rows) / bins.length;
    const peak = bins.reduce((most, weight) => Math.max(most, weight), Number.MIN_VALUE);

    bins.forEach((weight, bin) => {
      const isChosen = range !== null && (bin + 1) * length > range.from && bin * length < range.to;
      const column = Math.floor(bin / rows);
      const [x, right] = [column, column + 1].map((edge) => Math.round(edge * width));
      const [top, bottom] = [bin % rows, (bin % rows) + 1].map((edge) => Math.round((edge * height) / rows));
      /** @type {(color: string, alpha: number, share: number, gap: number) => void} */
      const fill = (color, alpha, share, gap) => {
        context.fillStyle = color;
        context.globalAlpha = alpha;
        context.fillRect(x, bottom, right - x - gap, -Math.ceil((bottom - top) * share));
      };
      const [alpha, gap] = [isChosen || !range ? 1 : 0.3, Number(width >= 3)];
      fill(palette.accent, 0.18, Number(isChosen), 0);
      fill(heat ? palette.heatColor(weight / peak) : palette.accent, heat ? alpha : 0.7 * alpha, heat ? Number(weight > 0) : weight / peak, gap);
      fill(palette.match, heat ? (alpha * matched[bin]) / (weight || 1) : alpha, heat ? 1 : matched[bin] / peak, gap);
    });
    context.globalAlpha = 1;
    drawAxis(painting, derived.set.recording, { from: 0, to: bins.length * length }, height, heat ? rows * length : 0);
    const shades = heat ? [0.1, 0.5, 1].map((share) => swatch(palette.heatColor(share))) : [];
    byId("scale").replaceChildren(element("span", ...shades, `Up to ${formatValue(peak, derived.set.unit)} in ${formatValue(length * 1e6, "ns").replace(".00", "")}`));
  }
}
