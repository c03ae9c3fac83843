// One method's lines, callers and callees, beside whichever view is open.
/* global byId, cellsOf, columnsOf, element, focusRowIn, nameCell, onActivate, rowTable, tally */
/* exported showMethod */
"use strict";

const ROWS_PER_LIST = 100;
const CONTEXT_LINES = 2;

/**
 * @param {Profile} profile
 * @param {number} id Of the method's name.
 * @param {Recording} recording
 * @param {PageOptions["source"]} source
 * @returns {Map<number, string>} The lines of its file that the page has.
 */
function codeOf(profile, id, { frames }, source) {
  const owner = frames.classOf(profile.table.ids[0].frames.indexOf(id, 1));
  return new Map(source.filter(([name]) => owner === name || owner.startsWith(`${name}$`)).map(([, number, text]) => [number, text]));
}

/**
 * With their code the lines stand in their order, and otherwise the hottest come first.
 * @param {Column[]} columns
 * @param {Sum[]} sums
 * @param {Map<number, string>} code
 * @returns {HTMLElement[]}
 */
function lineTable(columns, sums, code) {
  const hottest = new Map(sums.sort((a, b) => b.self - a.self || b.total - a.total).slice(0, ROWS_PER_LIST).map((sum) => [sum.key, sum]));
  /** @param {number} number */
  const isNear = (number) => [...hottest.keys()].some((line) => Math.abs(line - number) <= CONTEXT_LINES);
  const context = [...code.keys()].filter(isNear);
  const numbers = context.length ? [...new Set([...hottest.keys(), ...context])].sort((a, b) => a - b) : [...hottest.keys()];
  const indent = Math.min(...context.map((number) => code.get(number)?.search(/\S/) ?? -1).filter((size) => size >= 0));
  const rows = numbers.map((number, i) => {
    const sum = hottest.get(number);
    const text = element("td.code", code.get(number)?.slice(indent) ?? "");
    text.title = text.textContent ?? "";
    const row = element("tr", ...(sum ? cellsOf(columns, sum, "") : columns.map(() => element("td"))), element("td.muted", String(number)), text);
    row.classList.toggle("context", !sum);
    row.classList.toggle("after-gap", context.length > 0 && i > 0 && numbers[i - 1] < number - 1);
    return row;
  });
  return rows.length ? [rowTable([...columns.map(({ label }) => label), "Line", context.length ? "Code" : ""], rows)] : [];
}

/**
 * @param {Profile} profile Without lines in its names, and not folded.
 * @param {string} method Empty hides the panel.
 * @param {Recording} recording
 * @param {PageOptions["source"]} source
 * @param {Choose} choose
 */
function showMethod(profile, method, recording, source, choose) {
  const panel = byId("method");
  const hadFocus = panel.contains(document.activeElement);
  panel.hidden = !method;
  if (!method) {
    return;
  }
  const { names, nameId, parent, line, kind } = profile;
  const id = names.indexOf(method, 1);
  const all = columnsOf(profile);
  const columns = profile.isDiff ? all.filter(({ isOfSelf }) => !isOfSelf) : all;
  const ofTotal = columns.filter(({ isOfSelf }) => !isOfSelf);
  /** @type {Map<number, number>} */
  const kinds = new Map();

  /** @type {(title: string, sums: Sum[]) => HTMLElement[]} */
  const list = (title, sums) => {
    const rows = sums.sort((a, b) => b.total - a.total).slice(0, ROWS_PER_LIST).map((sum) => {
      const row = element("tr", ...cellsOf(ofTotal, sum, names[sum.key]), nameCell(names[sum.key], kinds.get(sum.key) ?? 0));
      return onActivate(row, () => choose({ method: names[sum.key] }));
    });
    const heading = rows.length < sums.length ? `${title}: the first ${rows.length} of ${sums.length}` : title;
    return rows.length ? [rowTable([...ofTotal.map(({ label }) => label), heading], rows)] : [];
  };
  /** @param {number} node */
  const keyOf = (node) => {
    kinds.set(nameId[node], kind[node]);
    return nameId[node];
  };

  const own = tally(profile, (node) => (nameId[node] === id ? 0 : -1)).map((sum) => element("tr", ...cellsOf(columns, sum, method), element("td")));
  const callers = tally(profile, (node) => (nameId[node] === id && parent[node] ? keyOf(parent[node]) : -1));
  const callees = tally(profile, (node) => (nameId[parent[node]] === id ? keyOf(node) : -1));
  const lines = tally(profile, (node) => (nameId[node] === id && line[node] ? line[node] : -1));
  byId("method-name").textContent = method;
  byId("method-lists").replaceChildren(
    own.length ? rowTable([...columns.map(({ label }) => label), ""], own) : element("p", "Not in this selection"),
    ...lineTable(columns, lines, lines.length ? codeOf(profile, id, recording, source) : new Map()),
    ...list("Callers", callers),
    ...list("Callees", callees),
  );
  if (hadFocus) {
    focusRowIn(panel);
  }
}
