// The slow calls as a histogram and a list. Choosing one narrows the other views to its thread and its time.
/* global AXIS_HEIGHT, byId, element, formatNumber, formatValue, hideTooltip, onActivate, paintingOf, rowTable */
/* global showTooltip, swatch */
/* exported CallPanel */
"use strict";

/** For each part of a call, its colour and its name. */
const PARTS = new Map([
  ["running", ["running", "running"]],
  ["ready", ["ready", "waiting for a processor"]],
  ["locks", ["monitor", "waiting for locks"]],
  ["io", ["io", "in I/O"]],
  ["sleep", ["sleep", "sleeping or parked"]],
  ["pause", ["pause", "paused by the JVM"]],
  ["other", ["other", "blocked otherwise"]],
  ["unexplained", ["unexplained", "unexplained"]],
]);
const BARS_PER_DECADE = 6;

/** @param {Split} call */
function partsOf({ split }) {
  return [...PARTS].filter(([key]) => split[key] > 0).map(([key, [state, name]]) => ({ color: `var(--state-${state})`, name, time: split[key] }));
}

/**
 * @param {Split} call
 * @param {number} longest The duration that fills the width.
 */
function splitBar(call, longest) {
  const parts = partsOf(call).map(({ color, time }) => {
    const part = element("span");
    Object.assign(part.style, { background: color, flex: String(time) });
    return part;
  });
  const bar = element("div.split", ...parts);
  bar.style.width = `${(100 * call.duration) / longest}%`;
  return bar;
}

class CallPanel {
  #canvas = byId("histogram");
  #choose;
  #names;
  /** @type {PanelState | undefined} */
  #state;
  /** Bar i counts the calls from 10 ** ((first + i) / BARS_PER_DECADE) nanoseconds on. */
  #bars = { first: 0, counts: [0] };

