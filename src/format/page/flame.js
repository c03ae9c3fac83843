// The window onto a tree: lays out the rows in sight, scrolls, and finds the frame under the pointer.
/* global drawBoxes */
/* exported FlameView */
"use strict";

/** In CSS pixels. */
const ROW_HEIGHT = 18;
/** In device pixels. */
const TALLEST_PICTURE = 16_000;

/**
 * @typedef {object} ViewState
 * @property {Profile} profile
 * @property {number} minTotal Frames worth less stay hidden at any zoom.
 * @property {Tree} tree
 * @property {Frame | null} zoom The frame of `tree` that fills the width.
 * @property {boolean} topDown
 * @property {Matches | null} matches
 * @property {Palette} palette
 */

/** @typedef {{clientX: number, clientY: number}} Pointer */

/**
 * @typedef {object} ViewOptions
 * @property {HTMLCanvasElement} canvas
 * @property {HTMLElement} scroller Lies over the canvas and receives the input.
 * @property {HTMLElement} outline Marks the frame under the pointer, so that the canvas need not be painted again.
 * @property {HTMLElement} spacer Gives the scroller the height of the whole graph.
 * @property {(hover: {frame: Frame, pointer: Pointer} | null) => void} onHover
 * @property {(frame: Frame) => void} onSelect
 */

class FlameView {
  #options;
  #context;
  #state;
  /** @type {Box[]} */
  #boxes = [];
  /** @type {Box | undefined} */
  #hovered;
  /** @type {Pointer | null} */
  #pointer = null;
  #shownSize = "";

  /**
   * @param {ViewOptions} options
   * @param {ViewState} state Nothing is drawn before `show`.
   */
  constructor(options, state) {
    this.#options = options;
    this.#context = /** @type {CanvasRenderingContext2D} */ (options.canvas.getContext("2d"));
    this.#state = state;
    this.#watchInput();
    this.#watchScreen();
  }

