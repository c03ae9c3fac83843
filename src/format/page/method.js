// One method's callers, callees and lines, beside whichever view is open.
/* global byId, columnsOf, element, headingRow, nameCell, onActivate, tally */
/* exported showMethod */
"use strict";

const ROWS_PER_LIST = 100;

/**
 * @param {Profile} profile
 * @param {string} method Empty hides the panel.
 * @param {(changes: Partial<Choices>) => void} choose
 */
function showMethod(profile, method, choose) {
  byId("method").hidden = !method;
  if (!method) {
    return;
  }
  const { names, nameId, parent, line, kind } = profile;
  const id = names.indexOf(method, 1);
  const columns = columnsOf(profile);
  const shown = columns.slice(1);
  /** @type {Map<number, number>} */
  const kinds = new Map();

  /** @type {(title: string, sums: Sum[], row: (sum: Sum, cells: HTMLElement[]) => HTMLElement) => HTMLElement[]} */
  const list = (title, sums, row) => {
    const rows = sums.sort((a, b) => b.total - a.total).slice(0, ROWS_PER_LIST);
    const heading = rows.length < sums.length ? `${title}: the first ${rows.length} of ${sums.length}` : title;
    const body = element("tbody", ...rows.map((sum) => row(sum, shown.map(({ cell }) => cell(sum)))));
    return rows.length ? [element("table.rows", headingRow([...shown.map(({ label }) => label), heading]), body)] : [];
  };
  /** @type {(sum: Sum, cells: HTMLElement[]) => HTMLElement} */
  const link = ({ key }, cells) =>
    onActivate(element("tr", ...cells, nameCell(names[key], kinds.get(key) ?? 0)), () => choose({ method: names[key] }));
  /** @param {number} node */
  const keyOf = (node) => {
    kinds.set(nameId[node], kind[node]);
    return nameId[node];
  };

  const own = tally(profile, (node) => (nameId[node] === id ? 0 : -1)).map((sum) =>
    element("tr", ...columns.map(({ cell }) => cell(sum)), element("td")),
  );
  const callers = tally(profile, (node) => (nameId[node] === id && parent[node] ? keyOf(parent[node]) : -1));
  const callees = tally(profile, (node) => (nameId[parent[node]] === id ? keyOf(node) : -1));
  const lines = tally(profile, (node) => (nameId[node] === id && line[node] ? line[node] : -1));
  byId("method-name").textContent = method;
  byId("method-lists").replaceChildren(
    own.length
      ? element("table.rows", headingRow([...columns.map(({ label }) => label), ""]), element("tbody", ...own))
      : element("p", "Not in this selection"),
    ...list("Callers", callers, link),
    ...list("Callees", callees, link),
    ...list("Lines", lines, ({ key }, cells) => element("tr", ...cells, element("td.name", String(key)))),
  );
}
