// Makes the page's elements. Strings from the profile enter the document as text nodes only.
/* global KINDS */
/* exported JAVA_PACKAGE, byId, element, kindSwatch, paintingOf, swatch */
"use strict";

const JAVA_PACKAGE = /^(?:[a-z]\w*[./])+(?=[A-Z])/;

/**
 * @param {string} id Of an element in page.html.
 * @returns {HTMLElement}
 */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag May be followed by classes, each after a dot.
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const created = document.createElement(name);
  created.classList.add(...classes);
  created.append(...children);
  return created;
}

/** @param {string} color As CSS spells it. */
function swatch(color) {
  const created = element("span.swatch");
  created.style.background = color;
  return created;
}

/** @param {number} kind */
function kindSwatch(kind) {
  return swatch(`hsl(var(--kind-${KINDS[kind].id}))`);
}

/**
 * Empties a canvas, and gives it as many pixels as the screen has there. The context counts in CSS pixels.
 * @param {HTMLElement} target
 * @param {Palette} palette
 */
function paintingOf(target, palette) {
  const canvas = /** @type {HTMLCanvasElement} */ (target);
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = palette.smallFont;
  return { context, width, height, palette };
}

/** @typedef {ReturnType<typeof paintingOf>} Painting */
