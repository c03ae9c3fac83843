// The keyboard. A button's data-key presses it, also while its menu is closed.
/* global byId, closeMenus */
/* exported watchKeys */
"use strict";

/**
 * @param {(key: string) => (() => void) | undefined} actionFor For the keys that no button has.
 * @param {(clears: boolean) => void} leaveSearch
 */
function watchKeys(actionFor, leaveSearch) {
  const field = /** @type {HTMLInputElement} */ (byId("search"));
  /** @param {string} key */
  const pressFor = (key) => {
    const button = [...document.querySelectorAll("button")].find((each) => each.dataset.key === key && !each.closest("[hidden]"));
    return button && (() => button.click());
  };
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    const isForMenu = target instanceof HTMLSelectElement && key.startsWith("Arrow");
    if (hasModifier ? key === "f" && !event.altKey : key === "/" && target !== field) {
      event.preventDefault();
      field.focus();
      field.select();
    } else if (target === field) {
      if (key === "Escape" || key === "Enter") {
        event.preventDefault();
        leaveSearch(key === "Escape");
      }
    } else if (!hasModifier && !isForMenu && !byId("keys").hasAttribute("open") && !(key === "Escape" && closeMenus())) {
      const action = pressFor(key) ?? actionFor(key);
      if (action) {
        event.preventDefault();
        action();
      }
    }
  });
}
