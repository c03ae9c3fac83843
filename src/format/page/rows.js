// Tables whose rows work by pointer and by keyboard. Tab stops at one row of each, and the arrows do the rest.
/* global JAVA_PACKAGE, element, kindSwatch */
/* exported focusRowIn, nameCell, onActivate, rowTable */
"use strict";

/**
 * @param {(Node | string)[]} headings
 * @param {HTMLElement[]} rows
 * @returns {HTMLTableElement}
 */
function rowTable(headings, rows) {
  const body = element("tbody", ...rows);
  body.querySelector("tr[tabindex]")?.setAttribute("tabindex", "0");
  body.addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLTableRowElement) {
      body.querySelector('tr[tabindex="0"]')?.setAttribute("tabindex", "-1");
      target.tabIndex = 0;
    }
  });
  const head = element("thead", element("tr", ...headings.map((heading) => element("th", heading))));
  return /** @type {HTMLTableElement} */ (element("table.rows", head, body));
}

/**
 * @param {string} name
 * @param {number} kind
 * @returns {HTMLElement}
 */
function nameCell(name, kind) {
  const prefix = JAVA_PACKAGE.exec(name)?.[0] ?? "";
  const text = element("bdi", element("span.package", prefix), name.slice(prefix.length));
  text.dir = "ltr";
  const cell = element("td.name", element("div", kindSwatch(kind), element("span.text", text)));
  cell.title = name;
  return cell;
}

/**
 * @param {HTMLElement} row
 * @param {() => void} action
 * @returns {HTMLElement} The row.
 */
function onActivate(row, action) {
  row.tabIndex = -1;
  row.addEventListener("click", action);
  row.addEventListener("keydown", (event) => {
    const rows = [...(row.closest("section, aside, div")?.querySelectorAll("tr[tabindex]") ?? [])];
    const at = rows.indexOf(row);
    const next = { ArrowDown: rows[at + 1] ?? row, ArrowUp: rows[at - 1] ?? row, Home: rows[0], End: rows.at(-1) }[event.key];
    if (event.key === "Enter") {
      action();
    } else if (next instanceof HTMLElement) {
      event.preventDefault();
      event.stopPropagation();
      next.focus();
    }
  });
  return row;
}

/** @param {HTMLElement} part */
function focusRowIn(part) {
  const target = part.querySelector('tr[tabindex="0"]') ?? part.querySelector("[tabindex], button");
  /** @type {HTMLElement | null} */ (target)?.focus({ preventScroll: true });
}
