// Saves or copies what is in view.
/* global byId, changeOf, closeMenus, element, showNotice */
/* exported watchExport */
"use strict";

/**
 * @typedef {object} ExportSources
 * @property {() => Profile} profile Within the zoom.
 * @property {() => Sum[]} tableRows
 * @property {() => HTMLCanvasElement} picture
 * @property {() => string} frameName Empty if no frame is meant.
 */

/**
 * @param {Blob} content
 * @param {string} extension
 */
function save(content, extension) {
  const link = Object.assign(element("a"), { href: URL.createObjectURL(content), download: `${document.title.replace(/[^\p{L}\d]+/gu, "-")}.${extension}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * @param {string} what
 * @param {Promise<void>} copying
 */
async function copy(what, copying) {
  showNotice(await copying.then(() => `Copied ${what}`, () => "The browser does not let this page copy"));
}

/**
 * A name that a spreadsheet would take for a formula gets an apostrophe.
 * @param {Profile} profile
 * @param {Sum[]} sums
 */
function csvOf(profile, sums) {
  const headings = profile.isDiff ? ["before", "after", "noise"] : ["self", "total"];
  const rows = sums.map((sum) => {
    const name = profile.names[sum.key];
    const { before, after, noise } = changeOf(profile, sum, name);
    const numbers = (profile.isDiff ? [before, after, noise] : [sum.self, sum.total]).map((value) => Number(value.toFixed(2)));
    return [`"${name.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`, ...numbers];
  });
  return [["method", ...headings.map((heading) => `${heading} (${profile.unit})`)], ...rows].map((row) => `${row.join(",")}\r\n`);
}

/**
 * @param {Profile} profile
 * @returns {string[]} For a diff, each line has the earlier count first.
 */
function collapsedOf({ names, nameId, parent, self, size, isDiff, firstBaseNode }) {
  const fields = names.map((name) => name.replaceAll(";", "|").replace(/\p{Cc}/gu, " "));
  /** @type {Map<string, number[]>} */
  const counts = new Map();
  for (let node = 1; node < size; node++) {
    const path = [];
    for (let at = node; at && self[node] > 0; at = parent[at]) {
      path.push(fields[nameId[at]]);
    }
    if (path.length > 0) {
      const stack = path.reverse().join(";");
      const sides = counts.get(stack) ?? [0, 0];
      sides[Number(node < firstBaseNode)] += self[node];
      counts.set(stack, sides);
    }
  }
  return [...counts].map(([stack, sides]) => `${stack} ${sides.slice(Number(!isDiff)).map((count) => Number(count.toFixed(3))).join(" ")}\n`);
}

/** @param {ExportSources} sources */
function watchExport({ profile, tableRows, picture, frameName }) {
  /** @returns {Promise<Blob>} */
  const png = () => new Promise((resolve, reject) => picture().toBlob((blob) => (blob ? resolve(blob) : reject(new Error("no picture")))));
  /** @type {(text: string) => Promise<void>} */
  const writeText = async (text) => navigator.clipboard.writeText(text);
  const actions = {
    "save-picture": async () => save(await png(), "png"),
    "copy-picture": () => copy("the picture", (async () => navigator.clipboard.write([new ClipboardItem({ "image/png": png() })]))()),
    "save-table": () => save(new Blob(csvOf(profile(), tableRows()), { type: "text/csv" }), "csv"),
    "save-stacks": () => save(new Blob(collapsedOf(profile())), "collapsed"),
    "copy-link": () => copy("the link", writeText(location.href)),
    "copy-name": () => (frameName() ? copy(frameName(), writeText(frameName())) : showNotice("First point at a frame, or zoom to one")),
  };
  for (const [id, action] of Object.entries(actions)) {
    byId(id).addEventListener("click", () => {
      action();
      closeMenus();
    });
  }
}
