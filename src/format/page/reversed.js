// The tree merged from the leaves.
/* global KINDS, isInRegion */
/* exported ReversedTree */
"use strict";

/**
 * Consecutive depths over which a group of stacks stays together.
 * @typedef {object} Run
 * @property {number} start
 * @property {number} total
 * @property {number} from The group is the slice from..to of the tree's stack order.
 * @property {number} to
 * @property {number} firstDepth
 * @property {number} lastDepth As far as explored. Final once `children` is set.
 * @property {Run[] | null} children
 * @property {Map<number, Frame> | null} frames By depth, for large groups only.
 */

/** Smaller groups are cheaper to sum again than to remember. */
const MIN_STACKS_TO_CACHE = 32;

/**
 * Reversed stacks share little: a chain of n nodes can turn into n * n / 2 frames. So this tree
 * stores only the places where stacks part, finds them when someone looks, and makes frames on
 * demand. It holds at most two runs per stack.
 * @implements {Tree}
 */
class ReversedTree {
  #profile;
  /** The leaf node of each stack. A stack is an index into this array. */
  #leaves;
  /** The node of each stack that was visited last, so that going one deeper takes one step. */
  #cursors;
  /** The stacks from left to right. Each run sorts its own slice when it splits. */
  #order;
  /** @type {Run} */
  #root;

  /** @param {Profile} profile */
  constructor(profile) {
    this.#profile = profile;
    this.#leaves = new Int32Array(profile.size).map((_, node) => node).filter((node) => profile.self[node] > 0);
    this.#cursors = this.#leaves.slice();
    this.#order = this.#leaves.map((_, stack) => stack);
    this.#root = ReversedTree.#newRun(0, 0, 0);
    this.#root.to = this.#order.length;
    this.#root.total = profile.grandTotal;
  }

  /** @type {Tree["frames"]} */
  frames(region, firstDepth, lastDepth) {
    const frames = [];
    const pending = [this.#root];
    for (let run = pending.pop(); run; run = pending.pop()) {
      this.#explore(run, lastDepth);
      for (let depth = Math.max(run.firstDepth, firstDepth); depth <= Math.min(run.lastDepth, lastDepth); depth++) {
        frames.push(this.#frame(run, depth));
      }
      for (const child of run.children ?? []) {
        if (child.firstDepth <= lastDepth && isInRegion(child, region)) {
          pending.push(child);
        }
      }
    }
    return frames;
  }

  /**
   * The longest stack in the span. The exact answer would mean exploring everything.
   * @type {Tree["maxDepth"]}
   */
  maxDepth({ span }) {
    const { depth, self } = this.#profile;
    let deepest = 0;
    let start = 0;
    for (const stack of this.#order) {
      const leaf = this.#leaves[stack];
      if (start >= span.start && start < span.start + span.total) {
        deepest = Math.max(deepest, depth[leaf]);
      }
      start += self[leaf];
    }
    return deepest;
  }

  /**
   * @param {number} start
   * @param {number} from
   * @param {number} depth
   * @returns {Run} A run of no stacks yet.
   */
  static #newRun(start, from, depth) {
    return { start, total: 0, from, to: from, firstDepth: depth, lastDepth: depth, children: null, frames: null };
  }

  /**
   * @param {number} stack
   * @param {number} depth In this tree, where 1 is the leaf.
   * @returns {number} The profile node there: the root at depth zero and past the stack's end.
   */
  #nodeAt(stack, depth) {
    const { depth: nodeDepth, parent } = this.#profile;
    const leaf = this.#leaves[stack];
    const wanted = nodeDepth[leaf] - depth + 1;
    if (depth === 0 || wanted <= 0) {
      return 0;
    }
    let node = nodeDepth[this.#cursors[stack]] >= wanted ? this.#cursors[stack] : leaf;
    for (let steps = nodeDepth[node] - wanted; steps > 0; steps--) {
      node = parent[node];
    }
    this.#cursors[stack] = node;
    return node;
  }

  /**
   * Follows the run until it splits or reaches `depth`.
   * @param {Run} run
   * @param {number} depth
   */
  #explore(run, depth) {
    while (!run.children && run.lastDepth < depth) {
      if (this.#staysTogether(run, run.lastDepth + 1)) {
        run.lastDepth++;
      } else {
        run.children = this.#split(run, run.lastDepth + 1);
      }
    }
  }

  /**
   * @param {Run} run
   * @param {number} depth
   * @returns {boolean} Whether all its stacks reach `depth` and have the same name there.
   */
  #staysTogether({ from, to }, depth) {
    const { nameId } = this.#profile;
    const first = this.#nodeAt(this.#order[from], depth);
    for (let at = from + 1; at < to; at++) {
      if (nameId[this.#nodeAt(this.#order[at], depth)] !== nameId[first]) {
        return false;
      }
    }
    return first !== 0;
  }

  /**
   * @param {Run} run
   * @param {number} depth
   * @returns {Run[]} Its stacks grouped by their names at `depth`, without those that have ended.
   */
  #split(run, depth) {
    const { nameId, names, self } = this.#profile;
    const order = this.#order;
    const stackCount = order.length;
    const ended = names.length;

    // Name and stack are packed into one number, because sorting with no comparator is much faster.
    const keys = new Float64Array(run.to - run.from);
    let sorted = true;
    for (let i = 0; i < keys.length; i++) {
      const stack = order[run.from + i];
      const node = this.#nodeAt(stack, depth);
      keys[i] = (node === 0 ? ended : nameId[node]) * stackCount + stack;
      sorted &&= i === 0 || keys[i - 1] < keys[i];
    }
    if (!sorted) {
      keys.sort();
    }

    const children = [];
    let child = null;
    let childName = -1;
    let start = run.start;
    for (let i = 0; i < keys.length; i++) {
      const name = Math.floor(keys[i] / stackCount);
      const stack = keys[i] - name * stackCount;
      order[run.from + i] = stack;
      if (name === ended) {
        continue;
      }
      if (!child || name !== childName) {
        child = ReversedTree.#newRun(start, run.from + i, depth);
        childName = name;
        children.push(child);
      }
      child.to++;
      child.total += self[this.#leaves[stack]];
      start += self[this.#leaves[stack]];
    }
    return children;
  }

  /**
   * @param {Run} run
   * @param {number} depth
   * @returns {Frame}
   */
  #frame(run, depth) {
    const cached = run.frames?.get(depth);
    if (cached) {
      return cached;
    }
    const { kind, nameId, self, firstBaseNode, isDiff, selfVariance } = this.#profile;
    const kindTotals = KINDS.map(() => 0);
    let node = 0;
    let base = 0;
    let variance = 0;
    for (let at = run.from; at < run.to; at++) {
      const stack = this.#order[at];
      node = this.#nodeAt(stack, depth);
      const leaf = this.#leaves[stack];
      kindTotals[kind[node]] += self[leaf];
      base += leaf >= firstBaseNode ? self[leaf] : 0;
      variance += isDiff ? selfVariance[leaf] : 0;
    }
    // Self still means "spent in this method itself", which is true of the leaves alone.
    const { start, total } = run;
    const own = depth === 1 ? { self: total, selfBase: base, selfVariance: variance } : { self: 0, selfBase: 0, selfVariance: 0 };
    const frame = { nameId: nameId[node], depth, start, total, base, variance, ...own, kindTotals };
    if (run.to - run.from >= MIN_STACKS_TO_CACHE) {
      (run.frames ??= new Map()).set(depth, frame);
    }
    return frame;
  }
}
