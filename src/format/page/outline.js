// The call tree as rows that open and close, heaviest first.
/* global byId, childrenOf, columnsOf, element, headingRow, nameCell, onActivate */
/* exported Outline */
"use strict";

const CHILDREN_AT_ONCE = 100;
const LEVELS_AT_ONCE = 100;
/** In CSS pixels. */
const INDENT = 12;

class Outline {
  #profile;
  #tree;
  #choose;
  /** @type {Map<Element, Frame>} */
  #frames = new Map();
  /** @type {Matches | null} */
  #matches = null;

  /**
   * @param {Profile} profile
   * @param {Tree} tree
   * @param {(changes: Partial<Choices>) => void} choose
   */
  constructor(profile, tree, choose) {
    this.#profile = profile;
    this.#tree = tree;
    this.#choose = choose;
    const roots = childrenOf(tree, { start: 0, total: profile.grandTotal, depth: 0 });
    const body = element("tbody", ...this.#rows(roots, profile.grandTotal, LEVELS_AT_ONCE));
    const labels = [...columnsOf(profile).map(({ label }) => label), "Method"];
    byId("tree").replaceChildren(element("table.rows", headingRow(labels), body));
  }

  /** @param {Matches | null} matches */
  mark(matches) {
    this.#matches = matches;
    this.#frames.forEach(({ nameId }, row) => row.classList.toggle("match", Boolean(matches?.byNameId[nameId])));
  }

  /**
   * A frame that has most of its parent's weight opens with it.
   * @param {Frame[]} frames
   * @param {number} parentTotal
   * @param {number} levels
   * @returns {HTMLElement[]}
   */
  #rows(frames, parentTotal, levels) {
    frames.sort((a, b) => b.total - a.total);
    const rows = frames.slice(0, CHILDREN_AT_ONCE).flatMap((frame) => {
      const row = this.#row(frame);
      const opens = levels > 0 && frame.total > parentTotal / 2;
      return opens ? [row, ...this.#open(row, frame, levels - 1)] : [row];
    });
    const rest = frames.slice(CHILDREN_AT_ONCE);
    if (rest.length > 0) {
      const cell = element("td.name", `${rest.length.toLocaleString("en-US")} more`);
      const more = element("tr.more", ...columnsOf(this.#profile).map(() => element("td")), cell);
      this.#indent(more, cell, rest[0].depth);
      rows.push(onActivate(more, () => more.replaceWith(...this.#rows(rest, Infinity, 0))));
    }
    return rows;
  }

  /**
   * @param {HTMLElement} row
   * @param {HTMLElement} cell
   * @param {number} depth
   */
  #indent(row, cell, depth) {
    row.setAttribute("aria-level", String(depth));
    cell.style.paddingLeft = `${depth * INDENT}px`;
  }

  /**
   * @param {Frame} frame
   * @returns {HTMLElement}
   */
  #row(frame) {
    const method = this.#profile.names[frame.nameId];
    const cell = nameCell(method, frame.kindTotals.indexOf(Math.max(...frame.kindTotals)));
    const button = element("button", "callers");
    button.addEventListener("click", (event) => {
      event.stopPropagation();
      this.#choose({ method });
    });
    button.tabIndex = -1;
    cell.append(button);
    const row = element("tr", ...columnsOf(this.#profile).map((column) => column.cell(frame)), cell);
    this.#indent(row, cell, frame.depth);
    this.#frames.set(row, frame);
    row.classList.toggle("match", Boolean(this.#matches?.byNameId[frame.nameId]));
    if (frame.depth === 1 || frame.total - frame.self > frame.total * 1e-9) {
      row.setAttribute("aria-expanded", "false");
    }
    const toggle = () => {
      if (row.getAttribute("aria-expanded") === "true") {
        this.#close(row, frame);
      } else {
        row.after(...this.#open(row, frame, LEVELS_AT_ONCE));
      }
    };
    row.addEventListener("keydown", ({ key }) => {
      if (key === (row.getAttribute("aria-expanded") === "true" ? "ArrowLeft" : "ArrowRight")) {
        toggle();
      } else if (key === "c") {
        this.#choose({ method });
      }
    });
    return onActivate(row, toggle);
  }

  /**
   * @param {HTMLElement} row
   * @param {Frame} frame
   * @param {number} levels
   * @returns {HTMLElement[]} To go after it.
   */
  #open(row, frame, levels) {
    const children = childrenOf(this.#tree, frame);
    if (children.length > 0) {
      row.setAttribute("aria-expanded", "true");
    } else {
      row.removeAttribute("aria-expanded");
    }
    return this.#rows(children, frame.total, levels);
  }

  /**
   * @param {HTMLElement} row
   * @param {Frame} frame
   */
  #close(row, { depth }) {
    row.setAttribute("aria-expanded", "false");
    for (let next; (next = row.nextElementSibling) && Number(next.getAttribute("aria-level")) > depth; next.remove()) {
      this.#frames.delete(next);
    }
  }
}
