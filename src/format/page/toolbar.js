// The buttons and menus. Each is tied to a choice by its data-choice, and to one value of it by data-value.
/* global STATES, SampleSet, byId, element, formatPercent, formatTime, formatValue */
/* exported showChoices, showMenus, showTotal, watchToolbar */
"use strict";

/** @returns {HTMLButtonElement[]} */
function choiceControls() {
  return [.../** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll("[data-choice]"))];
}

/**
 * @param {Recording} recording
 * @param {(changes: Partial<Choices>) => void} choose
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
      control.addEventListener("input", () => choose({ [choice]: choice === "thread" ? Number(control.value) : control.value }));
    }
  }
}

/** @param {Choices} choices */
function showChoices(choices) {
  for (const control of choiceControls()) {
    const chosen = choices[/** @type {keyof Choices} */ (control.dataset.choice)];
    if (control.tagName === "BUTTON") {
      control.setAttribute("aria-pressed", String(chosen === (control.dataset.value ?? true)));
    } else if (control.value !== String(chosen)) {
      control.value = String(chosen);
    }
  }
}

/**
 * A choice that this event has no samples for stays in its menu, so that it can be seen and undone.
 * @param {SampleSet} set
 * @param {number} whole Its weight.
 * @param {Choices} choices
 */
function showLabelMenus(set, whole, { label, group }) {
  const { labels } = set.recording;
  const byKey = [...labels.weigh(set)].filter(([key]) => key).sort(([a], [b]) => (a < b ? -1 : 1));
  const sections = byKey.map(([key, values]) => {
    const rest = whole - [...values.values()].reduce((sum, weight) => sum + weight, 0);
    const options = [...values]
      .sort((a, b) => b[1] - a[1])
      .map(([value, weight]) => new Option(`${key}=${value} \u00b7 ${formatPercent(weight, whole)}`, `${key}=${value}`));
    const without = rest > 0 ? [new Option(`No ${key} \u00b7 ${formatPercent(rest, whole)}`, `${key}=`)] : [];
    return Object.assign(element("optgroup", ...options, ...without), { label: key });
  });
  const groups = byKey.filter(([key]) => !labels.isOwnKey(key)).map(([key]) => new Option(`By ${key}`, key));
  /** @type {(id: string, chosen: string, first: HTMLOptionElement, rest: HTMLElement[]) => void} */
  const fill = (id, chosen, first, rest) => {
    const menu = /** @type {HTMLSelectElement} */ (byId(id));
    menu.replaceChildren(first, ...rest);
    if (chosen !== "*" && ![...menu.options].some(({ value }) => value === chosen)) {
      menu.append(new Option(chosen, chosen));
    }
    menu.hidden = menu.length === 1;
  };
  fill("label", label, new Option("All labels", ""), sections);
  fill("group", group, new Option("Not by label", ""), groups.length ? [...groups, new Option("By every label", "*")] : []);
}

/**
 * Fills the menus for an event, and hides the controls that it has nothing for.
 * @param {Recording[]} recordings
 * @param {Choices} choices
 */
function showMenus(recordings, choices) {
  const [recording] = recordings;
  const { samples, threads, frames } = recording;
  const set = new SampleSet(recording, { ...choices, thread: 0, state: "", label: "" });
  const { rows, weights } = set;
  const whole = rows.reduce((sum, row) => sum + weights[row], 0);
  /** @type {(column: Float64Array, option: (key: number) => [string, string]) => HTMLOptionElement[]} */
  const options = (column, option) => {
    /** @type {Map<number, number>} */
    const sums = new Map();
    rows.forEach((row) => column[row] && sums.set(column[row], (sums.get(column[row]) ?? 0) + weights[row]));
    return [...sums]
      .sort((a, b) => b[1] - a[1])
      .map(([key, sum]) => new Option(`${option(key)[0]} \u00b7 ${formatPercent(sum, whole)}`, option(key)[1]));
  };
  const threadOptions = options(samples.thread, (key) => [threads.caption[key].slice(1, -1), String(key)]);
  const stateOptions = options(samples.state, (key) => [STATES[key], STATES[key]]);
  byId("thread").replaceChildren(new Option("All threads", "0"));
  threadOptions.forEach((option) => byId("thread").append(option));
  byId("state").replaceChildren(new Option("All states", ""), new Option("Off CPU", "off"), ...stateOptions);
  showLabelMenus(set, whole, choices);

  const unit = recording.events.find(({ name }) => name === choices.event)?.unit;
  byId("weigh").textContent = unit === "bytes" ? "In bytes" : unit === "ns" ? "In time" : "In events";
  const isTimed = rows.some((row) => samples.time[row] >= 0);
  const wanted = {
    thread: threadOptions.length > 0 && recordings.length === 1,
    threads: threadOptions.length > 0,
    state: stateOptions.length > 0,
    holders: rows.some((row) => samples.holder[row]),
    lines: frames.line.some(Boolean),
    weigh: unit !== "events" || rows.some((row) => samples.count[row] !== samples.value[row]),
    heat: isTimed,
    timeline: isTimed,
  };
  Object.entries(wanted).forEach(([id, isWanted]) => (byId(id).hidden = !isWanted));
}

/**
 * @param {Profile} profile
 * @param {SampleSet} set
 * @param {TimeRange | null} range
 */
function showTotal({ ownTotal, unit }, { rows, weights, recording }, range) {
  byId("total").textContent = formatValue(ownTotal, unit);
  byId("empty").hidden = ownTotal > 0;
  byId("range").hidden = !range;
  if (range) {
    const untimed = rows.reduce((sum, row) => sum + (recording.samples.time[row] >= 0 ? 0 : weights[row]), 0);
    const rest = untimed > 0 ? `, without ${formatValue(untimed, unit)} of unknown time` : "";
    byId("range").textContent = `${formatTime(range.from)} to ${formatTime(range.to)}${rest} \u00d7`;
  }
}
