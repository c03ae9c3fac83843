// Carries the zoom over to another tree or view.
/* global childrenOf */
/* exported followZoom, withinZoom */
"use strict";

/** Each step of a path is sought from the root, so a longer one would take too long. */
const LONGEST_PATH = 2000;

/**
 * @param {string[]} keys
 * @returns {string[]} As the profile does when it folds recursion.
 */
function folded(keys) {
  /** @type {string[]} */
  const path = [];
  for (const key of keys) {
    path.length = path.includes(key) ? path.indexOf(key) : path.length;
    path.push(key);
  }
  return path;
}

/**
 * The node that has most of those frames on its way from the root, in their order. Other frames may lie between.
 * @param {Profile} profile
 * @param {string[]} keys
 * @returns {number[]} Its name ids, from the root's child on.
 */
function nearestPath({ names, table, nameId, parent, depth, total, size }, keys) {
  const wantedKeys = new Set(keys);
  const keyOf = names.map((_, id) => (id && wantedKeys.has(table.keyOf(id)) ? table.keyOf(id) : null));
  const present = new Set();
  for (let node = 1; node < size; node++) {
    if (keyOf[nameId[node]] !== null && total[node] > 0) {
      present.add(keyOf[nameId[node]]);
    }
  }
  const wanted = keys.filter((key) => present.has(key));
  const found = new Int32Array(size);
  let best = 0;
  for (let node = 1; node < size; node++) {
    const isNext = keyOf[nameId[node]] === wanted[found[parent[node]]] && total[node] > 0;
    found[node] = found[parent[node]] + Number(isNext);
    if (isNext && (found[node] - found[best] || depth[best] - depth[node] || total[node] - total[best]) > 0) {
      best = node;
    }
  }
  const path = [];
  for (let node = best; node; node = parent[node]) {
    path.push(nameId[node]);
  }
  return path.reverse();
}

/**
 * Finds a frame again after its neighbours have been hidden, split or folded.
 * @param {string[]} keys Of its path in the earlier tree, as NameTable.keyOf gives them.
 * @param {Profile} profile
 * @param {Tree} tree
 * @param {Pick<Choices, "reverse" | "fold">} choices
 * @returns {Frame | null} It, or the nearest of its callers that is left.
 */
function followZoom(keys, profile, tree, { reverse, fold }) {
  if (keys.length > LONGEST_PATH) {
    return null;
  }
  /** @type {((id: number) => boolean)[]} */
  const steps = reverse
    ? keys.map((key) => (id) => profile.table.keyOf(id) === key)
    : nearestPath(profile, fold ? folded(keys) : keys).map((wanted) => (id) => id === wanted);
  /** @type {Frame | null} */
  let frame = null;
  for (const isWanted of steps) {
    /** @type {Frame[]} */
    const children = childrenOf(tree, frame ?? { start: 0, total: profile.grandTotal, depth: 0 });
    frame = children.filter(({ nameId }) => isWanted(nameId)).sort((a, b) => b.total - a.total)[0] ?? frame;
  }
  return frame;
}

/**
 * @param {Profile} profile
 * @param {number[]} path Name ids, as pathTo gives them.
 * @param {boolean} reverse
 * @returns {Profile} With only the stacks that the zoomed frame stands for.
 */
function withinZoom(profile, path, reverse) {
  const { nameId, parent, depth, self, size } = profile;
  const isKept = new Uint8Array(size);
  const isOnPath = new Uint8Array(size).fill(1, 0, 1);
  for (let node = 1; node < size; node++) {
    if (reverse) {
      let at = node;
      isKept[node] = Number(self[node] > 0 && path.every((id) => nameId[at] === id && (at = parent[at]) >= 0));
    } else {
      isOnPath[node] = Number(isOnPath[parent[node]] && (depth[node] > path.length || nameId[node] === path[depth[node] - 1]));
      isKept[node] = Number(isOnPath[node] && depth[node] >= path.length);
    }
  }
  return profile.only(isKept);
}
