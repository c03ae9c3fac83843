// What the panels over time share: the axis, the chosen range, and dragging to choose one.
/* global formatClock, formatTime */
/* exported AXIS_HEIGHT, describeMoment, drawAxis, drawRange, roundStep, watchDrag */
"use strict";

/** In CSS pixels. */
const AXIS_HEIGHT = 16;
const LABEL_DISTANCE = 100;
const LEAST_DRAG = 3;

const TIME_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5];

/** @param {number} least */
function roundStep(least) {
  return TIME_STEPS.find((step) => step >= least) ?? Math.ceil(least / 36e5) * 36e5;
}

/**
 * @param {Recording} recording
 * @param {number} time
 * @returns {string} With the time of day, if that is known.
 */
function describeMoment({ start }, time) {
  return start ? `${formatTime(time)}, at ${formatClock(start + time)}` : formatTime(time);
}

/**
 * The first label also has the time of day.
 * @param {Painting} painting
 * @param {Recording} recording
 * @param {TimeRange} visible
 * @param {number} top
 * @param {number} [leastStep]
 */
function drawAxis({ context, width, palette }, recording, { from, to }, top, leastStep = 0) {
  const step = roundStep(Math.max(((to - from) * LABEL_DISTANCE) / width, leastStep));
  context.fillStyle = palette.muted;
  for (let time = Math.ceil(from / step) * step, free = 0; time < to; time += step) {
    const x = Math.round(((time - from) / (to - from)) * width);
    const label = free ? formatTime(time) : describeMoment(recording, time);
    context.fillRect(x, top + 3, 1, AXIS_HEIGHT - 6);
    if (x >= free && x + 4 + context.measureText(label).width <= width) {
      context.fillText(label, x + 4, top + AXIS_HEIGHT - 4);
      free = x + 8 + context.measureText(label).width;
    }
  }
}

/**
 * Fades what lies outside the range.
 * @param {Painting} painting
 * @param {TimeRange} visible
 * @param {TimeRange | null} range
 * @param {number} top
 * @param {number} height
 */
function drawRange({ context, width, palette }, { from, to }, range, top, height) {
  if (range) {
    const [left, right] = [range.from, range.to].map((time) => Math.round(Math.min(Math.max(((time - from) / (to - from)) * width, -2), width + 2)));
    context.fillStyle = palette.background;
    context.globalAlpha = 0.6;
    context.fillRect(0, top, left, height);
    context.fillRect(right, top, width, height);
    context.globalAlpha = 1;
    context.fillStyle = palette.accent;
    [left - 1, right].forEach((x) => context.fillRect(x, top, 1, height));
  }
}

/**
 * @typedef {object} DragHandlers
 * @property {(event: PointerEvent) => boolean} [accepts]
 * @property {(first: PointerEvent, last: PointerEvent) => TimeRange} rangeOf
 * @property {(range: TimeRange | null) => void} onMove With null at the end.
 * @property {(range: TimeRange) => void} onDrop
 * @property {(event: PointerEvent) => void} onClick
 */

/**
 * @param {HTMLElement} surface
 * @param {DragHandlers} handlers
 */
function watchDrag(surface, { accepts, rangeOf, onMove, onDrop, onClick }) {
  /** @type {PointerEvent | null} */
  let first = null;
  /** @param {PointerEvent} event */
  const hasMoved = ({ clientX, clientY }) => first && Math.hypot(clientX - first.clientX, clientY - first.clientY) >= LEAST_DRAG;
  surface.addEventListener("pointerdown", (event) => {
    first = event.button === 0 && (accepts?.(event) ?? true) ? event : null;
    if (first) {
      surface.setPointerCapture(event.pointerId);
    }
  });
  surface.addEventListener("pointermove", (event) => first && hasMoved(event) && onMove(rangeOf(first, event)));
  surface.addEventListener("pointerup", (event) => {
    if (first) {
      const range = hasMoved(event) && rangeOf(first, event);
      first = null;
      onMove(null);
      if (range) {
        onDrop(range);
      } else {
        onClick(event);
      }
    }
  });
}
