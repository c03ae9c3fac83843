// Zoom and search for the SVG picture. The page does not use this file.
"use strict";

{
  const GLYPH = 7;
  const PADDING = 3;

  /** @param {Element} group */
  const readFrame = (group) => {
    const [title, rect, text] = group.children;
    const [x, y, width] = ["x", "y", "width"].map((name) => Number(rect.getAttribute(name)));
    const name = (title.textContent ?? "").replace(/ \([^(]*\)$/, "");
    return { group, rect, text, x, y, width, name };
  };
  /** @typedef {ReturnType<typeof readFrame>} SvgFrame */

  /** As label_of and write_escaped in src/format/svg.c.
   * @type {(name: string, room: number) => string} */
  const labelOf = (name, room) => {
    /** @param {string} text */
    const cut = (text) => {
      let used = 0;
      return [...text].filter((character) => (used += character >= "\u1100" ? 2 : 1) <= room).join("");
    };
    return cut(name) === name ? name : cut(name.replace(/^(?:[a-z]\w*[./])+(?=[A-Z])/, ""));
  };

  /** @type {(frames: SvgFrame[], target: SvgFrame) => void} */
  const zoom = (frames, target) => {
    const [root] = frames;
    const scale = root.width / target.width;
    for (const { group, rect, text, x, width, name } of frames) {
      const left = Math.max(x, target.x);
      const overlap = Math.min(x + width, target.x + target.width) - left;
      const room = Math.floor((overlap * scale) / GLYPH);
      group.setAttribute("display", overlap > 0.001 ? "inline" : "none");
      rect.setAttribute("x", String(root.x + (left - target.x) * scale));
      rect.setAttribute("width", String(Math.max(0, overlap * scale)));
      text.setAttribute("x", String(root.x + (left - target.x) * scale + PADDING));
      text.textContent = room > 3 ? labelOf(name, room - 1) : "";
    }
  };

  /** Frames come before their callees, and from left to right.
   * @type {(frames: SvgFrame[], pattern: RegExp | null) => string} */
  const highlight = (frames, pattern) => {
    let covered = 0;
    let end = 0;
    for (const { group, x, width, name } of frames.slice(1)) {
      const isMatch = pattern?.test(name) ?? false;
      group.classList.toggle("match", isMatch);
      if (isMatch && x + width > end) {
        covered += x + width - Math.max(x, end);
        end = x + width;
      }
    }
    return `${((100 * covered) / frames[0].width).toFixed(1)}%`;
  };

  const graphs = [...document.querySelectorAll(".graph")].map((graph) => [...graph.children].map(readFrame));
  for (const frames of graphs) {
    for (const frame of frames) {
      frame.group.setAttribute("cursor", "pointer");
      frame.group.addEventListener("click", () => zoom(frames, frame));
    }
  }

  const button = /** @type {Element} */ (document.getElementById("search"));
  /** @param {string | null} source */
  const search = (source) => {
    try {
      const shares = graphs.map((frames) => highlight(frames, source ? new RegExp(source) : null));
      button.textContent = source ? `Matched ${shares.join(", ")} of all` : "Search";
    } catch {
      button.textContent = "Invalid regex";
    }
  };
  search(button.getAttribute("data-search"));
  button.addEventListener("click", () => search(prompt("Search by regular expression")));

  // A few deep stacks can leave the top nearly empty, so it opens on the root, and the search stays in sight.
  addEventListener("scroll", () => button.setAttribute("transform", `translate(0 ${scrollY})`));
  addEventListener("load", () => scrollTo(0, Math.max(0, graphs[0][0].y + 30 - innerHeight)));
}
