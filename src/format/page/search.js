// Finds frames by name.
/* exported matchNames, matchedRows, searchProfile */
"use strict";

/**
 * @typedef {object} Matches
 * @property {boolean[]} byNameId
 * @property {number} total The value of all stacks that hold a match, each counted once.
 * @property {number} base The baseline's part of that.
 */

/**
 * The text is a regular expression, or else a piece of a name, with dots or slashes. Case is ignored only if
 * nothing matches otherwise.
 * @param {string[]} names
 * @param {string} text
 * @returns {boolean[] | SyntaxError} For each name. The error comes only if nothing has the text in it.
 */
function matchNames(names, text) {
  const literal = text.replace(/[\\^$*+?()[\]{}|]/g, "\\$&").replace(/[./]/g, "[./]");
  let problem = null;
  for (const [source, flags] of [[text], [literal], [text, "i"], [literal, "i"]]) {
    try {
      const pattern = new RegExp(source, flags);
      const found = names.map((name, id) => id > 0 && pattern.test(name));
      if (found.includes(true)) {
        return found;
      }
    } catch (error) {
      problem = /** @type {SyntaxError} */ (error);
    }
  }
  return problem ?? names.map(() => false);
}

/**
 * Covers the whole profile, also frames too narrow to draw. The result holds for either tree.
 * @param {Profile} profile
 * @param {boolean[]} byNameId
 * @returns {Matches}
 */
function searchProfile(profile, byNameId) {
  const { nameId, parent, size } = profile;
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

/**
 * @param {SampleSet} set
 * @param {Int32Array} nameIds Of the recording's frames.
 * @param {boolean[]} byNameId
 * @returns {Int32Array} The samples whose stacks hold a match.
 */
function matchedRows({ recording, rows }, nameIds, byNameId) {
  const { caller, frame } = recording.stacks;
  const covered = new Uint8Array(caller.length);
  for (let stack = 1; stack < caller.length; stack++) {
    covered[stack] = covered[caller[stack]] | Number(byNameId[nameIds[frame[stack]]]);
  }
  return rows.filter((row) => covered[recording.samples.stack[row]]);
}
