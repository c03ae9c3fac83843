// Moves among the frames of either tree.
/* exported childrenOf, frameAt, middleOf, neighbourOf, pathTo */
"use strict";

/** @param {Span} span */
function middleOf({ start, total }) {
  return start + total / 2;
}

/**
 * @param {Tree} tree
 * @param {number} depth
 * @param {number} position
 * @returns {Frame | null}
 */
function frameAt(tree, depth, position) {
  return tree.frames({ span: { start: position, total: 0 }, minTotal: 0 }, depth, depth)[0] ?? null;
}

/**
 * @param {Tree} tree
 * @param {Pick<Frame, "start" | "total" | "depth">} parent
 * @returns {Frame[]} From left to right.
 */
function childrenOf(tree, parent) {
  // Rounding can let in a neighbour's child.
  return tree
    .frames({ span: parent, minTotal: 0 }, parent.depth + 1, parent.depth + 1)
    .filter((child) => middleOf(child) > parent.start && middleOf(child) < parent.start + parent.total)
    .sort((a, b) => a.start - b.start);
}

/**
 * @param {Tree} tree
 * @param {Frame} frame
 * @param {"parent" | "child" | "left" | "right"} direction The child is the heaviest.
 * @returns {Frame} The same frame if there is none there.
 */
function neighbourOf(tree, frame, direction) {
  if (direction === "child") {
    return childrenOf(tree, frame).sort((a, b) => b.total - a.total)[0] ?? frame;
  }
  const parent = frame.depth > 0 ? frameAt(tree, frame.depth - 1, middleOf(frame)) : null;
  if (direction === "parent" || !parent) {
    return parent ?? frame;
  }
  const siblings = childrenOf(tree, parent);
  return siblings[siblings.findIndex(({ nameId }) => nameId === frame.nameId) + (direction === "left" ? -1 : 1)] ?? frame;
}

/**
 * @param {Tree} tree
 * @param {Frame} frame
 * @returns {number[]} Name ids, from the root's child on.
 */
function pathTo(tree, frame) {
  return tree
    .frames({ span: { start: middleOf(frame), total: 0 }, minTotal: 0 }, 1, frame.depth)
    .sort((a, b) => a.depth - b.depth)
    .map(({ nameId }) => nameId);
}
