// Every method with its self and total, in a sortable table.
/* global byId, cellsOf, columnsOf, element, nameCell, onActivate, rowTable, tally */
/* exported MethodTable */
"use strict";

const ROWS_AT_ONCE = 200;

class MethodTable {
  #choose;
  /** @type {WeakMap<Profile, Sum[]>} */
  #sums = new WeakMap();
  /** @type {unknown[]} What the rows were made from. */
  #shown = [];

  /** @param {Choose} choose */
  constructor(choose) {
    this.#choose = choose;
  }

  /**
   * @param {Profile} profile
   * @param {Matches | null} matches Only these are listed.
   * @param {string} sort
   * @returns {Sum[]}
   */
  rowsOf(profile, matches, sort) {
    const sums = this.#sums.get(profile) ?? tally(profile, (node) => profile.nameId[node]);
    this.#sums.set(profile, sums);
    const { id, sign } = MethodTable.#orderOf(profile, sort);
    const value = columnsOf(profile).find((column) => column.id === id)?.value;
    return sums
      .filter(({ key }) => !matches || matches.byNameId[key])
      .map((sum) => ({ sum, value: value ? value(sum, profile.names[sum.key]) : sum.key }))
      .sort((a, b) => sign * (a.value - b.value || a.sum.total - b.sum.total) || a.sum.key - b.sum.key)
      .map(({ sum }) => sum);
  }

  /**
   * @param {Profile} profile
   * @param {Matches | null} matches
   * @param {string} sort
   */
  show(profile, matches, sort) {
    const inputs = [profile, matches, sort];
    if (inputs.every((input, i) => input === this.#shown[i])) {
      return;
    }
    this.#shown = inputs;
    const { id: sortId, sign } = MethodTable.#orderOf(profile, sort);
    const headings = [...columnsOf(profile), { id: "name", label: "Method" }].map(({ id, label }) => {
      const button = element("button", label, id === sortId ? ` ${sign > 0 ? "\u25b4" : "\u25be"}` : "");
      const ascends = id === sortId ? sign < 0 : id === "name";
      button.dataset.column = id;
      button.addEventListener("click", () => {
        this.#choose({ sort: ascends ? `+${id}` : id });
        /** @type {HTMLElement | null} */ (byId("table").querySelector(`[data-column="${id}"]`))?.focus();
      });
      return label && button;
    });
    byId("table").replaceChildren(rowTable(headings, this.#makeRows(profile, this.rowsOf(profile, matches, sort))));
    byId("table").scrollTop = 0;
  }

  /**
   * @param {Profile} profile
   * @param {string} sort
   */
  static #orderOf(profile, sort) {
    const ids = [...columnsOf(profile).map(({ id }) => id), "name"];
    return { id: ids.find((id) => id === sort.replace("+", "")) ?? ids[0], sign: sort.startsWith("+") ? 1 : -1 };
  }

  /**
   * @param {Profile} profile
   * @param {Sum[]} sums
   * @returns {HTMLElement[]}
   */
  #makeRows(profile, sums) {
    const columns = columnsOf(profile);
    const rows = sums.slice(0, ROWS_AT_ONCE).map((sum) => {
      const name = profile.names[sum.key];
      const row = element("tr", ...cellsOf(columns, sum, name), nameCell(name, sum.kind));
      return onActivate(row, () => this.#choose({ method: profile.table.methodOf(sum.key) }));
    });
    const rest = sums.slice(ROWS_AT_ONCE);
    const more = element("tr.more", ...columns.map(() => element("td")), element("td", `${rest.length.toLocaleString("en-US")} more`));
    const showMore = () => {
      const added = this.#makeRows(profile, rest);
      more.replaceWith(...added);
      added[0].focus();
    };
    return rest.length > 0 ? [...rows, onActivate(more, showMore)] : rows;
  }
}
