import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { usePages } from "./fixture.js";
import { fillTemplate, readPageFile } from "./template.js";

const fromStacks = (stacks) => ({ stacks });

// Out of name order, and with "parse" under two kinds. From left to right it is drawn as:
//   row 4                 lex 10-30
//   row 3   copy 0-10   parse 10-30   copy 40-70
//   row 2   parse 0-40                write 40-90
//   row 1   main 0-100
const SHOP = fromStacks([
  ["main", 10],
  ["main;write", 20],
  ["main;write;copy:stub", 30],
  ["main;parse:interpreted", 5],
  ["main;parse:interpreted;copy:stub", 5],
  ["main;parse", 5],
  ["main;parse;parse;lex", 20],
  ["main;parse;copy:stub", 5],
]);

/** One chain of distinct names, with `selfOf(depth)` spent in each. */
function chain(length, selfOf) {
  const frames = Array.from({ length }, (_, depth) => [`f${depth}`]);
  return fromStacks(frames.flatMap((_, depth) => (selfOf(depth) ? [[frames.slice(0, depth + 1), selfOf(depth)]] : [])));
}

function hueOf([red, green, blue]) {
  return (Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI;
}

describe("flame graph page", () => {
  const { folder, save, withPage } = usePages();

  function inspect(...args) {
    const script = fileURLToPath(new URL("inspect.js", import.meta.url));
    return spawnSync(process.execPath, [script, ...args], { encoding: "utf8" });
  }

  it("embeds every file, and none can end its element", () => {
    const names = readdirSync(new URL("../../src/format/page/", import.meta.url));
    for (const name of names.filter((each) => /\.(js|css)$/.test(each) && each !== "svg.js")) {
      assert.ok(readPageFile("page.html").includes(`/*{{${name}}}*/`), name);
      assert.doesNotMatch(readPageFile(name), /<\/(script|style)|<!--|\/\*\{\{/i, name);
      // The writer drops comments line by line, which a template literal of several lines would not survive.
      assert.ok(readPageFile(name).split("\n").every((line) => line.split("`").length % 2), name);
    }
  });

  it("shows the header, and merges and sorts siblings by name", () =>
    withPage({ ...SHOP, title: "Shop", summary: ["Engine: timer"], notes: ["Lost: 0"] }, async (driver, page) => {
      assert.equal(await page.title(), "Shop");
      assert.equal(await driver.text("#total"), "100 samples");
      assert.deepEqual(await page.locator("#summary li").allTextContents(), ["Engine: timer", "Lost: 0"]);
      assert.deepEqual(await page.locator("#legend li").allTextContents(), [
        "Java compiled",
        "Java interpreted",
        "JVM stub",
      ]);
      assert.equal(await driver.frameAt(0, 0.5), "all 100 samples");
      assert.deepEqual(await driver.hover(2, 0.39), {
        name: "parse",
        rows: [
          ["Total", "40 samples", "40.00%"],
          ["Self", "10 samples", "10.00%"],
          ["Java compiled", "30 samples", "75.00%"],
          ["Java interpreted", "10 samples", "25.00%"],
        ],
      });
      assert.equal(await driver.frameAt(2, 0.41), "write 50 samples");
      assert.equal(await driver.frameAt(2, 0.91), null);
      assert.equal(await driver.frameAt(3, 0.05), "copy 10 samples");
    }));

  it("shows time and bytes in fitting units", async () => {
    const stacks = fromStacks([["a", 1_500_000_000]]);
    await withPage({ ...stacks, unit: "ns", total: true }, async (driver) => {
      assert.equal(await driver.frameAt(1, 0.5), "a 1.50 s");
    });
    await withPage({ ...stacks, unit: "bytes", total: true }, async (driver) => {
      assert.equal(await driver.frameAt(1, 0.5), "a 1.4 GB");
    });
  });

  it("switches between events, each in its own unit", () => {
    const events = [
      { name: "cpu", unit: "samples", ...SHOP },
      { name: "alloc", unit: "bytes", ...fromStacks([["main;parse;int[]:class", 3072], ["main;long[]:class", 1024]]) },
    ];
    return withPage({ events }, async (driver, page) => {
      await driver.click(2, 0.5);
      assert.equal(await driver.search("parse"), "Matched 40.00% of all, and 0.00% of the zoom");
      await page.getByRole("button", { name: "alloc" }).click();
      assert.equal(await driver.text('#events [aria-pressed="true"]'), "alloc");
      assert.equal(await driver.text("#total"), "4.0 KB");
      assert.equal(await driver.text("#search-result"), "Matched 75.00% of all, and 75.00% of the zoom");
      await page.click("#reset");
      assert.equal(await driver.frameAt(3, 0.5), "int[] 3.0 KB");
      await page.getByRole("button", { name: "cpu" }).click();
      assert.equal(await driver.frameAt(2, 0.01), "parse 40 samples");
    });
  });

  it("zooms on a click, keeps the ancestors, and resets in three ways", () =>
    withPage(SHOP, async (driver, page) => {
      const resets = [() => page.keyboard.press("Escape"), () => page.click("#reset"), () => driver.click(0, 0.5)];
      for (const reset of resets) {
        await driver.click(2, 0.5);
        assert.equal(await driver.text("#zoom-status"), "Zoomed to 50.00%: write");
        assert.equal(await driver.frameAt(1, 0.99), "main 100 samples");
        assert.equal(await driver.frameAt(2, 0.01), "write 50 samples");
        assert.equal(await driver.frameAt(3, 0.59), "copy 30 samples");
        assert.equal(await driver.frameAt(3, 0.61), null);
        await reset();
        assert.equal(await driver.frameAt(2, 0.01), "parse 40 samples");
        assert.ok(await page.isHidden("#reset"));
      }
    }));

  it("searches, counting nested matches once", () =>
    withPage(SHOP, async (driver, page) => {
      assert.equal(await driver.search("parse"), "Matched 40.00%");
      assert.equal(await driver.search("parse|copy"), "Matched 70.00%");
      assert.equal(await driver.search("^all$"), "No frame has such a name");
      assert.equal(await driver.firstHighlight(), null);
      assert.equal(await driver.search("^wr"), "Matched 50.00%");
      assert.equal((await driver.hoverPoint(await driver.firstHighlight())).name, "write");

      assert.match(await driver.search("wr("), /^Invalid regex: \w/);
      assert.equal(await driver.firstHighlight(), null);

      for (const key of ["/", "Control+f"]) {
        await page.keyboard.press("Escape");
        assert.equal(await driver.text("#search-result"), "");
        await page.keyboard.press(key);
        await page.keyboard.type("lex|a/b");
        assert.equal(await page.inputValue("#search"), "lex|a/b");
        assert.equal(await driver.text("#search-result"), "Matched 20.00%");
      }
    }));

  it("reverses: leaves first, then their callers", () =>
    withPage(SHOP, async (driver) => {
      await driver.click(2, 0.5);
      await driver.search("parse");
      await driver.pick("#reverse");
      assert.equal(await driver.text("#search-result"), "Matched 40.00%");
      const leaves = [];
      for (const across of [0.2, 0.5, 0.65, 0.75, 0.9]) {
        leaves.push(await driver.frameAt(1, across));
      }
      assert.deepEqual(leaves, ["copy 40", "lex 20", "main 10", "parse 10", "write 20"].map((f) => `${f} samples`));
      assert.deepEqual((await driver.hover(2, 0.05)).rows, [
        ["Total", "10 samples", "10.00%"],
        ["Self", "0 samples", "0.00%"],
        ["Java compiled", "5 samples", "50.00%"],
        ["Java interpreted", "5 samples", "50.00%"],
      ]);
      assert.equal(await driver.frameAt(2, 0.65), null);
      assert.equal(await driver.frameAt(4, 0.5), "main 20 samples");
      await driver.click(1, 0.2);
      assert.equal(await driver.frameAt(2, 0.26), "write 30 samples");
      await driver.pick("#reverse");
      assert.equal(await driver.frameAt(2, 0.5), "write 50 samples");
    }));

  it("reverses random stacks as a plain count of their ends does", () => {
    let seed = 1;
    const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
    const stacks = Array.from({ length: 200 }, () => Array.from({ length: 1 + random(7) }, () => "abc"[random(3)]));
    const data = fromStacks(stacks.map((names) => [names.map((name) => [name, ["c1", "inlined"][random(2)]]), 1]));
    // "~" sorts last, as stacks that end do.
    const sorted = stacks.map((names) => `${[...names].reverse().join("")}~`).sort();
    return withPage({ ...data, reverse: true }, async (driver) => {
      for (let probe = 0; probe < 25; probe++) {
        const [column, row] = [random(200), 1 + random(5)];
        const path = sorted[column].slice(0, row);
        const count = sorted.filter((other) => other.startsWith(path)).length;
        const expected = path.includes("~") ? null : `${path.at(-1)} ${count} sample${count > 1 ? "s" : ""}`;
        assert.equal(await driver.frameAt(row, (column + 0.5) / 200), expected);
      }
    });
  });

  it("draws top-down when reversed or inverted, but not both", async () => {
    for (const [reverse, inverted] of [[false, false], [false, true], [true, false], [true, true]]) {
      await withPage({ ...SHOP, reverse, inverted }, async (driver, page) => {
        const { x, y } = await page.locator("#graph").boundingBox();
        const rootIsOnTop = async () => (await driver.hoverPoint({ x: x + 50, y: y + 5 }))?.name === "all";
        assert.equal(await rootIsOnTop(), reverse !== inverted);
        assert.equal(await page.getAttribute("#reverse", "aria-pressed"), String(reverse));
        await driver.pick("#invert");
        assert.equal(await rootIsOnTop(), reverse === inverted);
        assert.equal((await driver.hover(1, 0.1)).name, reverse ? "copy" : "main");
      });
    }
  });

  it("colours by the largest kind, in both themes", () => {
    const hues = { compiled: 123, c1: 83, interpreted: 115, inlined: 180, cpp: 50, native: 2, kernel: 27, stub: 223 };
    const kinds = Object.keys(hues);
    const stacks = kinds.flatMap((kind, i) => [[`f${i}:inlined`, 2], [`f${i}:${kind}`, 3]]);
    return withPage(fromStacks(stacks), async (driver, page) => {
      const colors = [];
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        await driver.settle();
        for (const [i, kind] of kinds.entries()) {
          const color = await driver.pixelAt(1, (i + 0.8) / kinds.length);
          const distance = Math.abs(((hueOf(color) - hues[kind] + 540) % 360) - 180);
          assert.ok(distance < 10, `${kind} is ${color} in the ${colorScheme} theme`);
          colors.push(String(color));
        }
      }
      assert.equal(new Set(colors).size, 2 * kinds.length);
    });
  });

  it("shows hostile names as text", () => {
    const markup = "</script><img src=x onerror=alert(1)><!--";
    const names = [markup, `"q'\\u0041\\`, "a\nb\u2028", "🔥".repeat(999), "__proto__", "/*{{main.js}}*/$&", "all", ""];
    const stacks = names.map((name) => [[[name, "native"]], 1]);
    return withPage({ ...fromStacks(stacks), title: markup, summary: [markup] }, async (driver, page) => {
      assert.equal(await driver.text("#title"), markup);
      assert.equal(await driver.text("#summary"), markup);
      for (const [i, name] of names.sort().entries()) {
        assert.equal((await driver.hover(1, (i + 0.5) / names.length)).name, name);
      }
      assert.equal(await driver.search("^(__proto__|all)$"), "Matched 25.00%");
      await driver.click(1, (names.indexOf(markup) + 0.5) / names.length);
      assert.ok((await driver.text("#zoom-status")).endsWith(markup));
      assert.equal(await page.locator("img").count(), 0);
    });
  });

  it("says so when there are no samples", () =>
    withPage({}, async (driver, page) => {
      assert.ok(await page.getByText("No samples").isVisible());
      await driver.pick("#reverse");
      await driver.pick("#invert");
      assert.equal(await driver.search("x"), "No frame has such a name");
      assert.equal(await driver.hover(0, 0.5), null);
    }));

  it("hides frames below minWidth but still counts them", () =>
    withPage({ ...SHOP, minWidth: 20 }, async (driver) => {
      assert.equal(await driver.frameAt(3, 0.05), null);
      assert.equal(await driver.frameAt(3, 0.2), "parse 20 samples");
      assert.equal(await driver.search("copy"), "Matched 40.00%");
      await driver.pick("#reverse");
      assert.equal(await driver.frameAt(1, 0.65), null);
    }));

  it("follows a resize", () =>
    withPage(SHOP, async (driver, page) => {
      await page.setViewportSize({ width: 500, height: 400 });
      await driver.settle();
      assert.equal((await page.locator("#graph").boundingBox()).width, 468);
      assert.equal(await driver.frameAt(2, 0.89), "write 50 samples");
    }));

  it("draws, scrolls and zooms 20,000 deep on a dense screen", () =>
    withPage(
      chain(20_000, (depth) => (depth === 19_999 ? 7 : 0)),
      async (driver, page) => {
        const { width, height } = await page.locator("#graph").boundingBox();
        assert.ok(height < 400);
        assert.deepEqual(await page.$eval("#graph", (canvas) => [canvas.width, canvas.height]), [3 * width, 3 * height]);
        assert.equal(await driver.frameAt(0, 0.5), "all 7 samples");
        await driver.scrollBy(20_000);
        assert.equal((await driver.pixelAt(20_000, 0.9))[3], 255);
        await driver.click(19_998, 0.5);
        assert.equal(await driver.text("#zoom-status"), "Zoomed to 100.00%: f19997");
        await driver.pick("#invert");
        assert.equal(await driver.frameAt(20_000, 0.5), "f19999 7 samples");
        await driver.pick("#reverse");
        assert.equal(await driver.frameAt(1, 0.5), "f19999 7 samples");
      },
      { deviceScaleFactor: 3, viewport: { width: 800, height: 400 } },
    ));

  it("reverses a deep tree of millions of frames in little memory", () =>
    withPage({ ...chain(6000, (depth) => (depth >= 5000 ? 1 : 0)), reverse: true }, async (driver, page) => {
      await driver.scrollBy(4995);
      assert.equal(await driver.frameAt(5001, 0.0005), "f0 1 sample");
      assert.equal(await driver.frameAt(5001, 0.5005), "f500 1 sample");
      const session = await page.context().newCDPSession(page);
      await session.send("HeapProfiler.collectGarbage");
      assert.ok((await session.send("Runtime.getHeapUsage")).usedSize < 50e6);
    }));

  it("handles 200,000 stacks, and reveals thin frames on zoom", () => {
    const stacks = Array.from({ length: 200_000 }, (_, i) => [`g${Math.floor(i / 500) + 100};leaf${i + 1e6}`, 1]);
    return withPage(fromStacks(stacks), async (driver) => {
      assert.equal(await driver.search("leaf.*0$"), "Matched 10.00%");
      assert.equal(await driver.frameAt(2, 0.501), null);
      await driver.click(1, 0.501);
      assert.equal(await driver.frameAt(2, 0.001), "leaf1100000 1 sample");
      await driver.pick("#reverse");
      assert.equal(await driver.frameAt(0, 0.5), "all 200,000 samples");
    });
  });

  it("inspect prints what the page shows, scrolling to find a match", () => {
    const file = save(fillTemplate({ ...chain(100, () => 1), title: "Chain" }));
    const screenshot = join(folder, "chain.png");
    const { status, stdout } = inspect(file, "--search", "^f7.$", "--screenshot", screenshot);
    assert.equal(stdout, 'title: Chain\ntotal: 100 samples\nmatched: 30.00%\nhover: "f70"\n');
    assert.equal(status, 0);
    assert.ok(existsSync(screenshot));
  });

  it("inspect fails on a page error, and on a load that the content policy stops", () => {
    writeFileSync(join(folder, "extra.js"), "");
    const additions = '<script>throw new Error("broken")</script><script src="extra.js"></script>';
    const { status, stderr } = inspect(save(fillTemplate(SHOP) + additions));
    assert.match(stderr, /page error: broken/);
    assert.match(stderr, /extra\.js.*Content Security Policy/);
    assert.equal(status, 1);
  });
});
