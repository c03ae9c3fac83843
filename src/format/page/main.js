// The controls: holds what the user has chosen and passes it on to the view and the panels.
/* global FlameView, ForwardTree, Profile, ReversedTree, searchProfile */
/* global byId, element, showHeader, showLegend, showSearchResult, showTooltip, showZoomStatus */
"use strict";

class Controls {
  #data;
  #event = 0;
  #profile;
  #view;
  #searchField = /** @type {HTMLInputElement} */ (byId("search"));
  /** @type {Tree | undefined} */
  #forwardTree;
  /** @type {Tree | undefined} */
  #reversedTree;
  #reverse;
  #inverted;
  /** @type {Frame | null} */
  #zoom = null;
  /** @type {Matches | null} */
  #matches = null;

  /** @param {ProfileData} data */
  constructor(data) {
    this.#data = data;
    this.#profile = new Profile(data.events[0]);
    this.#reverse = data.reverse;
    this.#inverted = data.inverted;

    this.#addEventButtons();
    this.#showEvent();
    this.#showChoices();
    this.#view = new FlameView(
      {
        canvas: /** @type {HTMLCanvasElement} */ (byId("graph")),
        scroller: byId("scroller"),
        spacer: byId("spacer"),
        onHover: (hover) => showTooltip(this.#profile, hover),
        onSelect: (frame) => this.#zoomTo(frame.depth === 0 ? null : frame),
      },
      this.#viewState(),
    );

    byId("reverse").addEventListener("click", () => this.#toggleReverse());
    byId("invert").addEventListener("click", () => this.#toggleInverted());
    byId("reset").addEventListener("click", () => this.#zoomTo(null));
    this.#searchField.addEventListener("input", () => this.#search());
    document.addEventListener("keydown", (event) => this.#onKey(event));
    this.#focusGraph();
  }

  #addEventButtons() {
    const { events } = this.#data;
    for (const [event, { name }] of events.length > 1 ? events.entries() : []) {
      const button = element("button", name);
      button.addEventListener("click", () => this.#switchTo(event));
      byId("events").append(button);
    }
  }

  #showEvent() {
    showHeader(this.#profile, this.#data.title, this.#data.summary);
    showLegend(this.#profile);
    for (const [event, button] of [...byId("events").children].entries()) {
      button.setAttribute("aria-pressed", String(event === this.#event));
    }
  }

  /** @param {number} event */
  #switchTo(event) {
    this.#event = event;
    this.#profile = new Profile(this.#data.events[event]);
    this.#forwardTree = this.#reversedTree = undefined;
    this.#zoom = null;
    this.#showEvent();
    this.#search();
  }

  /** @returns {ViewState} */
  #viewState() {
    const tree = this.#reverse
      ? (this.#reversedTree ??= new ReversedTree(this.#profile))
      : (this.#forwardTree ??= new ForwardTree(this.#profile));
    return {
      profile: this.#profile,
      minTotal: (this.#profile.grandTotal * this.#data.minWidth) / 100,
      tree,
      zoom: this.#zoom,
      topDown: this.#reverse !== this.#inverted,
      matches: this.#matches,
    };
  }

  #showChoices() {
    byId("reverse").setAttribute("aria-pressed", String(this.#reverse));
    byId("invert").setAttribute("aria-pressed", String(this.#inverted));
    byId("reset").toggleAttribute("disabled", this.#zoom === null);
    showZoomStatus(this.#profile, this.#zoom);
  }

  #update() {
    this.#showChoices();
    this.#view.show(this.#viewState());
  }

  /** Lets the arrow and page keys scroll. */
  #focusGraph() {
    byId("scroller").focus();
  }

  /** @param {Frame | null} frame */
  #zoomTo(frame) {
    this.#zoom = frame;
    this.#update();
  }

  #toggleReverse() {
    this.#reverse = !this.#reverse;
    this.#zoomTo(null);
  }

  #toggleInverted() {
    this.#inverted = !this.#inverted;
    this.#update();
  }

  #search() {
    const source = this.#searchField.value;
    try {
      this.#matches = source === "" ? null : searchProfile(this.#profile, new RegExp(source));
      showSearchResult(this.#profile, this.#matches);
    } catch (error) {
      if (!(error instanceof SyntaxError)) {
        throw error;
      }
      this.#matches = null;
      showSearchResult(this.#profile, error);
    }
    this.#update();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const isTyping = event.target === this.#searchField;
    const hasModifier = event.ctrlKey || event.metaKey;
    if (hasModifier ? event.key === "f" : event.key === "/" && !isTyping) {
      event.preventDefault();
      this.#searchField.focus();
      this.#searchField.select();
    } else if (event.key === "Escape" && this.#zoom && !isTyping) {
      this.#zoomTo(null);
    } else if (event.key === "Escape") {
      this.#searchField.value = "";
      this.#search();
      this.#focusGraph();
    } else if (event.key === "Enter" && isTyping) {
      this.#focusGraph();
    }
  }
}

new Controls(JSON.parse(byId("profile").textContent ?? ""));
