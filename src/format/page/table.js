// Every method with its self and total, in a sortable table.
/* global byId, columnsOf, element, headingRow, nameCell, onActivate, tally */
/* exported MethodTable */
"use strict";

const ROWS_AT_ONCE = 200;

class MethodTable {
  #choose;
  /** @type {WeakMap<Profile, Sum[]>} */
  #sums = new WeakMap();
  /** @type {unknown[]} What the rows were made from. */
  #shown = [];

  /** @param {(changes: Partial<Choices>) => void} choose */
  constructor(choose) {
    this.#choose = choose;
  }

  /**
   * @param {Profile} profile
   * @param {Matches | null} matches Only these are listed.
   * @param {string} sort
   */
  show(profile, matches, sort) {
    const inputs = [profile, matches, sort];
    if (inputs.every((input, i) => input === this.#shown[i])) {
      return;
    }
    this.#shown = inputs;
    const sums = this.#sums.get(profile) ?? tally(profile, (node) => profile.nameId[node]);
    this.#sums.set(profile, sums);

    const columns = columnsOf(profile);
    const sortId = sort.replace("+", "");
    const sign = sort.startsWith("+") ? 1 : -1;
    const value = columns.find(({ id }) => id === sortId)?.value;
    const rows = sums.filter(({ key }) => !matches || matches.byNameId[key]);
    rows.sort((a, b) => sign * (value ? value(a) - value(b) || a.total - b.total : a.key - b.key) || a.key - b.key);

    const buttons = [...columns, { id: "name", label: "Method" }].map(({ id, label }) => {
      const button = element("button", label, id === sortId ? ` ${sign > 0 ? "\u25b4" : "\u25be"}` : "");
      const ascends = id === sortId ? sign < 0 : id === "name";
      button.addEventListener("click", () => this.#choose({ sort: ascends ? `+${id}` : id }));
      return button;
    });
    const body = element("tbody");
    byId("table").replaceChildren(element("table.rows", headingRow(buttons), body));
    this.#addRows(body, profile, rows, 0);
  }

  /**
   * @param {HTMLElement} body
   * @param {Profile} profile
   * @param {Sum[]} rows
   * @param {number} first
   */
  #addRows(body, profile, rows, first) {
    const columns = columnsOf(profile);
    const end = first + ROWS_AT_ONCE;
    for (const sum of rows.slice(first, end)) {
      const method = profile.names[sum.key];
      const row = element("tr", ...columns.map(({ cell }) => cell(sum)), nameCell(method, sum.kind));
      body.append(onActivate(row, () => this.#choose({ method })));
    }
    if (end < rows.length) {
      const label = `${(rows.length - end).toLocaleString("en-US")} more`;
      const more = element("tr.more", ...columns.map(() => element("td")), element("td.name", label));
      const showMore = () => {
        more.remove();
        this.#addRows(body, profile, rows, end);
      };
      body.append(onActivate(more, showMore));
    }
  }
}
