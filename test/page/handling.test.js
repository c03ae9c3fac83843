import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { server } from "./examples.js";
import { usePages } from "./fixture.js";

const WALK = "org/example/Batch$Job.walk";
const BATCH = {
  stacks: [
    [`App.main:compiled:3;${WALK}:compiled:12;${WALK}:compiled:12;${WALK}:compiled:10`, 60, { thread: "worker-1" }],
    [`App.main:compiled:3;${WALK}:compiled:11;java/util/HashMap.get;hash:native`, 10, { thread: "worker-2" }],
    ["App.main:compiled:4;App.save;write:native", 20, { thread: "worker-10" }],
    ["gc:cpp", 10, { thread: "GC" }],
  ],
  source: [9, 10, 11, 12, 40].map((line) => ["org/example/Batch", line, `    <b>line ${line}`]),
};

describe("handling the page", () => {
  const { folder, withPage } = usePages();
  const focused = (page) => page.evaluate(() => document.activeElement.closest("section, aside")?.id + " " + document.activeElement.textContent);

  it("shows a recursive method's hot lines in their code, whatever is folded or split", () =>
    withPage(BATCH, async (driver, page) => {
      await driver.click(2, 0.5);
      await page.keyboard.press("c");
      const lines = ["9 <b>line 9", "60 60.00% 60 60.00% 10 <b>line 10", "0 0.00% 10 10.00% 11 <b>line 11", "0 0.00% 60 60.00% 12 <b>line 12"];
      for (const key of ["f", "l", "f"]) {
        await page.keyboard.press(key);
        assert.deepEqual((await driver.rows("#method")).slice(1, 5), lines);
        assert.match(await driver.text("#zoom-status"), /Batch\$Job.walk/);
      }
    }));

  it("keeps the zoom and the thread while frames are hidden, folded and split", () =>
    withPage(BATCH, async (driver, page) => {
      await page.selectOption("#thread", "[worker-*]");
      await driver.click(3, 0.95);
      for (const key of ["n", "f", "t", "p", "t", "f"]) {
        await page.keyboard.press(key);
        assert.match(await driver.text("#zoom-status"), /^Zoomed to (66.67|77.78)%: Batch\$Job.walk$/, key);
      }
      assert.deepEqual(await page.locator("#switches button").allTextContents(), ["Join pools", "Hide native"]);
      assert.equal(await driver.text("#total"), "90 samples");
    }));

  it("lists and joins pools and processes, and hides no frame into a process", () => {
    const stacks = [1, 2].map((pid) => ["main:native", 5, { labels: { process: `cc1 pid=${pid}` } }]);
    return withPage({ stacks: [...BATCH.stacks, ...stacks], ownKeys: ["process"] }, async (driver, page) => {
      const options = async (id) => (await page.locator(`${id} option`).allTextContents()).map((text) => text.split(" \u00b7")[0]);
      assert.deepEqual(await options("#thread"), ["All threads", "worker-* (3 threads)", "GC", "worker-1 tid=7", "worker-10 tid=7", "worker-2 tid=7"]);
      assert.deepEqual(await options("#process"), ["All processes", "cc1 (2 processes)", "cc1 pid=1", "cc1 pid=2"]);
      await page.selectOption("#process", "cc1");
      for (const key of ["p", "n", "2"]) {
        await page.keyboard.press(key);
      }
      assert.deepEqual(await driver.rows("#table"), ["10 100.00% 10 100.00% [hidden]", "0 0.00% 10 100.00% [cc1]"]);
    });
  });

  it("finds pasted names and any case, opens the tree on them, and lists only the zoom", () =>
    withPage(BATCH, async (driver, page) => {
      assert.equal(await driver.search("org.example.Batch$Job"), "Matched 70.00%");
      await page.getByRole("button", { name: "Call tree" }).click();
      assert.equal(await driver.search("hashmap"), "Matched 10.00%");
      assert.deepEqual(await page.locator("#tree .match .text").allTextContents(), ["java/util/HashMap.get"]);
      await driver.search("");
      await page.getByRole("button", { name: "Flame graph" }).click();
      await driver.click(2, 0.1);
      await page.keyboard.press("2");
      assert.deepEqual((await driver.rows("#table")).map((row) => row.split(" ").at(-1)), ["write", "App.main", "App.save"]);
    }));

  it("goes back, and keeps the tree's rows over a reload", () =>
    withPage(BATCH, async (driver, page) => {
      await driver.click(2, 0.5);
      await driver.click(3, 0.95);
      await page.goBack();
      assert.equal(await driver.text("#zoom-status"), "Zoomed to 70.00%: Batch$Job.walk");
      await page.goBack();
      await page.keyboard.press("3");
      await page.locator("#tree").getByText("App.save").click();
      const rows = await driver.rows("#tree");
      assert.ok(rows.some((row) => row.endsWith(" write")));
      await driver.reload();
      assert.deepEqual(await driver.rows("#tree"), rows);
    }));

  it("keeps the focus on load, after sorting, in the panel and after a menu", () =>
    withPage({ ...BATCH, tree: true }, async (driver, page) => {
      assert.match(await focused(page), /^tree .*App.main/);
      await page.keyboard.press("2");
      await page.keyboard.press("Shift+Tab");
      await page.keyboard.press("Enter");
      assert.match(await focused(page), /^table Method/);
      await page.keyboard.press("Tab");
      await page.keyboard.press("Enter");
      await page.keyboard.press("Enter");
      assert.equal(await driver.text("#method-name"), WALK);
      assert.match(await focused(page), /^method /);
      await page.focus("#thread");
      await page.keyboard.press("ArrowDown");
      await page.keyboard.press("1");
      assert.deepEqual([await driver.text("#total"), await page.isVisible("#graph")], ["90 samples", true]);
    }));

  it("saves the picture, the table and the stacks, and copies a name and rows", () =>
    withPage(BATCH, async (driver, page) => {
      await driver.click(2, 0.1);
      assert.equal((await driver.saved("#save-picture")).toString("latin1", 1, 4), "PNG");
      assert.equal(String(await driver.saved("#save-stacks")), "App.main;App.save;write 20\n");
      assert.match(String(await driver.saved("#save-table")), /^method,self \(samples\),total \(samples\)\r\n"write",20,20\r\n/);
      await page.keyboard.press("y");
      await page.getByText("Copied App.save").waitFor();
      assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "App.save");
      await page.keyboard.press("2");
      const copied = await page.$eval("#table tbody tr", (row) => (getSelection().selectAllChildren(row), String(getSelection())));
      assert.match(copied, /^20\t20.00%\t20\t20.00%\s+write/);
    }, { permissions: ["clipboard-read", "clipboard-write"] }));

  it("fits 800 pixels, with the ends of names and the deepest rows in sight", () => {
    const deep = Array.from({ length: 95 }, (_, i) => `com/example/some/very/long/package/name/that/goes/on/and/on/for/ever/and/ever/Attr.visit${i}`);
    const stacks = deep.map((_, i) => [deep.slice(0, i + 1).join(";"), i === 94 ? 1000 : 1]);
    return withPage({ ...server(), events: [{ name: "cpu", stacks }], tree: true }, async (driver, page) => {
      const overflow = () => page.$$eval("header, nav, footer, main, section, #time", (parts) => parts.filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.id || part.tagName));
      assert.deepEqual(await overflow(), []);
      const [name, cell] = await Promise.all(["bdi", ".name"].map((part) => page.locator(`#tree tbody tr:last-child ${part}`).boundingBox()));
      assert.ok(name.x < cell.x && name.x + name.width <= cell.x + cell.width);
    }, { viewport: { width: 800, height: 700 } });
  });

  it("shows findings, and one leads to its frames", () =>
    withPage(server(), async (driver, page) => {
      await page.getByText("A lock in Rates.get is contended.").click();
      await page.getByRole("button", { name: "Show", exact: true }).click();
      assert.equal(await driver.text("#search-result"), "Matched 12.50%");
    }));

  it("draws a picture whose labels are classes, which opens on its root and its search", () =>
    withPage({}, async (driver, page) => {
      const tower = Array.from({ length: 150 }, (_, i) => `deep${i}`).join(";");
      const input = `main;com/example/some/long/package/Order.total 10\nmain;${"\u65e5".repeat(40)} 10\nmain;${tower} 1\nmain;rest 79\n`;
      const converter = fileURLToPath(new URL("../../build/bin/sonde-convert", import.meta.url));
      writeFileSync(join(folder, "out.svg"), execFileSync(converter, ["-o", "svg", "--highlight", "Order", "-"], { input }));
      await page.goto(pathToFileURL(join(folder, "out.svg")).href);
      await driver.settle();
      driver.problems = driver.problems.filter((problem) => !problem.endsWith("out.svg"));
      assert.deepEqual([await driver.text(".match text"), await driver.text("#search")], ["Order.total", "Matched 10.0% of all"]);
      assert.equal(await driver.text('g:has(> title:text("\u65e5")) text'), "\u65e5".repeat(7));
      const root = await page.locator(".graph > g rect").first().boundingBox();
      assert.ok(root.y > 0 && root.y + root.height <= 720);
    }));
});
