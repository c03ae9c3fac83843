// What a flame graph needs from a tree, and the usual tree: merged from the roots.
/* global KINDS */
/* exported ForwardTree, isInRegion, mainKindOf */
"use strict";

const NO_KINDS = KINDS.map(() => 0);

/**
 * A stretch of the horizontal axis, which runs from zero to the profile's total.
 * @typedef {{start: number, total: number}} Span
 */

/**
 * One box of the graph: all nodes that have the same path of names.
 * @typedef {object} Frame
 * @property {number} nameId
 * @property {number} depth Zero for the root.
 * @property {number} start
 * @property {number} total
 * @property {number} self
 * @property {number} base In a diff, the part of the total that is the baseline's.
 * @property {number} selfBase
 * @property {number} variance
 * @property {number} selfVariance
 * @property {number[]} kindTotals The total, split by kind.
 */

/**
 * The part of a tree that is wanted: what overlaps `span` and is worth at least `minTotal`.
 * @typedef {{span: Span, minTotal: number}} Region
 */

/**
 * @typedef {object} Tree
 * @property {(region: Region, firstDepth: number, lastDepth: number) => Frame[]} frames
 *   The region's frames between two depths, both included, in no particular order.
 * @property {(region: Region) => number} maxDepth No frame of the region is deeper than this.
 */

/**
 * @param {Span} candidate
 * @param {Region} region
 * @returns {boolean}
 */
function isInRegion({ start, total }, { span, minTotal }) {
  return total >= minTotal && start < span.start + span.total && span.start < start + total;
}

/**
 * @param {Frame} frame
 * @returns {number} The kind that has the largest share of it.
 */
function mainKindOf({ kindTotals }) {
  let main = 0;
  for (let kind = 1; kind < kindTotals.length; kind++) {
    main = kindTotals[kind] > kindTotals[main] ? kind : main;
  }
  return main;
}

/**
 * @typedef {object} Branch
 * @property {number} start
 * @property {number} total
 * @property {number[]} nodes The profile nodes merged here.
 * @property {Branch[] | null} children Null until first needed.
 * @property {Frame} [frame] Likewise.
 */

/**
 * Merges siblings by name, and only where someone looks.
 * @implements {Tree}
 */
class ForwardTree {
  #profile;
  /** @type {Branch} */
  #root;

  /** @param {Profile} profile */
  constructor(profile) {
    this.#profile = profile;
    this.#root = { start: 0, total: profile.grandTotal, nodes: [0], children: null };
  }

  /** @type {Tree["frames"]} */
  frames(region, firstDepth, lastDepth) {
    /** @type {Frame[]} */
    const frames = [];
    let row = [this.#root];
    for (let depth = 0; depth <= lastDepth && row.length > 0; depth++) {
      if (depth >= firstDepth) {
        row.forEach((branch) => frames.push(this.#frame(branch, depth)));
      }
      row = this.#nextRow(row, region);
    }
    return frames;
  }

  /** @type {Tree["maxDepth"]} */
  maxDepth(region) {
    let depth = -1;
    for (let row = [this.#root]; row.length > 0; row = this.#nextRow(row, region)) {
      depth++;
    }
    return depth;
  }

  /**
   * @param {Branch[]} row
   * @param {Region} region
   * @returns {Branch[]}
   */
  #nextRow(row, { span, minTotal }) {
    const [from, to] = [span.start, span.start + span.total];
    const next = [];
    for (let i = 0; i < row.length; i++) {
      const children = (row[i].children ??= this.#mergeChildren(row[i]));
      // As isInRegion, in the loop that takes most of a zoom's time.
      for (let at = 0; at < children.length && children[at].start < to; at++) {
        const child = children[at];
        if (child.total >= minTotal && from < child.start + child.total) {
          next.push(child);
        }
      }
    }
    return next;
  }

  /**
   * @param {Branch} branch
   * @returns {Branch[]} Sorted by name.
   */
  #mergeChildren(branch) {
    const { nameId, firstChild, nextSibling, total } = this.#profile;
    const nodes = [];
    for (const parent of branch.nodes) {
      for (let node = firstChild[parent]; node; node = nextSibling[node]) {
        nodes.push(node);
      }
    }
    if (nodes.length > 1) {
      nodes.sort((a, b) => nameId[a] - nameId[b]);
    }

    /** @type {Branch[]} */
    const children = [];
    let start = branch.start;
    for (const node of nodes) {
      const previous = children.at(-1);
      if (previous && nameId[previous.nodes[0]] === nameId[node]) {
        previous.nodes.push(node);
        previous.total += total[node];
      } else {
        children.push({ start, total: total[node], nodes: [node], children: null });
      }
      start += total[node];
    }
    return children;
  }

  /**
   * @param {Branch} branch
   * @param {number} depth
   * @returns {Frame}
   */
  #frame(branch, depth) {
    if (branch.frame) {
      return branch.frame;
    }
    const { start, total, nodes } = branch;
    const profile = this.#profile;
    const kindTotals = NO_KINDS.slice();
    const frame = { nameId: profile.nameId[nodes[0]], depth, start, total, self: 0, base: 0, selfBase: 0, variance: 0, selfVariance: 0, kindTotals };
    for (const node of nodes) {
      kindTotals[profile.kind[node]] += profile.total[node];
      frame.self += profile.self[node];
      if (profile.isDiff) {
        frame.variance += profile.variance[node];
        frame.selfVariance += profile.selfVariance[node];
      }
      if (node >= profile.firstBaseNode) {
        frame.base += profile.total[node];
        frame.selfBase += profile.self[node];
      }
    }
    frame.base += depth === 0 ? total - profile.ownTotal : 0;
    return (branch.frame = frame);
  }
}
