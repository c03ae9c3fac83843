// Makes pages the way the C writer does, from profiles written by hand.
import { readFileSync } from "node:fs";

const PAGE_FOLDER = new URL("../../src/format/page/", import.meta.url);

export function readPageFile(name) {
  return readFileSync(new URL(name, PAGE_FOLDER), "utf8");
}

/** Returns the page for `data`, with defaults for the fields it leaves out. */
export function fillTemplate({ unit = "samples", frames = [], nodes = [], ...data }) {
  const defaults = { title: "Test", reverse: false, inverted: false, minWidth: 0, summary: [] };
  const json = JSON.stringify({ ...defaults, events: [{ name: "cpu", unit, frames, nodes }], ...data }).replace(
    /[<>&]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
  return readPageFile("page.html").replace(/\/\*\{\{(.+?)\}\}\*\//g, (_, name) =>
    name === "profile" ? json : readPageFile(name),
  );
}

/**
 * Turns [stack, value] pairs into `frames` and `nodes`. A stack is "a;b:kind;c", root first, or an
 * array of [name, kind]. Only neighbouring stacks share nodes.
 */
export function fromStacks(stacks) {
  const frames = [];
  const frameIndexes = new Map();
  const indexOf = ([name, kind = "compiled"]) => {
    const key = `${kind}:${name}`;
    if (!frameIndexes.has(key)) {
      frameIndexes.set(key, frames.push([name, kind]) - 1);
    }
    return frameIndexes.get(key);
  };

  const nodes = [];
  let previous = [];
  for (const [stack, value] of stacks) {
    const path = (Array.isArray(stack) ? stack : stack.split(";").map((frame) => frame.split(":"))).map(indexOf);
    let depth = 0;
    while (depth < path.length - 1 && path[depth] === previous[depth]) {
      depth++;
    }
    for (; depth < path.length; depth++) {
      nodes.push(depth, path[depth], depth === path.length - 1 ? value : 0);
    }
    previous = path;
  }
  return { frames, nodes };
}
