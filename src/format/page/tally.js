// Sums a profile by method, by caller, by callee or by line.
/* exported tally */
"use strict";

/**
 * In a diff, `base` and `selfBase` are the parts that are the baseline's, and the variances are those of the differences.
 * @typedef {{total: number, self: number, base: number, selfBase: number, variance: number, selfVariance: number}} Amounts
 * @typedef {Amounts & {key: number, kind: number}} Sum
 */

/**
 * A stack counts once in a key's total, however often it has that key.
 * @param {Profile} profile
 * @param {(node: number) => number} keyOf Negative to leave the node out.
 * @returns {Sum[]}
 */
function tally(profile, keyOf) {
  const { firstChild, nextSibling, parent, total, self, kind, firstBaseNode, isDiff, variance, selfVariance } = profile;
  /** @type {Map<number, Sum & {openAt: number}>} */
  const sums = new Map();
  /** By depth, the sum that the node there has opened. */
  const opened = [];
  for (let node = firstChild[0], depth = 0; node; ) {
    const key = total[node] > 0 ? keyOf(node) : -1;
    opened[depth] = null;
    if (key >= 0) {
      let sum = sums.get(key);
      if (!sum) {
        sums.set(key, (sum = { key, kind: kind[node], total: 0, self: 0, base: 0, selfBase: 0, variance: 0, selfVariance: 0, openAt: 0 }));
      }
      const isBase = Number(node >= firstBaseNode);
      sum.self += self[node];
      sum.selfBase += isBase * self[node];
      sum.selfVariance += isDiff ? selfVariance[node] : 0;
      if (!sum.openAt) {
        sum.openAt = node;
        sum.total += total[node];
        sum.base += isBase * total[node];
        sum.variance += isDiff ? variance[node] : 0;
        opened[depth] = sum;
      }
    }
    if (firstChild[node]) {
      node = firstChild[node];
      depth++;
      continue;
    }
    for (; node; node = parent[node], depth--) {
      const sum = opened[depth];
      if (sum) {
        sum.openAt = 0;
      }
      if (nextSibling[node]) {
        break;
      }
    }
    node = nextSibling[node];
  }
  return [...sums.values()];
}