  /**
   * @param {CallName[]} names
   * @param {Choose} choose
   */
  constructor(names, choose) {
    this.#names = names;
    this.#choose = choose;
    byId("call-name").append(...names.map(({ name }) => new Option(name || "(no name)", name)));
    this.#canvas.addEventListener("pointermove", (event) => {
      const [from, to] = [0, 1].map((step) => formatValue(this.#edgeOf(this.#barAt(event) + step), "ns"));
      showTooltip(event, `${from} to ${to}`, [["Calls", formatNumber(this.#bars.counts[this.#barAt(event)], "events")]]);
    });
    this.#canvas.addEventListener("pointerleave", hideTooltip);
    this.#canvas.addEventListener("click", (event) => {
      const slowest = Math.ceil(this.#edgeOf(this.#barAt(event) + 1));
      choose({ slowest: slowest === this.#state?.choices.slowest ? 0 : slowest });
    });
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /** @param {PanelState} state */
  show(state) {
    this.#state = state;
    const { model, choices } = state;
    const named = this.#names.find(({ name }) => name === choices.callName) ?? this.#names[0];
    this.#bars = model.keep("bars", [named], () => CallPanel.#count(model.recordings[0], named));
    model.keep("call list", [named, choices.slowest], () => this.#list(named, choices.slowest));
    byId("call-list").querySelectorAll("tr[data-rank]").forEach((row) => row.setAttribute("aria-selected", String(row.getAttribute("data-rank") === String(choices.call))));
    CallPanel.#explain(named.slow, named.slow?.slowest[choices.call - 1]);
    const percentiles = /** @type {const} */ (["p50", "p90", "p99", "longest"]).map((key) => `${key} ${formatValue(named[key] ?? 0, "ns")}`.replaceAll(" ", "\u00a0"));
    byId("percentiles").textContent = named.count ? percentiles.join(" \u00b7 ") : "";
    byId("scale").replaceChildren(named.count ? `${formatNumber(named.count, "events")} calls${named.threw ? `, of which ${named.threw} threw` : ""}` : "");
    this.#draw();
  }

  /**
   * Other tools' files have no counts of durations, but only the recorded calls.
   * @param {Recording} recording
   * @param {CallName} named
   */
  static #count({ durations, intervals }, { name, count }) {
    const calls = count ? durations : intervals.map((each) => ({ name: each.name, duration: (each.to - each.from) * 1e6, count: 1 }));
    /** @type {number[]} */
    const counts = [];
    for (const call of calls.filter((each) => each.name === name)) {
      const bar = Math.floor(Math.log10(Math.max(1, call.duration)) * BARS_PER_DECADE);
      counts[bar] = (counts[bar] ?? 0) + call.count;
    }
    const first = Math.max(0, counts.findIndex(Boolean) - 1);
    return { first, counts: [...Array.from(counts.slice(first), (each) => each ?? 0), 0] };
  }

  /** @param {number} bar */
  #edgeOf(bar) {
    return 10 ** ((this.#bars.first + bar) / BARS_PER_DECADE);
  }

  /** @param {MouseEvent} event */
  #barAt({ offsetX }) {
    return Math.min(Math.max(0, Math.floor((offsetX / this.#canvas.clientWidth) * this.#bars.counts.length)), this.#bars.counts.length - 1);
  }

  /** @param {SlowCall} call */
  #select({ start, duration, tid, thread, virtual_thread }) {
    const { threads, runStart, events } = /** @type {PanelState} */ (this.#state).model.recordings[0];
    const row = threads.id.findIndex((id, each) => each > 0 && id === tid && threads.name[each] === thread);
    const event = ["wall", "cpu"].find((name) => events.some((each) => each.name === name));
    const label = virtual_thread && `sonde.virtual_thread=${virtual_thread}`;
    return { ...(event && { event }), from: runStart + start / 1e6, to: runStart + (start + duration) / 1e6, thread: row > 0 && !label ? String(row) : "", label, state: "", depth: 0, at: 0 };
  }

  /**
   * @param {CallName} named
   * @param {number} slowest Slower calls are left out, unless it is 0.
   */
  #list({ slow }, slowest) {
    const calls = (slow?.slowest ?? []).map((call, i) => ({ call, rank: i + 1 })).filter(({ call }) => !slowest || call.duration <= slowest);
    const rows = calls.map(({ call, rank }) => {
      const row = element("tr", element("td", formatValue(call.duration, "ns")), element("td.muted", `${(call.start / 1e9).toFixed(3)} s`), element("td", splitBar(call, calls[0].call.duration)));
      row.dataset.rank = String(rank);
      const deselected = { call: 0, from: 0, to: 0, thread: "", label: "", depth: 0, at: 0 };
      return onActivate(row, () => this.#choose(this.#state?.choices.call === rank ? deselected : { ...this.#select(call), call: rank }));
    });
    const heading = slowest ? `Up to ${formatValue(slowest, "ns")}` : slow && slow.count > rows.length ? `The slowest ${rows.length} of ${slow.count}` : `${rows.length} slow calls`;
    const none = slowest ? "No call that fast was recorded as slow. Click the bar again for all." : "No recorded call has lasted 1 ms.";
    byId("call-list").replaceChildren(rows.length ? rowTable(["Took", "At", heading], rows) : element("p.muted", none));
  }

  /**
   * @param {SlowCalls | undefined} slow
   * @param {SlowCall | undefined} call Without one, the average.
   */
  static #explain(slow, call) {
    const shown = call ?? slow?.average;
    if (!slow || !shown) {
      byId("call-detail").replaceChildren();
      return;
    }
    const about = call ? [call.thread && `in ${call.thread}`, call.outcome !== "returned" && call.outcome, call.trace_id && `trace ${call.trace_id}`] : ["on average. Click a call for its stacks"];
    const parts = partsOf(shown).filter(({ time }) => time >= shown.duration / 200).sort((a, b) => b.time - a.time);
    const places = call ? [] : slow.places.map(({ time, place }) => element("tr", element("td", formatValue(time, "ns")), Object.assign(element("td.name", element("div", element("span.text", element("bdi", place)))), { title: place })));
    byId("call-detail").replaceChildren(
      element("p", element("b", formatValue(shown.duration, "ns")), ` ${about.filter(Boolean).join(", ")}`),
      splitBar(shown, shown.duration),
      element("ul", ...parts.map(({ color, name, time }) => element("li", swatch(color), `${formatValue(time, "ns")} ${name}`))),
      ...(places.length ? [rowTable(["", "Where they spend more than usual calls"], places)] : []),
    );
  }

  /** Both axes are logarithmic, so that one slow call shows beside a million quick ones. */
  #draw() {
    if (!this.#state || !this.#canvas.clientWidth) {
      return;
    }
    const { context, width, height, palette } = paintingOf(this.#canvas, this.#state.palette);
    const { first, counts } = this.#bars;
    const { slowest, callName } = this.#state.choices;
    const quickestSlow = this.#names.find(({ name }) => name === callName)?.slow?.slowest.at(-1)?.duration ?? Infinity;
    const [step, bottom, peak] = [width / counts.length, height - AXIS_HEIGHT, Math.log1p(Math.max(1, ...counts))];
    const labelStep = BARS_PER_DECADE * Math.ceil(45 / (step * BARS_PER_DECADE));
    counts.forEach((count, bar) => {
      context.fillStyle = this.#edgeOf(bar + 1) > quickestSlow ? palette.call : palette.accent;
      context.globalAlpha = slowest && this.#edgeOf(bar) >= slowest - 1 ? 0.25 : 0.8;
      context.fillRect(Math.round(bar * step), bottom, Math.max(1, Math.round(step) - 1), (-bottom * Math.log1p(count)) / peak);
      context.globalAlpha = 1;
      context.fillStyle = palette.muted;
      if ((first + bar) % labelStep === 0 || (counts.length <= BARS_PER_DECADE && bar === 1)) {
        context.fillRect(Math.round(bar * step), bottom + 3, 1, AXIS_HEIGHT - 6);
        context.fillText(formatValue(this.#edgeOf(bar), "ns").replace(".00", ""), bar * step + 4, height - 4);
      }
    });
  }
}
