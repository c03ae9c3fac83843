import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { usePages } from "./fixture.js";

const ODD = '</script><img src=x onerror=alert(1)> "\\ a=';
const CPU = [
  ["App.main;App.pay", 40, { labels: { endpoint: "/checkout", tenant: "a" }, thread: "one" }],
  ["App.main;App.pay", 20, { labels: { endpoint: "/checkout", tenant: ODD }, thread: "two" }],
  ["App.main;App.find", 30, { labels: { endpoint: "/search", tenant: "a" }, thread: "one" }],
  ["App.main;App.idle", 10, { thread: "one" }],
];
const SHOP = { tree: true, events: [{ name: "cpu", stacks: CPU }, { name: "lock", unit: "events", stacks: [["App.main;App.wait", 5]] }] };

describe("the page's labels", () => {
  const { withPage } = usePages();
  const options = (page, id) => page.$$eval(`#${id} option`, (all) => all.map((each) => each.textContent));
  const totals = async (driver, page) => {
    await page.getByRole("button", { name: "Table" }).click();
    const rows = (await driver.rows("#table")).map((row) => /^\S+ \S+ (\S+) \S+ (.*)/.exec(row));
    return Object.fromEntries(rows.map(([, total, name]) => [name, Number(total)]));
  };

  it("lists each value's share, and leaves the stacks alone until asked", () =>
    withPage(SHOP, async (driver, page) => {
      assert.deepEqual(await options(page, "label"), [
        "All labels",
        ...["endpoint=/checkout \u00b7 60.00%", "endpoint=/search \u00b7 30.00%", "No endpoint \u00b7 10.00%"],
        ...["tenant=a \u00b7 70.00%", `tenant=${ODD} \u00b7 20.00%`, "No tenant \u00b7 10.00%"],
      ]);
      assert.deepEqual(await options(page, "group"), ["Not by label", "By endpoint", "By tenant", "By every label"]);
      assert.deepEqual(await totals(driver, page), { "App.main": 100, "App.pay": 60, "App.find": 30, "App.idle": 10 });
    }));

  it("filters by a value or by its absence, and the URL keeps that", () =>
    withPage(SHOP, async (driver, page) => {
      await page.selectOption("#label", "tenant=a");
      assert.deepEqual(await totals(driver, page), { "App.main": 70, "App.pay": 40, "App.find": 30 });
      await page.selectOption("#label", "endpoint=");
      assert.deepEqual(await totals(driver, page), { "App.main": 10, "App.idle": 10 });
      await page.selectOption("#label", `tenant=${ODD}`);
      await driver.reload();
      assert.deepEqual(await totals(driver, page), { "App.main": 20, "App.pay": 20 });
    }));

  it("groups by one key or by all, outside the threads", () =>
    withPage(SHOP, async (driver, page) => {
      const names = async () => (await driver.rows("#tree")).map((row) => row.replace(/^(\S+ ){4}/, ""));
      await page.click("#view-menu summary");
      await page.selectOption("#group", "tenant");
      assert.deepEqual(await names(), ["[tenant=a]", "App.main", "App.pay", "App.find", `[tenant=${ODD}]`, "App.main"]);
      await page.selectOption("#group", "*");
      await page.getByRole("button", { name: "By thread" }).click();
      assert.deepEqual((await names()).slice(0, 4), ["[endpoint=/checkout]", "[tenant=a]", "[one tid=7]", "App.main"]);
      const all = await totals(driver, page);
      assert.deepEqual([all["[endpoint=/checkout]"], all["[tenant=a]"], all["App.main"]], [60, 70, 100]);
    }));

  it("keeps a filter in sight for an event that has no such samples", () =>
    withPage(SHOP, async (driver, page) => {
      await page.selectOption("#label", "tenant=a");
      await page.getByRole("button", { name: "lock", exact: true }).click();
      assert.ok(await page.isVisible("#empty"));
      assert.equal(await page.inputValue("#label"), "tenant=a");
      await page.selectOption("#label", "");
      assert.deepEqual(await totals(driver, page), { "App.main": 5, "App.wait": 5 });
      assert.ok(!(await page.isVisible("#label")) && (await page.getAttribute("#group", "hidden")) !== null);
    }));

  it("always shows the profiler's own labels, and opens on the writer's grouping", () => {
    const stacks = [["App.main", 3, { labels: { cpu: "CPU-1", category: "books", tenant: "a" } }]];
    return withPage({ stacks, ownKeys: ["cpu"], group: "category" }, async (driver, page) => {
      assert.deepEqual(await totals(driver, page), { "[CPU-1]": 3, "[category=books]": 3, "App.main": 3 });
      assert.deepEqual(await options(page, "group"), ["Not by label", "By category", "By tenant", "By every label"]);
    });
  });
});
