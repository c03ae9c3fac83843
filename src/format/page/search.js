// Finds frames by name.
/* exported searchProfile */
"use strict";

/**
 * @typedef {object} Matches
 * @property {boolean[]} byNameId
 * @property {number} total The value of all stacks that hold a match, each counted once.
 * @property {number} base The baseline's part of that.
 */

/**
 * Covers the whole profile, also frames too narrow to draw. The result holds for either tree.
 * @param {Profile} profile
 * @param {RegExp} pattern Neither global nor sticky.
 * @returns {Matches}
 */
function searchProfile(profile, pattern) {
  const { nameId, parent, size } = profile;
  const byNameId = profile.names.map((name, id) => id > 0 && pattern.test(name));
  const matches = { byNameId, total: 0, base: 0 };
  const covered = new Uint8Array(size);
  for (let node = 1; node < size; node++) {
    covered[node] = covered[parent[node]];
    if (!covered[node] && byNameId[nameId[node]]) {
      covered[node] = 1;
      matches.total += profile.total[node];
      matches.base += node >= profile.firstBaseNode ? profile.total[node] : 0;
    }
  }
  return matches;
}
