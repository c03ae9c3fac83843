// Fills the menus of processes, threads, states and labels. Each shows the shares within what the others keep.
/* global STATES, SampleSet, byId, element, formatPercent, programOf */
/* exported showMenus */
"use strict";

const MOST_OPTIONS = 1000;
const BY_NUMBERS = new Intl.Collator("en", { numeric: true }).compare;

/** @typedef {{value: string, text: string, weight: number}} Entry */

/**
 * @param {Entry[]} entries
 * @param {number} whole
 */
function optionsOf(entries, whole) {
  return entries
    .sort((a, b) => b.weight - a.weight || BY_NUMBERS(a.text, b.text))
    .slice(0, MOST_OPTIONS)
    .map(({ value, text, weight }) => new Option(`${text} \u00b7 ${formatPercent(weight, whole)}`, value));
}

/**
 * @param {string} label
 * @param {HTMLElement[]} options
 */
function section(label, options) {
  return options.length ? [Object.assign(element("optgroup", ...options), { label })] : [];
}

/**
 * A choice that this event has no samples for stays in its menu, so that it can be seen and undone.
 * @param {string} id
 * @param {string} first What the empty choice is called.
 * @param {HTMLElement[]} rest
 * @param {string} chosen
 * @param {string} [caption] Of the chosen one, in case it is not among the rest.
 */
function fillMenu(id, first, rest, chosen, caption = chosen) {
  const menu = /** @type {HTMLSelectElement} */ (byId(id));
  menu.replaceChildren(new Option(first, ""), ...rest);
  if (![...menu.options].some(({ value }) => value === chosen)) {
    menu.append(new Option(caption, chosen));
  }
  menu.hidden = menu.length === 1;
}

/**
 * @param {SampleSet} set
 * @param {Float64Array} column
 * @returns {Map<number, number>} The weight of each number in the column but 0.
 */
function weighBy({ rows, weights }, column) {
  /** @type {Map<number, number>} */
  const sums = new Map();
  for (let i = 0; i < rows.length; i++) {
    const key = column[rows[i]];
    if (key) {
      sums.set(key, (sums.get(key) ?? 0) + weights[rows[i]]);
    }
  }
  return sums;
}

/** @param {SampleSet} set */
function wholeOf({ rows, weights }) {
  let sum = 0;
  for (let i = 0; i < rows.length; i++) {
    sum += weights[rows[i]];
  }
  return sum;
}

/**
 * Members with one name become one entry, which stands above them.
 * @param {(Entry & {group: string})[]} members
 * @param {(group: string) => string} valueOf
 * @param {string} noun
 * @param {number} whole
 * @param {boolean} isDiff Then only the groups mean anything.
 */
function groupedOptions(members, valueOf, noun, whole, isDiff) {
  /** @type {Map<string, Entry[]>} */
  const groups = new Map();
  members.forEach((member) => groups.get(member.group)?.push(member) ?? groups.set(member.group, [member]));
  const joined = [...groups].map(([group, all]) => ({
    value: valueOf(group),
    text: all.length > 1 ? `${group} (${all.length} ${noun})` : group,
    weight: all.reduce((sum, { weight }) => sum + weight, 0),
  }));
  const parted = members.filter(({ group }) => !isDiff && Number(groups.get(group)?.length) > 1);
  return [...optionsOf(joined, whole), ...section(`Single ${noun}`, optionsOf(parted, whole))];
}

/**
 * @param {SampleSet} set
 * @param {Choices} choices
 */
function showLabelMenus(set, { label, group }) {
  const { labels } = set.recording;
  const whole = wholeOf(set);
  const byKey = [...labels.weigh(set)].filter(([key]) => key && key !== "process" && !key.startsWith("sonde.")).sort(([a], [b]) => (a < b ? -1 : 1));
  const sections = byKey.flatMap(([key, values]) => {
    const rest = whole - [...values.values()].reduce((sum, weight) => sum + weight, 0);
    const options = optionsOf([...values].map(([value, weight]) => ({ value: `${key}=${value}`, text: `${key}=${value}`, weight })), whole);
    return section(key, [...options, ...optionsOf(rest > 0 ? [{ value: `${key}=`, text: `No ${key}`, weight: rest }] : [], whole)]);
  });
  const groups = byKey.filter(([key]) => !labels.isOwnKey(key)).map(([key]) => new Option(`By ${key}`, key));
  fillMenu("label", "All labels", sections, label);
  fillMenu("group", "Not by label", groups.length ? [...groups, new Option("By every label", "*")] : [], groups.length ? group : "");
}

/**
 * Also hides the switches that the event has nothing for.
 * @param {Model} model
 * @param {Choices} choices
 * @param {SampleSet} chosen The samples that all the menus keep.
 */
function showMenus(model, choices, chosen) {
  const [recording] = model.recordings;
  const { samples, threads, frames, labels } = recording;
  const isDiff = model.recordings.length > 1;
  /** @param {"process" | "thread" | "state" | "label"} menu */
  const without = (menu) => (choices[menu] ? new SampleSet(recording, { ...choices, [menu]: "" }, model.weighsValue(choices)) : chosen);

  const processes = [...(labels.weigh(without("process")).get("process") ?? [])].map(([value, weight]) => ({ value, text: value, weight, group: programOf(value) }));
  const processOptions = groupedOptions(processes, (program) => program, "processes", wholeOf(without("process")), isDiff);
  fillMenu("process", "All processes", processes.length > 1 ? processOptions : [], choices.process);

  const members = [...weighBy(without("thread"), samples.thread)].map(([row, weight]) => ({ value: String(row), text: threads.caption[row].slice(1, -1), weight, group: threads.pool[row] }));
  const threadOptions = groupedOptions(members, (pool) => `[${pool}]`, "threads", wholeOf(without("thread")), isDiff);
  fillMenu("thread", "All threads", threadOptions, choices.thread, (threads.caption[Number(choices.thread)] ?? choices.thread).slice(1, -1));

  const states = [...weighBy(without("state"), samples.state)].map(([code, weight]) => ({ value: STATES[code], text: STATES[code], weight }));
  fillMenu("state", "All states", states.length ? [new Option("Off CPU", "off"), ...optionsOf(states, wholeOf(without("state")))] : [], choices.state);
  showLabelMenus(without("label"), choices);

  const unit = recording.events.find(({ name }) => name === choices.event)?.unit;
  const usuallyWeighsValue = model.weighsValue({ ...choices, otherWeight: false });
  byId("weigh").textContent = usuallyWeighsValue ? "Count samples" : unit === "bytes" ? "In bytes" : unit === "ns" ? "In time" : "In events";
  const wanted = {
    threads: members.length > 0,
    pools: !isDiff && (members.length > 0 || processes.length > 0),
    holders: choices.holders || chosen.rows.some((row) => samples.holder[row]),
    lines: frames.line.some(Boolean),
    shares: isDiff,
    weigh: usuallyWeighsValue !== model.weighsValue({ ...choices, otherWeight: true }) && (unit !== "events" || chosen.rows.some((row) => samples.count[row] !== samples.value[row])),
  };
  Object.entries(wanted).forEach(([id, isWanted]) => (byId(id).hidden = !isWanted));
}
