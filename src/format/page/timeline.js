// The tracks on one axis. Only the rows in sight have a name in the document, and are painted.
/* global AXIS_HEIGHT, STATES, TRACK_HEIGHT, TrackPainter, Tracks, byId, describeMoment, drawAxis, drawRange, element */
/* global hideTooltip, paintingOf, showTooltip, swatch, watchDrag */
/* exported Timeline */
"use strict";

/** In milliseconds. */
const SHORTEST_VISIBLE_TIME = 10;
/** In CSS pixels. */
const WIDEST_NAMES = 230;

/** @typedef {PanelState & {tracks: Tracks, rows: ReturnType<Tracks["visible"]>, sight: TimeRange}} TimelineState */

class Timeline {
  #scroller = byId("track-scroller");
  #canvas = byId("tracks");
  #choose;
  /** @type {TimelineState | undefined} */
  #state;
  /** @type {TimeRange | null} */
  #dragged = null;

  /** @param {Choose} choose */
  constructor(choose) {
    this.#choose = choose;
    const scroller = this.#scroller;
    watchDrag(scroller, {
      accepts: (event) => this.#isOverTracks(event),
      rangeOf: (...ends) => ({ from: Math.min(...ends.map((end) => this.#timeAt(end))), to: Math.max(...ends.map((end) => this.#timeAt(end))) }),
      onMove: (range) => {
        this.#dragged = range;
        this.#paint();
      },
      onDrop: ({ from, to }) => choose({ from: Math.floor(from), to: Math.ceil(to) }),
      onClick: (event) => this.#pick(event),
    });
    scroller.addEventListener("pointermove", (event) => this.#describe(event));
    scroller.addEventListener("pointerleave", hideTooltip);
    scroller.addEventListener("scroll", () => this.#layOut());
    scroller.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    scroller.addEventListener("keydown", (event) => this.#onKey(event));
    byId("zoom-in").addEventListener("click", () => this.#zoomIn());
    byId("zoom-out").addEventListener("click", () => this.#zoom(2));
    new ResizeObserver(() => this.#layOut()).observe(scroller);
  }

  /** @param {PanelState} state */
  show(state) {
    const { model, choices, palette } = state;
    const [recording] = model.recordings;
    const tracks = model.keep("tracks", [choices.event, choices.process], () => new Tracks(recording, choices));
    const rows = model.keep("track rows", [tracks, choices.openTracks], () => tracks.visible(choices.openTracks));
    const sight = choices.right > choices.left ? { from: choices.left, to: choices.right } : { from: 0, to: recording.duration || 1 };
    this.#state = { ...state, tracks, rows, sight };
    byId("timeline").style.setProperty("--wanted-height", `${AXIS_HEIGHT + rows.length * TRACK_HEIGHT}px`);
    byId("track-names").style.height = `${rows.length * TRACK_HEIGHT}px`;
    byId("scale").replaceChildren(...tracks.states.map((name) => element("span", swatch(palette.states[STATES.indexOf(name)]), name)));
    this.#layOut();
  }

  /** @param {Pointer} pointer */
  #isOverTracks({ clientX }) {
    const { left, right } = this.#canvas.getBoundingClientRect();
    return clientX >= left && clientX < right;
  }

  /** @param {Pointer} pointer */
  #timeAt({ clientX }) {
    const { left, width } = this.#canvas.getBoundingClientRect();
    const { from, to } = this.#state?.sight ?? { from: 0, to: 0 };
    return from + Math.min(Math.max((clientX - left) / width, 0), 1) * (to - from);
  }

  /** @param {Pointer} pointer */
  #trackAt({ clientY }) {
    return this.#state?.rows[Math.floor((clientY - byId("track-names").getBoundingClientRect().top) / TRACK_HEIGHT)]?.track;
  }

  #painter() {
    const { model, tracks, sight } = /** @type {TimelineState} */ (this.#state);
    const width = this.#canvas.clientWidth;
    return model.keep("painter", [tracks, sight.from, sight.to, width], () => new TrackPainter(tracks, sight, width));
  }

  /**
   * A pause or a call becomes the range. Elsewhere a click chooses the track's threads, or clears the choice.
   * @param {PointerEvent} event
   */
  #pick(event) {
    const track = this.#trackAt(event);
    const interval = track && this.#painter().intervalAt(track, this.#timeAt(event));
    const isCall = interval && ["trace", "span"].includes(interval.kind);
    if (interval) {
      this.#choose({ from: interval.from, to: interval.to, thread: isCall && interval.thread ? String(interval.thread) : "" });
    } else {
      this.#choose(track?.thread && track.thread !== this.#state?.choices.thread ? { thread: track.thread } : { thread: "", from: 0, to: 0 });
    }
  }

  /** @param {PointerEvent} event */
  #describe(event) {
    const track = this.#isOverTracks(event) && this.#trackAt(event);
    if (track && this.#state) {
      const time = this.#timeAt(event);
      const moment = [describeMoment(this.#state.model.recordings[0], time)];
      showTooltip(event, track.name, [moment, ...this.#painter().describe(track, time, this.#state.palette)]);
    } else {
      hideTooltip();
    }
  }

  /**
   * @param {number} from
   * @param {number} length
   * @param {boolean} replacesHistory
   */
  #showRange(from, length, replacesHistory) {
    const duration = this.#state?.model.recordings[0].duration ?? 0;
    const size = Math.max(length, SHORTEST_VISIBLE_TIME);
    const left = Math.min(Math.max(from, 0), duration - size);
    this.#choose(size >= duration ? { left: 0, right: 0 } : { left, right: left + size }, replacesHistory);
  }

  /**
   * @param {number} factor By which the visible range gets longer.
   * @param {number} [anchor] The time that stays in its place.
   */
  #zoom(factor, anchor) {
    const { from, to } = this.#state?.sight ?? { from: 0, to: 0 };
    const fixed = anchor ?? (from + to) / 2;
    this.#showRange(fixed - (fixed - from) * factor, (to - from) * factor, anchor !== undefined);
  }

  #zoomIn() {
    const { derived, sight } = /** @type {TimelineState} */ (this.#state);
    const length = derived.range ? derived.range.to - derived.range.from : Infinity;
    if (derived.range && 1.5 * length < sight.to - sight.from) {
      this.#showRange(derived.range.from - length / 10, 1.2 * length, false);
    } else {
      this.#zoom(1 / 2);
    }
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    const { from, to } = this.#state?.sight ?? { from: 0, to: 0 };
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) ? event.deltaX : 0;
    if (event.ctrlKey || event.metaKey) {
      event.preventDefault();
      this.#zoom(Math.exp(event.deltaY / 300), this.#timeAt(event));
    } else if (sideways) {
      event.preventDefault();
      this.#showRange(from + (sideways * (to - from)) / this.#canvas.clientWidth, to - from, true);
    }
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const line = /** @type {HTMLElement} */ (event.target).closest("[data-row]");
    const row = Number(/** @type {HTMLElement | null} */ (line)?.dataset.row) + ({ ArrowDown: 1, ArrowUp: -1 }[event.key] ?? 0);
    if (line && event.key.startsWith("Arrow")) {
      event.preventDefault();
      event.stopPropagation();
      /** @type {HTMLElement | null} */ (line.querySelector(`.opener[aria-expanded="${{ ArrowLeft: true, ArrowRight: false }[event.key]}"]`))?.click();
      /** @type {HTMLElement | null} */ (this.#scroller.querySelector(`[data-row="${row}"] .label`))?.focus();
    }
  }

  /**
   * @param {ReturnType<Tracks["visible"]>[number]} row
   * @param {number} index
   * @param {Choices} choices
   */
  #nameOf({ track, isMember, isOpen }, index, { thread, openTracks }) {
    const toggle = () => this.#choose({ openTracks: isOpen ? `\n${openTracks}`.replace(`\n${track.name}\n`, "\n").slice(1) : `${openTracks}${track.name}\n` });
    const label = Object.assign(element("button.label", Object.assign(element("bdi", track.name), { dir: "ltr" })), { title: track.name });
    const opener = Object.assign(element("button.opener", isOpen ? "\u25be" : "\u25b8"), { tabIndex: -1, ariaLabel: `Open or close ${track.name}` });
    opener.setAttribute("aria-expanded", String(isOpen));
    opener.addEventListener("click", toggle);
    label.setAttribute("aria-pressed", String(Boolean(thread) && thread === track.thread));
    label.addEventListener("click", () => (track.thread ? this.#choose({ thread: thread === track.thread ? "" : track.thread }) : track.members && toggle()));
    const line = element(`div${isMember ? ".member" : ""}${track.rows ? "" : ".fixed"}`, ...(track.members ? [opener] : []), label);
    line.dataset.row = String(index);
    line.style.top = `${index * TRACK_HEIGHT}px`;
    return line;
  }

  /** @returns {number[]} The rows in sight, and one more on each side for the keyboard to reach. */
  #rowsInSight() {
    const { scrollTop, clientHeight } = this.#scroller;
    const first = Math.max(0, Math.floor(scrollTop / TRACK_HEIGHT) - 1);
    const end = Math.min(this.#state?.rows.length ?? 0, Math.ceil((scrollTop + clientHeight) / TRACK_HEIGHT) + 1);
    return Array.from({ length: end - first }, (_, i) => first + i);
  }

  #layOut() {
    const state = this.#state;
    const { clientWidth } = this.#scroller;
    if (!state || !clientWidth) {
      return;
    }
    const nameWidth = Math.min(WIDEST_NAMES, Math.round(clientWidth / 4));
    byId("timeline").style.setProperty("--name-width", `${nameWidth}px`);
    this.#canvas.style.width = `${clientWidth - nameWidth}px`;
    const focused = /** @type {HTMLElement | null | undefined} */ (document.activeElement?.closest("#track-names [data-row]"))?.dataset.row;
    const lines = this.#rowsInSight().map((index) => this.#nameOf(state.rows[index], index, state.choices));
    byId("track-names").replaceChildren(...lines);
    /** @type {HTMLElement | undefined} */ (lines.find((line) => line.dataset.row === focused)?.lastChild)?.focus({ preventScroll: true });
    this.#paint();
  }

  #paint() {
    const { palette, rows, sight, derived, model } = /** @type {TimelineState} */ (this.#state);
    const painting = paintingOf(this.#canvas, palette);
    const painter = this.#painter();
    this.#rowsInSight().forEach((index) => painter.paint(painting, rows[index].track, AXIS_HEIGHT + index * TRACK_HEIGHT - Math.round(this.#scroller.scrollTop)));
    drawRange(painting, sight, this.#dragged ?? derived.range, AXIS_HEIGHT, painting.height);
    painting.context.clearRect(0, 0, painting.width, AXIS_HEIGHT);
    drawAxis(painting, model.recordings[0], sight, 0);
  }
}
