// Memory by kind over time. Dragging chooses a range, and a kind's row searches for its stacks.
/* global AXIS_HEIGHT, byId, describeMoment, drawAxis, drawRange, element, formatValue, hideTooltip, onActivate, paintingOf */
/* global rowTable, showTooltip, swatch, watchDrag */
/* exported MemoryPanel */
"use strict";

const RSS_PREFIX = "rss ";

/**
 * @param {Series} series
 * @param {number} time
 */
function valueAt({ times, values }, time) {
  const after = times.findIndex((each) => each >= time);
  if (after <= 0) {
    return values.at(after) ?? 0;
  }
  return values[after - 1] + ((values[after] - values[after - 1]) * (time - times[after - 1])) / (times[after] - times[after - 1]);
}

class MemoryPanel {
  #canvas = byId("sizes");
  #choose;
  /** @type {PanelState | undefined} */
  #state;
  /** @type {Series[]} */
  #kinds = [];
  /** @type {TimeRange | null} */
  #dragged = null;

  /** @param {Choose} choose */
  constructor(choose) {
    this.#choose = choose;
    watchDrag(this.#canvas, {
      rangeOf: (...ends) => ({ from: Math.min(...ends.map((end) => this.#timeAt(end))), to: Math.max(...ends.map((end) => this.#timeAt(end))) }),
      onMove: (range) => {
        this.#dragged = range;
        this.#draw();
      },
      onDrop: choose,
      onClick: () => choose({ from: 0, to: 0 }),
    });
    this.#canvas.addEventListener("pointermove", (event) => {
      const time = this.#timeAt(event);
      const rows = this.#kinds.map((kind) => [this.#labelOf(kind), formatValue(valueAt(kind, time), "bytes")]);
      showTooltip(event, this.#state ? describeMoment(this.#state.model.recordings[0], time) : "", rows.reverse());
    });
    this.#canvas.addEventListener("pointerleave", hideTooltip);
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /**
   * Processes share pages, so only one is shown. The kinds of an rss profile add up; other sizes lie within each other.
   * @param {Recording} recording
   * @param {string} chosen A process or a program, or "" for the largest.
   * @returns {Series[]} From the bottom up, or from the back to the front.
   */
  static kindsOf({ series }, chosen) {
    const all = series.filter(({ unit, name, values, process }) => unit === "bytes" && name !== "memory limit" && values.some(Boolean) && (!chosen || `${process} `.startsWith(`${chosen} `)));
    const largest = all.reduce((most, each) => (Number(each.values.at(-1)) > Number(most.values.at(-1)) ? each : most), all[0]);
    const own = all.filter(({ process }) => process === largest.process);
    const kinds = own.filter(({ name }) => name.startsWith(RSS_PREFIX));
    /** @param {Series} each */
    const growth = ({ values }) => Number(values.at(-1)) - values[0];
    return kinds.length ? kinds.sort((a, b) => growth(a) - growth(b)) : own.sort((a, b) => Number(b.values.at(-1)) - Number(a.values.at(-1)));
  }

  /** @param {PanelState} state */
  show(state) {
    this.#state = state;
    const { model, choices, derived, palette } = state;
    const [recording] = model.recordings;
    this.#kinds = model.keep("memory kinds", [choices.process], () => MemoryPanel.kindsOf(recording, choices.process));
    const { from, to } = derived.range ?? { from: 0, to: recording.duration };
    model.keep("memory table", [this.#kinds, from, to, palette], () => byId("memory-kinds").replaceChildren(rowTable(["Start", "End", "Change", ""], this.#kinds.map((kind) => this.#rowOf(kind, from, to)).reverse())));
    const process = this.#kinds[0]?.process;
    const limit = recording.series.find((each) => each.name === "memory limit" && each.process === process)?.values.at(-1);
    byId("scale").replaceChildren([process, limit && `The cgroup's limit is ${formatValue(limit, "bytes")}`].filter(Boolean).join(" \u00b7 "));
    this.#draw();
  }

  /** @param {Series} kind */
  #colorOf(kind) {
    const colors = this.#state?.palette.series ?? [];
    return colors[(this.#kinds.length - 1 - this.#kinds.indexOf(kind)) % colors.length];
  }

  /** @param {Series} kind */
  #labelOf(kind) {
    return element("span", swatch(this.#colorOf(kind)), kind.name.replace(RSS_PREFIX, ""));
  }

  /**
   * @param {Series} kind
   * @param {number} from
   * @param {number} to
   */
  #rowOf(kind, from, to) {
    const [first, last] = [valueAt(kind, from), valueAt(kind, to)];
    const texts = [formatValue(first, "bytes"), formatValue(last, "bytes"), `${last < first ? "\u2212" : "+"}${formatValue(Math.abs(last - first), "bytes")}`];
    const row = element("tr", ...texts.map((text) => element("td", text)), element("td", this.#labelOf(kind)));
    const search = `^\\[${kind.name.slice(RSS_PREFIX.length)}\\]$`;
    return kind.name.startsWith(RSS_PREFIX) ? onActivate(row, () => this.#choose({ event: "rss", search })) : row;
  }

  /** @param {Pointer} pointer */
  #timeAt({ clientX }) {
    const { left, width } = this.#canvas.getBoundingClientRect();
    return Math.round(Math.min(Math.max((clientX - left) / width, 0), 1) * (this.#state?.model.recordings[0].duration ?? 0));
  }

  #draw() {
    if (!this.#state || !this.#canvas.clientWidth) {
      return;
    }
    const painting = paintingOf(this.#canvas, this.#state.palette);
    const { context, width, palette } = painting;
    const [recording] = this.#state.model.recordings;
    const sight = { from: 0, to: recording.duration || 1 };
    const bottom = painting.height - AXIS_HEIGHT;
    const isStacked = this.#kinds.some(({ name }) => name.startsWith(RSS_PREFIX));
    const xs = Array.from({ length: Math.ceil(width / 2) + 1 }, (_, i) => 2 * i);
    let below = xs.map(() => 0);
    const layers = this.#kinds.map((kind) => ({ kind, tops: (below = xs.map((x, i) => (isStacked ? below[i] : 0) + valueAt(kind, (x / width) * sight.to))) }));
    const peak = Math.max(1, ...layers.map(({ tops }) => Math.max(...tops)));
    for (const { kind, tops } of isStacked ? layers.reverse() : layers) {
      context.beginPath();
      context.moveTo(0, bottom);
      xs.forEach((x, i) => context.lineTo(x, bottom - ((bottom - AXIS_HEIGHT) * tops[i]) / peak));
      context.lineTo(width, bottom);
      context.fillStyle = this.#colorOf(kind);
      context.fill();
    }
    context.fillStyle = palette.border;
    context.fillRect(0, AXIS_HEIGHT - 1, width, 1);
    drawRange(painting, sight, this.#dragged ?? this.#state.derived.range, 0, bottom);
    drawAxis(painting, recording, sight, bottom);
    context.fillText(formatValue(peak, "bytes"), 0, AXIS_HEIGHT - 5);
  }
}
