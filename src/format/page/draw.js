// Paints boxes on a canvas. Geometry is in whole device pixels, which keeps edges sharp.
/* global JAVA_PACKAGE, changeOf, mainKindOf */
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
function drawBoxes(context, scene) {
  const { boxes, profile, matches, palette, pixelRatio } = scene;
  const gap = Math.max(1, Math.floor(pixelRatio));
  context.clearRect(0, 0, context.canvas.width, context.canvas.height);
  // Most boxes are too thin for a shade to show, and changing the colour costs more than filling one.
  let previous = "";
  for (const { frame, isAncestor, x, y, width, height } of boxes) {
    const isMatch = matches?.byNameId[frame.nameId];
    const hasGap = width >= MIN_WIDTH_FOR_GAP * pixelRatio;
    const color = isMatch ? palette.match : colorOf(scene, frame, hasGap);
    if (color !== previous) {
      context.fillStyle = previous = color;
    }
    context.globalAlpha = isAncestor && !isMatch ? ANCESTOR_OPACITY : 1;
    context.fillRect(x, y, hasGap ? width - gap : width, height - gap);
  }
  context.globalAlpha = 1;
  context.font = palette.font;
  context.textBaseline = "middle";
  context.scale(pixelRatio, pixelRatio);
  for (const { frame, x, y, width, height } of boxes.filter((box) => box.width >= MIN_LABEL_WIDTH * pixelRatio)) {
    const label = fitLabel(context, profile.names[frame.nameId], width / pixelRatio - 2 * LABEL_PADDING);
    context.fillStyle = matches?.byNameId[frame.nameId] ? palette.matchText : palette.frameText;
    context.fillText(label, x / pixelRatio + LABEL_PADDING, (y + Math.round(height / 2)) / pixelRatio);
  }
  context.resetTransform();
}

/**
 * @param {Scene} scene
 * @param {Frame} frame
 * @param {boolean} isShaded
 */
function colorOf({ profile, palette }, frame, isShaded) {
  const name = profile.names[frame.nameId];
  if (profile.isDiff) {
    return palette.changeColor(changeOf(profile, frame, name));
  }
  return isShaded ? palette.frameColor(name, mainKindOf(frame)) : palette.kinds[mainKindOf(frame)];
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

  // Its share of the width is nearly always right, which saves a search.
  const characters = [...bare.slice(0, maxLength)];
  let label = "";
  for (let length = Math.floor((characters.length * room) / context.measureText(characters.join("")).width); length > 0 && !label; length--) {
    const candidate = `${characters.slice(0, length).join("")}\u2026`;
    label = fits(candidate) ? candidate : "";
  }
  return label;
}