  /**
   * Another tree opens at its root, or at its zoomed frame. Otherwise the same rows stay in sight.
   * @param {ViewState} state
   */
  show(state) {
    const { scroller } = this.#options;
    let offset = state.tree === this.#state.tree ? this.#offsetFromRoot() : 0;
    if (state.zoom && (state.zoom !== this.#state.zoom || !this.#boxes.length)) {
      const row = this.#rowHeight() / devicePixelRatio;
      const edge = state.zoom.depth * row;
      const isInSight = edge + row > offset && edge < offset + scroller.clientHeight * (state.tree === this.#state.tree ? 1 : 0.5);
      offset = isInSight ? offset : Math.max(0, edge - 3 * row);
    }
    this.#state = state;
    scroller.classList.toggle("top-down", state.topDown);
    this.#resize();
    this.#shownSize = `${scroller.offsetWidth} ${scroller.offsetHeight}`;
    scroller.scrollTop = state.topDown ? offset : -offset;
    this.#layOut();
  }

  /** @returns {Frame | undefined} */
  hoveredFrame() {
    return this.#hovered?.frame;
  }

  /** @returns {HTMLCanvasElement} The graph as it is zoomed, with the rows that are scrolled out of sight, up to what a canvas can hold. */
  picture() {
    const rows = Math.min(this.#state.tree.maxDepth(this.#region()) + 1, Math.floor(TALLEST_PICTURE / this.#rowHeight()));
    const canvas = Object.assign(document.createElement("canvas"), { width: this.#options.canvas.width, height: rows * this.#rowHeight() });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    drawBoxes(context, { ...this.#state, boxes: this.#boxesOn(canvas, 0), pixelRatio: devicePixelRatio });
    context.globalCompositeOperation = "destination-over";
    context.fillStyle = this.#state.palette.background;
    context.fillRect(0, 0, canvas.width, canvas.height);
    return canvas;
  }

  #watchInput() {
    const { scroller, onSelect } = this.#options;
    /** @param {Pointer | null} pointer */
    const track = (pointer) => {
      this.#pointer = pointer;
      this.#updateHover();
    };
    scroller.addEventListener("pointermove", track);
    scroller.addEventListener("pointerleave", () => track(null));
    scroller.addEventListener("scroll", () => this.#layOut());

    // A click rounds its position, which can miss a thin frame. The press before it does not.
    /** @type {Frame | undefined} */
    let pressed;
    scroller.addEventListener("pointerdown", (event) => {
      pressed = this.#boxAt(event)?.frame;
    });
    scroller.addEventListener("click", () => pressed && onSelect(pressed));
  }

  #watchScreen() {
    const { scroller } = this.#options;
    const hasResized = () => scroller.offsetWidth && `${scroller.offsetWidth} ${scroller.offsetHeight}` !== this.#shownSize;
    new ResizeObserver(() => hasResized() && this.show(this.#state)).observe(scroller, { box: "border-box" });
    this.#watchPixelRatio();
  }

  /** Moving the window to another screen can change the ratio without resizing anything. */
  #watchPixelRatio() {
    const onChange = () => {
      this.show(this.#state);
      this.#watchPixelRatio();
    };
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", onChange, { once: true });
  }

  /** @returns {number} How far the view is scrolled, in CSS pixels. */
  #offsetFromRoot() {
    const { scrollTop } = this.#options.scroller;
    return Math.max(0, this.#state.topDown ? scrollTop : -scrollTop);
  }

  /** @returns {number} In device pixels. */
  #rowHeight() {
    return Math.round(ROW_HEIGHT * devicePixelRatio);
  }

  /** @returns {Region} The zoomed span, without frames narrower than a device pixel. */
  #region() {
    const { scroller } = this.#options;
    const { profile, minTotal } = this.#state;
    const span = this.#state.zoom ?? { start: 0, total: profile.grandTotal };
    // The width with any scroll bar, because whether there is one depends on the result.
    const pixels = Math.max(1, scroller.offsetWidth * devicePixelRatio);
    return { span, minTotal: Math.max(minTotal, span.total / pixels) };
  }

  #resize() {
    const { canvas, scroller, spacer } = this.#options;
    const rows = this.#state.tree.maxDepth(this.#region()) + 1;
    spacer.style.height = `${(rows * this.#rowHeight()) / devicePixelRatio}px`;
    const [width, height] = [scroller.clientWidth, scroller.clientHeight].map((length) => Math.round(length * devicePixelRatio));
    if (width !== canvas.width || height !== canvas.height) {
      Object.assign(canvas, { width, height });
    }
    canvas.style.width = `${canvas.width / devicePixelRatio}px`;
    canvas.style.height = `${canvas.height / devicePixelRatio}px`;
  }

  #layOut() {
    this.#boxes = this.#boxesOn(this.#options.canvas, Math.round(this.#offsetFromRoot() * devicePixelRatio));
    this.#updateHover();
    this.#draw();
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} offset How far the root is scrolled out of it.
   * @returns {Box[]}
   */
  #boxesOn(canvas, offset) {
    const { tree, zoom, topDown } = this.#state;
    const region = this.#region();
    const { span } = region;
    const height = this.#rowHeight();
    const firstDepth = Math.floor(offset / height);
    const lastDepth = Math.floor((offset + canvas.height) / height);
    /** @param {number} value */
    const toPixel = (value) => Math.round(Math.min(Math.max((value - span.start) / span.total, 0), 1) * canvas.width);

    const frames = span.total > 0 ? tree.frames(region, firstDepth, lastDepth) : [];
    return frames.map((frame) => {
      const x = toPixel(frame.start);
      const fromRoot = frame.depth * height - offset;
      return {
        frame,
        isAncestor: zoom !== null && frame.depth < zoom.depth,
        x,
        y: topDown ? fromRoot : canvas.height - fromRoot - height,
        width: toPixel(frame.start + frame.total) - x,
        height,
      };
    });
  }

  /**
   * @param {Pointer} pointer
   * @returns {Box | undefined}
   */
  #boxAt({ clientX, clientY }) {
    const { left, top } = this.#options.canvas.getBoundingClientRect();
    const x = (clientX - left) * devicePixelRatio;
    const y = (clientY - top) * devicePixelRatio;
    return this.#boxes.find((box) => y >= box.y && y < box.y + box.height && x >= box.x && x < box.x + box.width);
  }

  #updateHover() {
    const { scroller, outline, onHover } = this.#options;
    const pointer = this.#pointer;
    const previous = this.#hovered;
    this.#hovered = pointer ? this.#boxAt(pointer) : undefined;
    scroller.classList.toggle("on-frame", this.#hovered !== undefined);
    if (pointer || previous) {
      onHover(pointer && this.#hovered ? { frame: this.#hovered.frame, pointer } : null);
    }
    outline.hidden = !this.#hovered;
    if (this.#hovered) {
      const { x, y, width, height } = this.#hovered;
      const lengths = Object.entries({ left: x, top: y, width, height });
      lengths.forEach(([name, length]) => outline.style.setProperty(name, `${length / devicePixelRatio}px`));
    }
  }

  #draw() {
    drawBoxes(this.#context, { ...this.#state, boxes: this.#boxes, pixelRatio: devicePixelRatio });
  }
}
