import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { usePages } from "./fixture.js";
import { fillTemplate } from "./template.js";

/** One run of a program whose work goes through a lambda. Every number in its names is the run's own. */
function run(number, parse, more = []) {
  const details = { thread: `worker-${number}`, labels: { process: `java pid=${number}` } };
  const lambda = `App$$Lambda$${number}.0x0000${number}.run`;
  const stacks = [["App.parse", parse], ["App.render", 300], ...more].map(([leaf, count]) => [`App.main;${lambda};${leaf}`, count, details]);
  return { events: [{ name: "cpu", interval: 1, stacks }], ownKeys: ["process"] };
}

const [EARLIER, LATER] = [run(1, 1000, [["App.gone", 100]]), run(2, 2000)];

describe("the page's comparisons", () => {
  const { save, withPage } = usePages();

  it("lines runs up, and gives real units, ratios and the noise", () =>
    withPage({ ...LATER, baseline: EARLIER, threads: true }, async (driver, page) => {
      assert.equal(await driver.text("#total"), "1.40 s \u2192 2.30 s (+900.00 ms, 1.64\u00d7, beyond the noise)");
      const path = [];
      for (const row of [1, 2, 3, 4]) {
        path.push((await driver.hover(row, 0.01)).name, (await driver.hover(row, 0.99)).name);
      }
      assert.deepEqual([...new Set(path)], ["[java]", "[worker-*]", "App.main", "App$$Lambda.run"]);
      assert.deepEqual((await driver.hover(5, 0.5)).rows[0].slice(0, 4), ["Total", "1.00 s \u2192 2.00 s", "+1.00 s", "2.00\u00d7"]);
      const [gone, grown, same] = [await driver.pixelAt(5, 0.024), await driver.pixelAt(5, 0.7), await driver.pixelAt(5, 0.98)];
      assert.ok(gone[2] > gone[0] + 50 && grown[0] > grown[2] + 50 && Math.abs(same[0] - same[2]) < 15);
      await driver.search("parse|render");
      await page.getByRole("button", { name: "Table" }).click();
      assert.deepEqual(await driver.rows("#table"), [
        "grew 1.00 s 2.00 s +1.00 s 2.00\u00d7 +1.00 s App.parse",
        "in noise 300.00 ms 300.00 ms 0 ns 1.00\u00d7 0 ns App.render",
      ]);
      await driver.pick("#shares");
      assert.match((await driver.rows("#table")).join("\n"), /shrank 21.43% 13.04% \u22128.39% 0.61\u00d7 .* App.render/);
    }));

  it("says so when the earlier profile lacks the event, or has no samples", async () => {
    const events = ["cpu", "alloc"].map((name) => ({ ...LATER.events[0], name }));
    await withPage({ events, baseline: EARLIER }, async (driver, page) => {
      await page.keyboard.press("e");
      assert.equal(await driver.text("#problem"), "Not compared: the earlier profile has no samples of alloc");
    });
    await withPage({ ...LATER, baseline: {} }, async (driver) => {
      assert.equal(await driver.text("#problem"), "Not compared: the earlier profile has no samples of cpu");
      assert.equal(await driver.search("render"), "Matched 13.04%");
    });
  });

  it("compares with a page that the reader picks, names it, and keeps it and the zoom over a reload", () =>
    withPage(LATER, async (driver, page) => {
      await page.setInputFiles("#file", save("<p>"));
      await page.getByText("not one of sonde's pages").waitFor();
      const earlier = fillTemplate(EARLIER);
      await page.setInputFiles("#file", save(earlier.slice(0, earlier.indexOf('id="profile"') + 101)));
      await page.getByText("damaged or cut off").waitFor();
      await driver.click(4, 0.5);
      await page.setInputFiles("#file", save(earlier));
      await page.getByText("End comparison").waitFor();
      await driver.reload();
      assert.match(await driver.text("#run"), /^Compared with \d+\.html$/);
      assert.equal(await driver.text("#zoom-status"), "Zoomed to 1.00 s \u2192 2.00 s: App.parse");
      await page.click("#compare");
      assert.equal(await driver.text("#zoom-status"), "Zoomed to 86.96%: App.parse");
    }));
});
