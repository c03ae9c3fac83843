// The buttons and menus. Each is tied to a choice by its data-choice, and to one value of it by data-value.
/* global byId, element */
/* exported closeMenus, showChoices, watchToolbar */
"use strict";

/** @returns {HTMLButtonElement[]} */
function choiceControls() {
  return [.../** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll("[data-choice]"))];
}

/**
 * @param {EventTarget | null} [except] A menu that has this in it stays open.
 * @returns {boolean} Whether any was open.
 */
function closeMenus(except = null) {
  const open = [...document.querySelectorAll(".menu[open]")].filter((menu) => !(except instanceof Node && menu.contains(except)));
  open.forEach((menu) => menu.removeAttribute("open"));
  return open.length > 0;
}

/**
 * @param {Recording} recording
 * @param {Choose} choose
 */
function watchToolbar({ events }, choose) {
  for (const { name } of events.length > 1 ? events : []) {
    const button = element("button", name);
    Object.assign(button.dataset, { choice: "event", value: name });
    byId("events").append(button);
  }
  for (const control of choiceControls()) {
    const { choice = "", value } = control.dataset;
    if (control.tagName === "BUTTON") {
      control.addEventListener("click", () => choose({ [choice]: value ?? control.getAttribute("aria-pressed") !== "true" }));
    } else {
      control.addEventListener("input", () => choose({ [choice]: control.value }, choice === "search" && location.hash.includes("search=")));
    }
  }
  document.addEventListener("pointerdown", ({ target }) => closeMenus(target));
}

/**
 * A switch that the reader has turned on is out of sight in its menu, so it also gets a chip that turns it off.
 * @param {Choices} choices
 * @param {Choices} defaults
 */
function showChoices(choices, defaults) {
  const chips = [];
  for (const control of choiceControls()) {
    const name = /** @type {keyof Choices} */ (control.dataset.choice);
    if (control.tagName === "BUTTON") {
      control.setAttribute("aria-pressed", String(choices[name] === (control.dataset.value ?? true)));
    } else if (control.value !== String(choices[name])) {
      control.value = String(choices[name]);
    }
    control.classList.toggle("narrows", control.parentElement === byId("stack-bar") && Boolean(choices[name]));
    if (choices[name] === true && !defaults[name] && !control.hidden) {
      const chip = element("button.chip", element("span", control.textContent ?? ""));
      chip.title = "Turn this off";
      chip.addEventListener("click", () => control.click());
      chips.push(chip);
    }
  }
  byId("switches").replaceChildren(...chips);
}
