// Canvas colours, taken from the style sheet so that themes are defined in one place.
/* global KINDS, STATES */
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
  #isDark;

  constructor() {
    const style = getComputedStyle(document.body);
    this.font = `12px ${style.fontFamily}`;
    this.smallFont = `11px ${style.fontFamily}`;
    this.frameText = style.getPropertyValue("--frame-text");
    this.match = style.getPropertyValue("--match");
    this.matchText = style.getPropertyValue("--match-text");
    this.muted = style.getPropertyValue("--muted");
    this.accent = style.getPropertyValue("--accent");
    this.background = style.getPropertyValue("--background");
    this.border = style.getPropertyValue("--border");
    this.unchanged = style.getPropertyValue("--unchanged");
    this.call = style.getPropertyValue("--call");
    this.series = style.getPropertyValue("--series").trim().split(" ");
    /** By the number of the state. A sample of another event than the wall clock has none. */
    this.states = STATES.map((state) => style.getPropertyValue(`--state-${state || "running"}`));
    this.#isDark = document.documentElement.dataset.theme === "dark";
    this.#kindHsl = KINDS.map(({ id }) => style.getPropertyValue(`--kind-${id}`).trim().split(" ").map(parseFloat));
    /** Without any shade. */
    this.kinds = this.#kindHsl.map(([hue, saturation, lightness]) => `hsl(${hue} ${saturation}% ${lightness}%)`);
  }

  /**
   * @param {string} name Varies the shade, in the same way in every profile.
   * @param {number} kind
   * @returns {string}
   */
  frameColor(name, kind) {
    const [hue, saturation, lightness] = this.#kindHsl[kind];
    const hash = hashText(name);
    const hueShift = ((hash & 0xff) / 127.5 - 1) * HUE_SPREAD;
    const lightnessShift = (((hash >>> 8) & 0xff) / 127.5 - 1) * LIGHTNESS_SPREAD;
    return `hsl(${hue + hueShift} ${saturation}% ${lightness + lightnessShift}%)`;
  }

  /**
   * @param {Change} change
   * @returns {string} Red for what has grown, blue for what has shrunk, and grey for what may be chance.
   */
  changeColor({ before, after, exceedsNoise }) {
    if (!exceedsNoise) {
      return this.unchanged;
    }
    const change = (after - before) / (after + before);
    const strength = Math.sqrt(Math.abs(change));
    const lightness = this.#isDark ? 26 + 18 * strength : 91 - 27 * strength;
    return `hsl(${change > 0 ? 4 : 215} ${(this.#isDark ? 65 : 90) * Math.min(1, 2 * strength)}% ${lightness}%)`;
  }

  /**
   * @param {number} heat From 0 to 1.
   * @returns {string}
   */
  heatColor(heat) {
    return this.#isDark ? `hsl(${5 + 40 * heat} 85% ${16 + 46 * heat}%)` : `hsl(${45 - 42 * heat} 92% ${90 - 46 * heat}%)`;
  }
}
