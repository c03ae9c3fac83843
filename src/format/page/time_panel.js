// The upper part of the page, which shows the run over time in one of several ways.
/* global CallPanel, MemoryPanel, Strip, Timeline, byId */
/* exported TimePanel */
"use strict";

/** @typedef {{model: Model, choices: Choices, derived: Derived, palette: Palette}} PanelState */

class TimePanel {
  #panels;

  /**
   * @param {Recording} recording
   * @param {PageOptions} options
   * @param {Choose} choose
   */
  constructor(recording, options, choose) {
    const isTimed = recording.duration > 0 && recording.samples.time.some((time, row) => row > 0 && time >= 0);
    const strip = new Strip(choose);
    this.#panels = [
      { name: "strip", tab: "show-strip", part: "strip", view: isTimed && strip },
      { name: "heat", tab: "heat", part: "strip", view: isTimed && strip },
      { name: "timeline", tab: "show-timeline", part: "timeline", view: isTimed && new Timeline(choose) },
      { name: "calls", tab: "show-calls", part: "calls", view: options.calls.length > 0 && new CallPanel(options.calls, choose) },
      { name: "memory", tab: "show-memory", part: "memory", view: MemoryPanel.kindsOf(recording, "").length > 0 && new MemoryPanel(choose) },
    ];
    this.#panels.forEach(({ tab, view }) => (byId(tab).hidden = !view));
    byId("time").hidden = !this.#panels.some(({ view }) => view);
  }

  /**
   * @param {string} name
   * @returns {string} It, or another if the recording has nothing for it.
   */
  available(name) {
    const all = this.#panels.filter(({ view }) => view);
    return (all.find((panel) => panel.name === name) ?? all[0])?.name ?? name;
  }

  /** @param {PanelState} state */
  show(state) {
    const chosen = this.#panels.find(({ name }) => name === state.choices.panel);
    this.#panels.forEach(({ part }) => (byId(part).hidden = part !== chosen?.part));
    byId("zoom-in").hidden = byId("zoom-out").hidden = chosen?.name !== "timeline";
    if (chosen?.view) {
      chosen.view.show(state);
    }
  }
}
