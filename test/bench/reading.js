// Measures the converter and the page, and prints a table. docs/performance.md has the method.
// Arguments: a scratch folder, the number of rounds, the rows wanted, and the peer's build folder or "".
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../page/driver.js";
import { crowd } from "../page/examples.js";
import { fillTemplate } from "../page/template.js";

const [work, rounds, wanted, peer] = process.argv.slice(2);
const TOOLS = { sonde: resolve("build"), ...(peer && { "async-profiler": peer }) };
const rows = new Map();
const inWork = (name) => join(work, name);
const run = (command, ...words) => execFileSync(command, words, { stdio: "pipe", encoding: "utf8" });

function record(row, tool, value) {
  rows.set(row, { ...rows.get(row), [tool]: [...(rows.get(row)?.[tool] ?? []), value] });
}

/** Each stack leaves an earlier one near its top, and goes on through a graph of 20,000 methods. */
function makeCollapsed(count) {
  let seed = 1;
  const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const name = (id) => `org/example/module${id % 50}/Service${id % 2000}.method${Math.floor(id / 2000)}_[j]`;
  const stacks = [[0]];
  const lines = new Set();
  while (lines.size < count) {
    const earlier = stacks[random(stacks.length)];
    const stack = earlier.slice(0, Math.max(1, earlier.length - random(6)));
    for (let more = 1 + random(9); more > 0; more--) {
      stack.push((stack.at(-1) * 31 + 1 + random(12) * 1663) % 20000);
    }
    stacks.push(stack);
    lines.add(stack.map(name).join(";"));
  }
  writeFileSync(inWork("in.collapsed"), "");
  for (const line of [...lines].sort()) {
    appendFileSync(inWork("in.collapsed"), `${line} ${1 + Math.floor(1000 / (1 + random(1000)))}\n`);
  }
}

/** By the peer if there is one, so that the file is not made to suit us. */
function recordJavac() {
  run("java", "-cp", "build/test/classes", "JavacSources", inWork("many"), "600");
  writeFileSync(inWork("many.txt"), readdirSync(inWork("many")).map((file) => inWork(`many/${file}`)).join("\n"));
  const agent = `-agentpath:${peer || TOOLS.sonde}/lib/libasyncProfiler.so=start,event=cpu,interval=1ms,file=${inWork("in.jfr")}`;
  run("java", agent, "com.sun.tools.javac.Main", "-d", inWork("compiled"), `@${inWork("many.txt")}`);
}

function measureConversion(input, label) {
  for (const [tool, build] of Object.entries(TOOLS)) {
    // Timed from outside this process, which is slow to fork.
    run("/usr/bin/time", "-f%e", "-o", inWork("took"), `${build}/bin/jfrconv`, inWork(input), inWork(`${input}.${tool}.html`));
    record(`${label} to page, ms`, tool, 1000 * Number(readFileSync(inWork("took"), "utf8")));
    record(`${label}, size of the page, KB`, tool, statSync(inWork(`${input}.${tool}.html`)).size / 1024);
  }
}

/** Each time ends with the next frame that is drawn. */
async function openTimed(browser, file) {
  const page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
  await page.addInitScript(() => {
    window.drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
    window.firstPaint = new Promise((done) =>
      new MutationObserver(() => done(window.drawn())).observe(document, { subtree: true, attributeFilter: ["aria-busy"] }),
    );
    addEventListener("pointerdown", (event) => (window.pressed = event.timeStamp), true);
    addEventListener("click", () => (window.zoomed = window.drawn().then((time) => time - window.pressed)));
  });
  await page.goto(pathToFileURL(inWork(file)).href);
  return page;
}

