// Holds the reader's choices, and passes what follows from them on to the views.
/* global FlameView, MethodTable, Model, Outline, Palette, Recording, TimePanel */
/* global defaultChoices, readChoices, writeChoices, frameAt, followZoom, middleOf, neighbourOf, pathTo */
/* global byId, focusRowIn, hideTooltip, pickBaseline, recallBaseline, watchExport, watchKeys, watchToolbar */
/* global showAbout, showChoices, showFindings, showFrameTooltip, showLegend, showMenus, showMethod, showRange */
/* global showSearchResult, showTotal, showZoomStatus */
"use strict";

const VIEWS = ["flame", "table", "tree"];
const DARK = matchMedia("(prefers-color-scheme: dark)");

class App {
  #options;
  /** The page's own model, and by their names those with a baseline that the reader has picked. */
  #models;
  #defaults;
  #choices;
  #derived;
  #flame;
  #table;
  #time;
  /** @type {Outline | undefined} */
  #outline;
  /** @type {Choose} */
  #choose = (changes, replacesHistory) => this.#change(changes, replacesHistory ?? false);

  /**
   * @param {PageOptions} options
   * @param {Recording[]} recordings
   * @param {Map<string, Recording>} picked
   */
  constructor(options, recordings, picked) {
    const [recording] = recordings;
    const first = recording.events.find((_, event) => recording.samples.event.includes(event, 1)) ?? recording.events[0];
    this.#options = options;
    this.#models = new Map([["", new Model(recordings, options, options.comparison)]]);
    picked.forEach((baseline, name) => this.#models.set(name, new Model([recording, baseline], options)));
    this.#time = new TimePanel(recording, options, this.#choose);
    this.#defaults = defaultChoices(options, first.name);
    this.#defaults.panel = this.#time.available(this.#defaults.panel);
    this.#choices = this.#readUrl();
    this.#derived = this.#model.derive(this.#choices);
    this.#table = new MethodTable(this.#choose);
    this.#flame = new FlameView(
      {
        canvas: /** @type {HTMLCanvasElement} */ (byId("graph")),
        scroller: byId("scroller"),
        spacer: byId("spacer"),
        outline: byId("outline"),
        onHover: (hover) => showFrameTooltip(this.#derived.profile, hover),
        onSelect: (frame) => this.#zoomTo(frame),
      },
      this.#flameState(),
    );
    document.title = byId("title").textContent = byId("title").title = options.title;
    showFindings(options.comparison ? [] : options.findings, this.#choose);
    this.#listen();
    this.#show();
    this.#focusView();
  }

  get #model() {
    return /** @type {Model} */ (this.#models.get(this.#choices?.against) ?? this.#models.get(""));
  }

  #focusView() {
    focusRowIn(byId(this.#choices.view));
  }

  /** @returns {Choices} */
  #readUrl() {
    const choices = readChoices(this.#defaults);
    const isKnown = this.#model.recordings[0].events.some(({ name }) => name === choices.event);
    const view = VIEWS.includes(choices.view) ? choices.view : "flame";
    return { ...choices, view, panel: this.#time.available(choices.panel), event: isKnown ? choices.event : this.#defaults.event };
  }

  #listen() {
    watchToolbar(this.#model.recordings[0], this.#choose);
    watchKeys(
      (key) => this.#actionFor(key),
      (clears) => {
        this.#choose(clears ? { search: "" } : {});
        byId("search").blur();
        this.#focusView();
      },
    );
    watchExport({
      profile: () => this.#derived.zoomed(),
      tableRows: () => this.#table.rowsOf(this.#derived.zoomed(), this.#derived.matches, this.#choices.sort),
      picture: () => (this.#choose({ view: "flame" }), this.#flame.picture()),
      frameName: () => this.#frameName(),
    });
    const actions = {
      reset: () => this.#zoomTo(null),
      range: () => this.#choose(this.#withoutRange()),
      callers: () => this.#showCallers(this.#derived.zoom),
      "method-close": () => this.#choose({ method: "" }),
      theme: () => this.#choose({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" }, true),
      help: () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal(),
      compare: () => (this.#model !== this.#models.get("") ? this.#choose({ against: "" }) : byId("file").click()),
    };
    Object.entries(actions).forEach(([id, action]) => byId(id).addEventListener("click", action));
    byId("file").addEventListener("change", () => this.#openBaseline());
    byId("scroller").addEventListener("contextmenu", (event) => this.#showCallers(this.#flame.hoveredFrame()) && event.preventDefault());
    DARK.addEventListener("change", () => this.#show());
    addEventListener("popstate", () => {
      this.#choices = this.#readUrl();
      this.#show();
    });
  }

  /**
   * A change also resets the choices that it makes meaningless, unless it sets those itself.
   * @param {Partial<Choices>} changes
   * @returns {Partial<Choices>}
   */
  #consequences(changes) {
    /** @param {(keyof Choices)[]} names */
    const isChanged = (...names) => names.some((name) => name in changes && changes[name] !== this.#choices[name]);
    const { thread } = this.#choices;
    const pool = this.#model.recordings[0].threads.pool[Number(thread || NaN)];
    return {
      ...(isChanged("event") && { state: "", otherWeight: false }),
      ...(isChanged("from", "to", "thread") && { call: 0 }),
      ...(isChanged("callName") && { ...this.#withoutRange(), call: 0, slowest: 0 }),
      ...(isChanged("reverse") && { depth: 0, at: 0 }),
      ...(isChanged("against") && pool && { thread: `[${pool}]` }),
    };
  }

  /** @returns {Partial<Choices>} A call's thread and zoom go with its time. */
  #withoutRange() {
    return { from: 0, to: 0, ...(this.#choices.call > 0 && { thread: "", label: "", depth: 0, at: 0 }) };
  }

  /**
   * The zoom follows its frame into the new tree.
   * @param {Partial<Choices>} changes
   * @param {boolean} replacesHistory
   */
  #change(changes, replacesHistory) {
    const { tree, profile, zoom } = this.#derived;
    const { view, method } = this.#choices;
    const isKnown = this.#model.recordings[0].events.some(({ name }) => name === changes.event);
    const all = { ...this.#consequences(changes), ...changes, ...(!isKnown && { event: this.#choices.event }) };
    this.#choices = { ...this.#choices, ...all };
    const next = this.#model.derive(this.#choices);
    if (next.tree !== tree) {
      const followed = zoom && !("depth" in all) ? pathTo(tree, zoom).map((id) => profile.table.keyOf(id)) : [];
      const keys = all.call && !this.#choices.reverse ? App.#keysOfCall(next.profile, this.#choices.callName) : followed;
      this.#choices = { ...this.#choices, toggled: "", ...App.#zoomOn(keys.length ? followZoom(keys, next.profile, next.tree, this.#choices) : null) };
    }
    writeChoices(this.#choices, this.#defaults, replacesHistory);
    this.#show();
    if (this.#choices.method && !method) {
      focusRowIn(byId("method"));
    } else if (this.#choices.view !== view || (method && !this.#choices.method) || document.activeElement === document.body) {
      this.#focusView();
    }
  }

  /**
   * A server's own frames lie high above the root, so a slow call opens on its method.
   * @param {Profile} profile
   * @param {string} name With dots.
   */
  static #keysOfCall({ names, table }, name) {
    const id = names.findIndex((_, each) => table.methodOf(each).replaceAll("/", ".") === name);
    return id > 0 ? [table.keyOf(id)] : [];
  }

  /** @param {Frame | null} frame */
  static #zoomOn(frame) {
    return frame?.depth ? { depth: frame.depth, at: middleOf(frame) } : { depth: 0, at: 0 };
  }

  /** @param {Frame | null} frame */
  #zoomTo(frame) {
    this.#choose(App.#zoomOn(frame));
  }

  /**
   * @param {Frame | null | undefined} frame
   * @returns {boolean} Whether it has any.
   */
  #showCallers(frame) {
    if (frame?.depth) {
      this.#choose({ method: this.#derived.profile.table.methodOf(frame.nameId) });
    }
    return Boolean(frame?.depth);
  }

  /** @returns {string} Of the frame under the pointer, the row in focus, the open method or the zoom. */
  #frameName() {
    const { profile, zoom } = this.#derived;
    const hovered = this.#choices.view === "flame" ? this.#flame.hoveredFrame() : undefined;
    const focused = document.activeElement?.closest("tr")?.querySelector(".name")?.getAttribute("title");
    return (hovered && profile.names[hovered.nameId]) || focused || this.#choices.method || (zoom ? profile.names[zoom.nameId] : "");
  }

  async #openBaseline() {
    const input = /** @type {HTMLInputElement} */ (byId("file"));
    const [file] = input.files ?? [];
    try {
      this.#models.set(file.name, new Model([this.#model.recordings[0], await pickBaseline(file, this.#options.ownKeys)], this.#options));
      this.#choose({ against: file.name });
    } catch (error) {
      byId("problem").textContent = `Cannot compare with ${file?.name}: ${/** @type {Error} */ (error).message}`;
    }
    input.value = "";
  }

  /** @returns {Palette} */
  #palette() {
    const theme = ["light", "dark"].find((each) => each === this.#choices.theme) ?? (DARK.matches ? "dark" : "light");
    document.documentElement.dataset.theme = theme;
    return this.#model.keep("palette", [theme], () => new Palette());
  }

  /** @returns {ViewState} */
  #flameState() {
    const { profile, tree, zoom, matches } = this.#derived;
    const minTotal = (profile.grandTotal * this.#options.minWidth) / 100;
    return { profile, minTotal, tree, zoom, topDown: this.#choices.reverse !== this.#choices.inverted, matches, palette: this.#palette() };
  }

  #showComparison() {
    const { recordings, comparison } = this.#model;
    const { against, event } = this.#choices;
    const runs = comparison && comparison.before.runs * comparison.after.runs > 1 ? `, as the means of ${comparison.before.runs} and ${comparison.after.runs} runs` : "";
    showAbout(this.#options, recordings[0], event, comparison ? comparison.before.name + runs : recordings.length > 1 ? against : "");
    byId("compare").textContent = this.#model !== this.#models.get("") ? "End comparison" : "Compare\u2026";
    byId("compare").hidden = Boolean(this.#options.comparison);
    byId("problem").textContent = !this.#models.has(against)
      ? `To compare with ${against}, choose that page again`
      : recordings.length > 1 && !this.#derived.profile.isDiff
        ? `Not compared: the earlier profile has no samples of ${event}`
        : "";
  }

  #show() {
    const model = this.#model;
    const choices = this.#choices;
    const derived = (this.#derived = model.derive(choices));
    const { set, profile, zoom, matches } = derived;
    // All models share the document, so the page's own model remembers what it shows.
    const page = /** @type {Model} */ (this.#models.get(""));
    page.keep("menus", [set], () => showMenus(model, choices, set));
    page.keep("legend", [profile], () => (showLegend(profile), showTotal(profile), showRange(derived)));
    page.keep("method", [profile, choices.method], () => showMethod(choices.method ? derived.unfolded() : profile, choices.method, model.recordings[0], this.#options.source, this.#choose));
    page.keep("search result", [matches, zoom, derived.searchError], () => showSearchResult(derived));
    page.keep("about", [profile, choices.against], () => this.#showComparison());
    showChoices(choices, this.#defaults);
    showZoomStatus(derived);
    VIEWS.forEach((id) => (byId(id).hidden = id !== choices.view));
    hideTooltip();

    this.#time.show({ model: page, choices, derived, palette: this.#palette() });
    if (choices.view === "flame") {
      this.#flame.show(this.#flameState());
    } else if (choices.view === "table") {
      this.#table.show(derived.zoomed(), matches, choices.sort);
    } else {
      this.#showOutline();
    }
  }

  /** It opens and closes its own rows, so it is made anew only when something else has changed them. */
  #showOutline() {
    if (!this.#outline?.shows(this.#derived, this.#choices)) {
      this.#outline = new Outline(this.#derived, this.#choices, this.#choose);
    }
  }

  /** Undoes one narrowing of the view, the most specific first. */
  #backOut() {
    const { method, search } = this.#choices;
    if (method) {
      this.#choose({ method: "" });
    } else if (this.#derived.zoom) {
      this.#zoomTo(null);
    } else {
      this.#choose(search ? { search: "" } : this.#derived.range ? this.#withoutRange() : { thread: "" });
    }
  }

  /** @param {string} key An arrow. */
  #moveZoom(key) {
    const { tree, profile, zoom } = this.#derived;
    const outwards = this.#choices.reverse !== this.#choices.inverted ? "ArrowDown" : "ArrowUp";
    const sideways = key === "ArrowLeft" ? "left" : key === "ArrowRight" ? "right" : null;
    const from = zoom ?? frameAt(tree, 0, profile.grandTotal / 2);
    this.#zoomTo(from && neighbourOf(tree, from, sideways ?? (key === outwards ? "child" : "parent")));
  }

  /** @param {number} direction By the range's own length. With none, it takes the first tenth. */
  #moveRange(direction) {
    const { duration } = this.#model.recordings[0];
    const { from, to } = this.#derived.range ?? { from: -Math.ceil(duration / 10), to: 0 };
    const start = Math.max(0, from + direction * (to - from));
    if (start < duration && !byId("show-strip").hidden) {
      this.#choose({ from: start, to: start + to - from });
    }
  }

  /**
   * @param {string} key
   * @returns {(() => void) | undefined}
   */
  #actionFor(key) {
    const { events } = this.#model.recordings[0];
    const { event, view } = this.#choices;
    const next = events[(events.findIndex(({ name }) => name === event) + 1) % events.length];
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      Escape: () => this.#backOut(),
      e: () => this.#choose({ event: next.name }),
      c: view === "flame" ? () => this.#showCallers(this.#flame.hoveredFrame() ?? this.#derived.zoom) : undefined,
      "[": () => this.#moveRange(-1),
      "]": () => this.#moveRange(1),
    };
    return key.startsWith("Arrow") && view === "flame" ? () => this.#moveZoom(key) : actions[key];
  }
}

async function start() {
  try {
    const packed = ["profile", "baseline"].map((id) => byId(id).textContent ?? "").filter(Boolean);
    const options = JSON.parse(byId("options").textContent ?? "");
    const against = new URLSearchParams(location.hash.slice(1)).get("against");
    const picked = against && (await recallBaseline(against, options.ownKeys));
    const recordings = await Promise.all(packed.map((data) => Recording.unpack(data, options.ownKeys)));
    document.body.removeAttribute("aria-busy");
    new App(options, recordings, new Map(picked ? [[against, picked]] : []));
  } catch (error) {
    document.body.removeAttribute("aria-busy");
    byId("problem").textContent = `Cannot show this profile: ${/** @type {Error} */ (error).message}`;
    throw error;
  }
}

start();
