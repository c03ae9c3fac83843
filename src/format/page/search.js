// Finds frames by name.
/* exported searchProfile */
"use strict";

/**
 * @typedef {object} Matches
 * @property {boolean[]} byNameId
 * @property {number} total The value of all stacks that hold a match, each counted once.
 */

/**
 * Covers the whole profile, also frames too narrow to draw. The result holds for either tree.
 * @param {Profile} profile
 * @param {RegExp} pattern Neither global nor sticky.
 * @returns {Matches}
 */
function searchProfile(profile, pattern) {
  const rootNameId = profile.nameId[0];
  const byNameId = profile.names.map((name, id) => id !== rootNameId && pattern.test(name));
  let total = 0;
  let node = 1;
  while (node < profile.size) {
    if (byNameId[profile.nameId[node]]) {
      total += profile.total[node];
      node = profile.subtreeEnd[node];
    } else {
      node++;
    }
  }
  return { byNameId, total };
}
