// The call tree as rows that open and close, heaviest first.
/* global byId, cellsOf, childrenOf, columnsOf, element, mainKindOf, nameCell, onActivate, rowTable */
/* exported Outline */
"use strict";

const CHILDREN_AT_ONCE = 100;
const LEVELS_AT_ONCE = 100;
const MATCHES_OPENED = 10;
/** In CSS pixels. */
const INDENT = 12;

class Outline {
  #profile;
  #tree;
  #choose;
  #columns;
  /** The rows that are open although they would not be, and the other way round. */
  #toggled;
  /** The frames on the way to the heaviest matches, each as its depth and its name's id. */
  #waysToMatches = new Set();
  #matches;
  #zoom;

  /**
   * @param {Derived} derived
   * @param {Choices} choices
   * @param {Choose} choose
   */
  constructor({ profile, tree, zoom, matches }, { toggled, reverse }, choose) {
    this.#profile = profile;
    this.#tree = tree;
    this.#choose = choose;
    this.#matches = matches;
    this.#zoom = zoom;
    this.#columns = columnsOf(profile);
    this.#toggled = new Set(toggled.split(" ").filter(Boolean));
    if (matches && !reverse) {
      this.#findWays(matches);
    }
    const roots = zoom ? [zoom] : childrenOf(tree, { start: 0, total: profile.grandTotal, depth: 0 });
    const rows = this.#rows(roots, { total: zoom?.total ?? profile.grandTotal, indent: -1 }, LEVELS_AT_ONCE);
    byId("tree").replaceChildren(rowTable([...this.#columns.map(({ label }) => label), "Method"], rows));
    rows.find((row) => row.classList.contains("match"))?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Derived} derived
   * @param {Choices} choices
   */
  shows({ tree, zoom, matches }, { toggled }) {
    return tree === this.#tree && zoom === this.#zoom && matches === this.#matches && toggled === [...this.#toggled].join(" ");
  }

  /** @param {Matches} matches */
  #findWays({ byNameId }) {
    const { nameId, parent, depth, total, size } = this.#profile;
    const isCovered = new Uint8Array(size);
    const found = [];
    for (let node = 1; node < size; node++) {
      isCovered[node] = isCovered[parent[node]] | Number(byNameId[nameId[node]]);
      if (isCovered[node] && !isCovered[parent[node]] && total[node] > 0) {
        found.push(node);
      }
    }
    for (const match of found.sort((a, b) => total[b] - total[a]).slice(0, MATCHES_OPENED)) {
      for (let node = parent[match]; node; node = parent[node]) {
        this.#waysToMatches.add(`${depth[node]} ${nameId[node]}`);
      }
    }
  }

  /**
   * A frame that has most of its parent's weight opens with it. An only child is not indented, so that long chains fit.
   * @param {Frame[]} frames
   * @param {{total: number, indent: number}} parent
   * @param {number} levels
   * @returns {HTMLElement[]}
   */
  #rows(frames, parent, levels) {
    const indent = Math.max(0, parent.indent + Number(frames.length > 1));
    frames.sort((a, b) => b.total - a.total);
    const rows = frames.slice(0, CHILDREN_AT_ONCE).flatMap((frame) => {
      const opensItself = this.#waysToMatches.size ? this.#waysToMatches.has(`${frame.depth} ${frame.nameId}`) : levels > 0 && frame.total > parent.total / 2;
      const row = this.#row(frame, indent + Number(frames.length === 1 && parent.indent >= 0) / 2, indent);
      return opensItself !== this.#toggled.has(Outline.#keyOf(frame)) ? [row, ...this.#open(row, frame, indent, levels - 1)] : [row];
    });
    const rest = frames.slice(CHILDREN_AT_ONCE);
    if (rest.length > 0) {
      const more = element("tr.more", ...this.#columns.map(() => element("td")), element("td", `${rest.length.toLocaleString("en-US")} more`));
      Outline.#indent(more, rest[0].depth, indent);
      const showMore = () => {
        const added = this.#rows(rest, { total: Infinity, indent: parent.indent }, 0);
        more.replaceWith(...added);
        added[0].focus();
      };
      rows.push(onActivate(more, showMore));
    }
    return rows;
  }

  /** @param {Frame} frame */
  static #keyOf({ depth, start }) {
    return `${depth}-${start}`;
  }

  /**
   * @param {HTMLElement} row
   * @param {number} depth
   * @param {number} indent
   */
  static #indent(row, depth, indent) {
    row.setAttribute("aria-level", String(depth));
    /** @type {HTMLElement} */ (row.lastChild).style.paddingLeft = `min(${(indent + 0.5) * INDENT}px, 30vw)`;
  }

  /**
   * @param {Frame} frame
   * @param {number} shownIndent
   * @param {number} indent For its children.
   * @returns {HTMLElement}
   */
  #row(frame, shownIndent, indent) {
    const name = this.#profile.names[frame.nameId];
    const showCallers = () => this.#choose({ method: this.#profile.table.methodOf(frame.nameId) });
    const cell = nameCell(name, mainKindOf(frame));
    const button = element("button", "callers");
    button.addEventListener("click", (event) => {
      event.stopPropagation();
      showCallers();
    });
    button.tabIndex = -1;
    cell.firstElementChild?.append(button);
    const row = element("tr", ...cellsOf(this.#columns, frame, name), cell);
    Outline.#indent(row, frame.depth, shownIndent);
    row.classList.toggle("match", Boolean(this.#matches?.byNameId[frame.nameId]));
    if (frame.depth === 1 || frame.total - frame.self > frame.total * 1e-9) {
      row.setAttribute("aria-expanded", "false");
    }
    const toggle = () => {
      if (row.getAttribute("aria-expanded") === "true") {
        Outline.#close(row, frame);
      } else {
        row.after(...this.#open(row, frame, indent, LEVELS_AT_ONCE));
      }
      this.#toggled[this.#toggled.has(Outline.#keyOf(frame)) ? "delete" : "add"](Outline.#keyOf(frame));
      this.#choose({ toggled: [...this.#toggled].join(" ") }, true);
    };
    row.addEventListener("keydown", ({ key }) => {
      if (key === { true: "ArrowLeft", false: "ArrowRight" }[row.getAttribute("aria-expanded") ?? ""]) {
        toggle();
      } else if (key === "c") {
        showCallers();
      }
    });
    return onActivate(row, () => row.hasAttribute("aria-expanded") && toggle());
  }

  /**
   * @param {HTMLElement} row
   * @param {Frame} frame
   * @param {number} indent
   * @param {number} levels
   * @returns {HTMLElement[]} To go after it.
   */
  #open(row, frame, indent, levels) {
    const children = childrenOf(this.#tree, frame);
    if (children.length > 0) {
      row.setAttribute("aria-expanded", "true");
    } else {
      row.removeAttribute("aria-expanded");
    }
    return this.#rows(children, { total: frame.total, indent }, levels);
  }

  /**
   * @param {HTMLElement} row
   * @param {Frame} frame
   */
  static #close(row, { depth }) {
    row.setAttribute("aria-expanded", "false");
    while (Number(row.nextElementSibling?.getAttribute("aria-level")) > depth) {
      row.nextElementSibling?.remove();
    }
  }
}
