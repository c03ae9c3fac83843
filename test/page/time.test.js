import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { server } from "./examples.js";
import { usePages } from "./fixture.js";

describe("the page's panels over time", () => {
  const { withPage } = usePages();
  const names = (page) => page.locator("#track-names .label").allTextContents();

  async function pointOnTrack(page, name, across) {
    const row = await page.locator("#track-names .label").getByText(name, { exact: true }).boundingBox();
    const { x, width } = await page.locator("#tracks").boundingBox();
    return { x: x + across * width, y: row.y + row.height / 2 };
  }

  function colorAt(page, point) {
    return page.$eval("#tracks", (canvas, { x, y }) => {
      const { left, top } = canvas.getBoundingClientRect();
      const [red, green, blue] = canvas.getContext("2d").getImageData(x - left, y - top + 2, 1, 1).data;
      const color = `#${((red << 16) | (green << 8) | blue).toString(16).padStart(6, "0")}`;
      return ["running", "pause", "monitor", "park"].find((state) => getComputedStyle(canvas).getPropertyValue(`--state-${state}`) === color);
    }, point);
  }

  it("has a track for each thread, by pool and coloured by state, and each narrows the graph", () =>
    withPage(server(), async (driver, page) => {
      await page.getByRole("button", { name: "Timeline" }).click();
      assert.deepEqual(await names(page), ["Pauses", "Calls", "CPU load, and more", "worker-* (3)", "main"]);
      await page.getByLabel("Open or close worker-* (3)").click();
      const colors = [];
      for (const across of [0.1, 0.3, 0.45, 0.8]) {
        colors.push(await colorAt(page, await pointOnTrack(page, "worker-2", across)));
      }
      assert.deepEqual(colors, ["running", "pause", "park", "monitor"]);
      assert.deepEqual((await driver.hoverPoint(await pointOnTrack(page, "worker-* (3)", 0.8))).rows.slice(1), [["monitor", "33.33%"], ["park", "66.67%"]]);

      await page.locator("#track-names").getByText("worker-* (3)").click();
      assert.equal(await driver.text("#total"), "12.00 s");
      await page.keyboard.press("ArrowDown");
      await page.keyboard.press("ArrowDown");
      await page.keyboard.press("Enter");
      assert.equal(await driver.text("#total"), "4.00 s");
      assert.deepEqual((await page.locator("#state option").allTextContents()).slice(2, 4), ["monitor \u00b7 50.00%", "running \u00b7 25.00%"]);
      await driver.dragOver("#tracks", [0.75, 0.5], [0.999, 0.5]);
      assert.match(await driver.frameAt(3, 0.5), /^Rates.get 99\d/);
    }));

  it("makes a pause or a call the range, zooms in on it, and comes back from its URL", () =>
    withPage(server(), async (driver, page) => {
      await page.keyboard.press("m");
      const pause = await pointOnTrack(page, "Pauses", 0.3);
      assert.deepEqual((await driver.hoverPoint(pause)).rows[1], ["G1CollectFull", "500.00 ms"]);
      await page.mouse.click(pause.x, pause.y);
      assert.deepEqual([await driver.text("#range"), await driver.text("#total")], ["1 s to 1.5 s", "2.00 s"]);
      await page.keyboard.press("+");
      await driver.reload();
      assert.equal(await colorAt(page, await pointOnTrack(page, "worker-* (3)", 0.8)), "pause");
      for (let i = 0; i < 3; i++) {
        await page.keyboard.press("-");
      }
      const call = await pointOnTrack(page, "Calls", 0.8);
      await page.mouse.click(call.x, call.y);
      assert.equal(await driver.frameAt(3, 0.01), "Rates.get 2.00 s");
    }));

  it("opens on the slow calls, and a click shows one's split and stacks", () =>
    withPage(server(), async (driver, page) => {
      assert.match(await driver.text("#call-detail"), /^1.75 s on average.*1.00 s waiting for locks/);
      await page.locator("#call-list").getByText("1.50 s").click();
      assert.match(await driver.text("#call-detail"), /^1.50 s in worker-2.*1.00 s running500.00 ms paused by the JVM$/);
      assert.deepEqual([await driver.frameAt(3, 0.5), await driver.text("#total")], ["Shop.render 1.50 s", "1.50 s"]);
      await page.click("#range");
      assert.equal(await driver.text("#total"), "16.00 s");
      const { x, y, width } = await page.locator("#histogram").boundingBox();
      assert.deepEqual(await driver.hoverPoint({ x: x + (1.5 / 22) * width, y: y + 20 }), { name: "1.00 ms to 1.47 ms", rows: [["Calls", "98"]] });
      await page.mouse.click(x + (1.5 / 22) * width, y + 20);
      assert.match(await driver.text("#call-list"), /^No call that fast/);
    }));

  it("shows memory by kind, within the range", () =>
    withPage(server(), async (driver, page) => {
      await page.getByRole("button", { name: "Memory" }).click();
      assert.deepEqual(await driver.rows("#memory-kinds"), ["1.0 MB 5.0 MB +4.0 MB malloc", "2.0 MB 2.0 MB +0 B Java heap"]);
      await driver.dragOver("#sizes", [0.25, 0.5], [0.5, 0.5]);
      assert.equal((await driver.rows("#memory-kinds"))[0], "2.0 MB 3.0 MB +1.0 MB malloc");
      await page.locator("#memory-kinds").getByText("malloc").click();
      assert.equal(await page.inputValue("#search"), "^\\[malloc\\]$");
    }));

  it("weighs waits by their time, and cuts one at the edges of the range", () => {
    const stacks = [["long", 1, { time: 1000, value: 1.2e9 }], ["short", 99, { time: 3000, value: 3e8 }]];
    return withPage({ duration: 4000, events: [{ name: "lock", stacks }] }, async (driver, page) => {
      assert.equal(await driver.search("long"), "Matched 80.00%");
      await page.evaluate(() => (location.hash = "from=1400&to=1800"));
      await page.getByText("1.4 s to 1.8 s").waitFor();
      assert.equal(await driver.text("#total"), "400.00 ms");
    });
  });

  it("gives the strip a scale, the time of day and hours, and marks a search on it", () => {
    const stacks = [["a", 5, { time: 100 }], ["b", 8, { time: 7_000_000 }]];
    const data = { stacks, duration: 7_200_000, start: Date.UTC(2024, 0, 2, 3, 4, 5), facts: { command: "/bin/java App", host: "box" } };
    const check = async (driver, page) => {
      assert.equal(await driver.text("#run"), "java App \u00b7 box \u00b7 2024-01-02 03:04:05 \u00b7 7,200.00 s");
      assert.match(await driver.text("#scale"), /^Up to 8 samples in /);
      const { x, y, width } = await page.locator("#times").boundingBox();
      assert.match((await driver.hoverPoint({ x: x + 0.75 * width, y: y + 5 })).name, /^1:(29|30):\d\d(\.\d+)?, at 04:3[34]:\d\d$/);
      const marks = () => page.$eval("#times", (canvas) => new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer).includes(0xffb816c5));
      assert.equal(await marks(), false);
      await driver.search("b");
      assert.equal(await marks(), true);
    };
    return withPage(data, check, { timezoneId: "UTC" });
  });

  it("keeps only the tracks in sight in the document", () => {
    const stacks = Array.from({ length: 2000 }, (_, i) => ["run", 1, { thread: `worker-${i}`, time: i }]);
    return withPage({ stacks, duration: 2000 }, async (driver, page) => {
      await page.keyboard.press("m");
      await page.getByLabel("Open or close worker-* (2000)").click();
      await page.$eval("#track-scroller", (scroller) => (scroller.scrollTop = 1e6));
      await driver.settle();
      const shown = await names(page);
      assert.ok(shown.length < 30 && shown.at(-1) === "worker-1999", String(shown));
    });
  });
});
