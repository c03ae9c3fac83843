// Paints boxes on a canvas. Geometry is in whole device pixels, which keeps edges sharp.
/* global JAVA_PACKAGE, changeOf */
/* exported drawBoxes */
"use strict";

/** In CSS pixels. */
const LABEL_PADDING = 4;
const MIN_LABEL_WIDTH = 22;
const MIN_WIDTH_FOR_GAP = 3;
const NARROWEST_GLYPH = 2;

const ANCESTOR_OPACITY = 0.45;

/**
 * A frame and its place on the canvas, including the gaps to its neighbours.
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {boolean} isAncestor Whether it leads to the zoomed frame.
 * @property {number} x
 * @property {number} y
 * @property {number} width
 * @property {number} height
 */

/**
 * @typedef {object} Scene
 * @property {Box[]} boxes
 * @property {Box | undefined} hovered
 * @property {Profile} profile
 * @property {Matches | null} matches
 * @property {Palette} palette
 * @property {number} pixelRatio
 */

/**
 * Replaces what is on the canvas.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
function drawBoxes(context, { boxes, hovered, profile, matches, palette, pixelRatio }) {
  const gap = Math.max(1, Math.floor(pixelRatio));
  context.clearRect(0, 0, context.canvas.width, context.canvas.height);
  context.font = palette.font;
  context.textBaseline = "middle";

  for (const { frame, isAncestor, x, y, width, height } of boxes) {
    const name = profile.names[frame.nameId];
    const isMatch = matches?.byNameId[frame.nameId];
    context.globalAlpha = isAncestor && !isMatch ? ANCESTOR_OPACITY : 1;
    const color = profile.isDiff ? palette.changeColor(changeOf(profile, frame, name)) : palette.frameColor(name, frame.kindTotals);
    context.fillStyle = isMatch ? palette.match : color;
    context.fillRect(x, y, width >= MIN_WIDTH_FOR_GAP * pixelRatio ? width - gap : width, height - gap);
    context.globalAlpha = 1;

    if (width >= MIN_LABEL_WIDTH * pixelRatio) {
      const label = fitLabel(context, name, width / pixelRatio - 2 * LABEL_PADDING);
      context.fillStyle = isMatch ? palette.matchText : palette.frameText;
      context.setTransform(pixelRatio, 0, 0, pixelRatio, x, y + Math.round(height / 2));
      context.fillText(label, LABEL_PADDING, 0);
      context.resetTransform();
    }
  }

  if (hovered) {
    context.strokeStyle = palette.outline;
    context.lineWidth = gap;
    context.strokeRect(hovered.x - gap / 2, hovered.y - gap / 2, hovered.width, hovered.height);
  }
}

/**
 * Shortens a name until it fits: first its Java package goes, then its end.
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} room In CSS pixels.
 * @returns {string} Empty if nothing fits.
 */
function fitLabel(context, name, room) {
  const maxLength = Math.floor(room / NARROWEST_GLYPH);
  /** @param {string} text */
  const fits = (text) => text.length <= maxLength && context.measureText(text).width <= room;
  if (fits(name)) {
    return name;
  }
  const bare = name.replace(JAVA_PACKAGE, "");
  if (fits(bare)) {
    return bare;
  }

  const characters = [...bare.slice(0, maxLength)];
  let label = "";
  let shortest = 1;
  let longest = characters.length;
  while (shortest <= longest) {
    const length = (shortest + longest) >> 1;
    const candidate = `${characters.slice(0, length).join("")}…`;
    if (fits(candidate)) {
      label = candidate;
      shortest = length + 1;
    } else {
      longest = length - 1;
    }
  }
  return label;
}