async function measureTimeline(browser) {
  const page = await openTimed(browser, "crowd.html");
  await page.evaluate(() => window.firstPaint);
  await page.click("#show-timeline");
  record("2,000 threads for an hour, opening the timeline, ms", "sonde", await page.evaluate(() => window.zoomed));
  const steps = await page.evaluate(async () => {
    const scroller = document.getElementById("track-scroller");
    const timed = async (action) => {
      const times = [];
      for (let step = 0; step < 21; step++) {
        const start = await window.drawn();
        action();
        times.push((await window.drawn()) - start);
      }
      return times.sort((a, b) => a - b)[10];
    };
    const zoom = await timed(() => scroller.dispatchEvent(new WheelEvent("wheel", { ctrlKey: true, deltaY: -30, clientX: 800 })));
    scroller.querySelector(".opener").click();
    return { "zooming all pools": zoom, scrolling: await timed(() => (scroller.scrollTop += 60)) };
  });
  Object.entries(steps).forEach(([name, time]) => record(`2,000 threads for an hour, a step of ${name}, ms`, "sonde", time));
  await page.close();
}

async function measurePage(browser) {
  const page = await openTimed(browser, "in.collapsed.sonde.html");
  record("200,000 stacks, first paint, ms", "sonde", await page.evaluate(() => window.firstPaint));
  const { x, y, width, height } = await page.locator("#graph").boundingBox();
  const times = [];
  for (const row of [2, 4, 6, 8, 0]) {
    await page.mouse.click(x + width / 2, y + height - 18 * (row + 0.5));
    times.push(await page.evaluate(() => window.zoomed));
    if (row > 0 && !(await page.textContent("#zoom-status"))) {
      throw new Error("The click did not zoom");
    }
  }
  record("200,000 stacks, slowest of five zooms, ms", "sonde", Math.max(...times));
  await page.close();
}

/** Copies of the recording, each a minute after the one before. */
function measureMemory(megabytes) {
  const [SIZE, START] = [8, 32];
  const copy = readFileSync(inWork("in.jfr"));
  for (let size = 0; size < megabytes * 2 ** 20; size += copy.length) {
    for (let chunk = 0; chunk < copy.length; chunk += Number(copy.readBigUInt64BE(chunk + SIZE))) {
      copy.writeBigUInt64BE(copy.readBigUInt64BE(chunk + START) + 60_000_000_000n, chunk + START);
    }
    appendFileSync(inWork("long.jfr"), copy);
  }
  for (const format of ["collapsed", "html"]) {
    for (const [tool, build] of Object.entries(TOOLS)) {
      run("/usr/bin/time", "-f%M", "-o", inWork("peak"), `${build}/bin/jfrconv`, inWork("long.jfr"), inWork(`long.${format}`));
      record(`${megabytes} MB of JFR to ${format}, peak memory, MB`, tool, Number(readFileSync(inWork("peak"), "utf8")) / 1024);
    }
  }
  rmSync(inWork("long.jfr"));
}

if (/convert|page/.test(wanted)) {
  makeCollapsed(200_000);
  run(`${TOOLS.sonde}/bin/jfrconv`, inWork("in.collapsed"), inWork("in.collapsed.sonde.html"));
}
if (/convert|memory/.test(wanted)) {
  recordJavac();
}
for (let round = 0; round < rounds && wanted.includes("convert"); round++) {
  measureConversion("in.collapsed", "200,000 stacks");
  measureConversion("in.jfr", "JFR of javac");
}
if (wanted.includes("page")) {
  writeFileSync(inWork("crowd.html"), fillTemplate(crowd()));
  const browser = await launchBrowser();
  try {
    for (let round = 0; round < rounds; round++) {
      await measurePage(browser);
      await measureTimeline(browser);
    }
  } finally {
    await browser.close();
  }
}
if (wanted.includes("memory")) {
  [100, 1024].forEach(measureMemory);
}

const median = (values) => values.sort((a, b) => a - b)[(values.length - 1) >> 1].toFixed(0);
if (rows.size > 0) {
  console.log(`\n| | ${Object.keys(TOOLS).join(" | ")} |\n${"|---".repeat(Object.keys(TOOLS).length + 1)}|`);
}
for (const [row, cells] of rows) {
  console.log(`| ${row} | ${Object.keys(TOOLS).map((tool) => (cells[tool] ? median(cells[tool]) : "")).join(" | ")} |`);
}
