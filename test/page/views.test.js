import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { usePages } from "./fixture.js";

const SHOP = {
  duration: 4000,
  stacks: [
    ["App.main:compiled:5;App.parse:compiled:20", 10, { thread: "one", time: 100 }],
    ["App.main:compiled:5;App.parse:compiled:21;App.list;App.parse:compiled:20", 20, { thread: "one", time: 1250 }],
    ["App.main:compiled:6;App.write;java/io/File.put;write:native", 30, { thread: "two", time: 2500 }],
    ["App.main:compiled:6;App.write;App.parse:compiled:20", 25, { thread: "two", time: 3900 }],
    ["gc:cpp", 15, { thread: "three" }],
  ],
};

describe("the page's views and switches", () => {
  const { withPage } = usePages();

  it("lists self and total, counting recursion once, and sorts and filters", () =>
    withPage(SHOP, async (driver, page) => {
      await page.getByRole("button", { name: "Table" }).click();
      const first = async () => (await driver.rows("#table"))[0];
      assert.equal(await first(), "55 55.00% 55 55.00% App.parse");
      await page.getByRole("button", { name: "Total" }).click();
      assert.equal(await first(), "0 0.00% 85 85.00% App.main");
      await page.getByRole("button", { name: "Total" }).click();
      assert.equal(await first(), "15 15.00% 15 15.00% gc");
      await page.getByRole("button", { name: "Method" }).click();
      assert.equal(await first(), "0 0.00% 20 20.00% App.list");
      await driver.search("write");
      assert.deepEqual(await driver.rows("#table"), ["0 0.00% 55 55.00% App.write", "30 30.00% 30 30.00% write"]);
    }));

  it("shows a method's callers, callees and lines, from the table and from the graph", () =>
    withPage(SHOP, async (driver, page) => {
      await page.keyboard.press("2");
      await page.getByRole("cell", { name: "App.parse" }).click();
      assert.deepEqual(await driver.rows("#method"), [
        "55 55.00% 55 55.00%",
        ...["55 55.00% 55 55.00% 20", "0 0.00% 20 20.00% 21"],
        ...["30 30.00% App.main", "25 25.00% App.write", "20 20.00% App.list"],
        "20 20.00% App.list",
      ]);
      await page.locator("#method").getByRole("cell", { name: "App.write" }).click();
      assert.equal(await driver.text("#method-name"), "App.write");
      await page.keyboard.press("Escape");
      await page.keyboard.press("1");
      const { x, y } = await driver.pointAt(1, 0.95);
      await page.mouse.click(x, y, { button: "right" });
      assert.equal(await driver.text("#method-name"), "gc");
    }));

  it("opens the call tree on the hot path, and opens and closes rows", () =>
    withPage({ ...SHOP, tree: true }, async (driver, page) => {
      const names = async () => (await driver.rows("#tree")).map((row) => row.split(" ").at(-1)).join(" ");
      assert.equal(await names(), "App.main App.write java/io/File.put write App.parse App.parse gc");
      await page.locator("#tree tbody tr").nth(1).click();
      assert.equal(await names(), "App.main App.write App.parse gc");
      await page.keyboard.press("ArrowDown");
      await page.keyboard.press("ArrowRight");
      assert.equal(await names(), "App.main App.write App.parse App.list App.parse gc");
      await driver.pick("#reverse");
      assert.equal((await driver.rows("#tree"))[0], "55 55.00% 55 55.00% App.parse");
    }));

  it("follows a range dragged on the strip, in every view, and keeps the zoom", () =>
    withPage(SHOP, async (driver, page) => {
      await driver.click(2, 0.6);
      await driver.dragOverTime([0.251, 0.5], [0.749, 0.5]);
      assert.equal(await driver.text("#range"), "1 s to 3 s, without 15 samples of unknown time");
      assert.equal(await driver.text("#total"), "50 samples");
      assert.equal(await driver.text("#zoom-status"), "Zoomed to 60.00%: App.write");
      assert.equal(await driver.search("parse"), "Matched 40.00% of all, and 0.00% of the zoom");
      await page.click("#reset");
      await page.getByRole("button", { name: "Table" }).click();
      assert.deepEqual(await driver.rows("#table"), ["20 40.00% 20 40.00% App.parse"]);
      await page.keyboard.press("]");
      assert.equal(await driver.text("#total"), "25 samples");
      await page.click("#range");
      assert.equal(await driver.text("#total"), "100 samples");
    }));

  it("chooses part of a second on the heat map", () =>
    withPage({ ...SHOP, heat: true }, async (driver) => {
      await driver.dragOverTime([0.3, 0.21], [0.3, 0.29]);
      assert.match(await driver.text("#range"), /^1.2 s to 1.3 s/);
      assert.equal(await driver.frameAt(3, 0.5), "App.list 20 samples");
    }));

  it("shares a blocked thread's batch among the time that it covers", () => {
    const stacks = [["idle", 40, { thread: "one", state: "park", time: 0 }], ["work", 10, { thread: "one", state: "running", time: 2000 }], ["read", 30, { thread: "one", state: "io", time: 2500 }]];
    return withPage({ duration: 4000, events: [{ name: "wall", interval: 50, stacks }] }, async (driver, page) => {
      await page.selectOption("#state", "off");
      assert.equal(await driver.text("#total"), "3.50 s");
      await driver.dragOverTime([0.251, 0.5], [0.749, 0.5]);
      assert.equal(await driver.frameAt(1, 0.1), "idle 1.00 s");
      await page.selectOption("#state", "io");
      await driver.pick("#weigh");
      assert.equal(await driver.text("#total"), "10 samples");
    });
  });

  it("picks a thread, splits by thread and line, hides frames and folds recursion", () =>
    withPage(SHOP, async (driver, page) => {
      const toggled = async (id, row, across) => {
        await driver.pick(id);
        const frame = await driver.frameAt(row, across);
        await driver.pick(id);
        return frame;
      };
      assert.equal(await toggled("#threads", 1, 0.1), "[one tid=7] 30 samples");
      assert.equal(await toggled("#lines", 2, 0.2), "App.parse:21 20 samples");
      assert.equal(await toggled("#jdk", 3, 0.7), "write 30 samples");
      assert.equal(await toggled("#native", 4, 0.7), null);
      assert.equal(await toggled("#native", 1, 0.95), "[hidden] 15 samples");
      assert.equal(await toggled("#fold", 3, 0.05), null);
      await page.selectOption("#thread", { label: "two \u00b7 55.00%" });
      assert.equal(await driver.frameAt(1, 0.99), "App.main 55 samples");
      assert.ok(await page.isHidden("#state"));
    }));

  it("shows the facts as text, and compares with a stored page of each version", () => {
    const stored = (version) => fileURLToPath(new URL(`../formats/stored/version-${version}.html`, import.meta.url));
    const example = fileURLToPath(new URL("../../build/test/formats/write_example", import.meta.url));
    return withPage(execFileSync(example, ["flamegraph", "full"], { encoding: "utf8" }), async (driver, page) => {
      await page.getByText("About this run").click();
      assert.match(await driver.text("#facts"), /^date: .*2023.*command: <\/script>.*host of SCHED_IDLE: a host$/s);
      for (const version of [1, 2]) {
        await page.setInputFiles("#file", stored(version));
        await page.getByText("End comparison").waitFor();
        assert.equal(await driver.search("hash"), "Matched 30.00 ms \u2192 30.00 ms");
        await page.click("#compare");
      }
    });
  });

  it("works by keyboard, and comes back from its URL as it was", () =>
    withPage(SHOP, async (driver, page) => {
      for (const key of ["t", "d", "ArrowUp", "ArrowLeft", "ArrowLeft", "ArrowUp", "ArrowUp", "c", "/", "l", "i", "Enter"]) {
        await page.keyboard.press(key);
      }
      const look = () => Promise.all([...["#zoom-status", "#method-name", "#search-result"].map((id) => driver.text(id)), page.getAttribute("html", "data-theme")]);
      const expected = ["Zoomed to 30.00%: App.parse", "App.parse", "Matched 20.00% of all, and 66.67% of the zoom", "dark"];
      assert.deepEqual(await look(), expected);
      await driver.reload();
      assert.deepEqual(await look(), expected);
      await page.keyboard.press("?");
      assert.ok(await page.isVisible("#keys"));
    }));

  it("makes do with a URL that makes no sense", () =>
    withPage(SHOP, async (driver, page) => {
      await page.evaluate(() => (location.hash = "view=x&event=x&depth=1e99&at=x&from=9&to=-1&sort=x&theme=x&method=<b>&panel=calls&call=7&left=1&right=1e999&toggled=x"));
      await page.getByText("Not in this selection").waitFor();
      assert.equal(await driver.text("#total"), "100 samples");
    }));
});
