// Canvas colours, taken from the style sheet so that themes are defined in one place.
/* global KINDS */
/* exported Palette */
"use strict";

/** Small enough that two kinds never meet. In degrees and in percentage points. */
const HUE_SPREAD = 3;
const LIGHTNESS_SPREAD = 3.5;

/**
 * FNV-1a.
 * @param {string} text
 * @returns {number} 32 bits, unsigned.
 */
function hashText(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) {
    hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  }
  return hash >>> 0;
}

/** The colours of the theme in force when it is made. */
class Palette {
  #kindHsl;

  constructor() {
    const style = getComputedStyle(document.body);
    this.font = `12px ${style.fontFamily}`;
    this.outline = style.getPropertyValue("--text");
    this.frameText = style.getPropertyValue("--frame-text");
    this.match = style.getPropertyValue("--match");
    this.matchText = style.getPropertyValue("--match-text");
    this.#kindHsl = KINDS.map(({ id }) => style.getPropertyValue(`--kind-${id}`).trim().split(" ").map(parseFloat));
  }

  /**
   * @param {string} name Varies the shade, in the same way in every profile.
   * @param {number[]} kindTotals The largest share decides the colour.
   * @returns {string}
   */
  frameColor(name, kindTotals) {
    const [hue, saturation, lightness] = this.#kindHsl[kindTotals.indexOf(Math.max(...kindTotals))];
    const hash = hashText(name);
    const hueShift = ((hash & 0xff) / 127.5 - 1) * HUE_SPREAD;
    const lightnessShift = (((hash >>> 8) & 0xff) / 127.5 - 1) * LIGHTNESS_SPREAD;
    return `hsl(${hue + hueShift} ${saturation}% ${lightness + lightnessShift}%)`;
  }
}
