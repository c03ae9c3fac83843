// Every part of the page once in Firefox, by pointer and keyboard. The other files have the details, in Chromium.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { it } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { onPath } from "./driver.js";
import { server } from "./examples.js";
import { fillTemplate } from "./template.js";

it("the page works in Firefox", async (test) => {
  const folder = mkdtempSync(join(tmpdir(), "sonde-page-"));
  const file = join(folder, "page.html");
  writeFileSync(file, fillTemplate(server()));
  const extraPrefsFirefox = { "network.dns.disabled": true, "network.trr.mode": 5 };
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: onPath("firefox-esr"), extraPrefsFirefox, defaultViewport: { width: 1280, height: 720 } });
  test.after(async () => {
    await browser.close();
    rmSync(folder, { recursive: true });
  });
  const page = await browser.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  const text = (selector) => page.$eval(selector, (part) => part.textContent);
  const shows = (selector, wanted) => page.waitForFunction((each, part) => document.querySelector(each)?.textContent.includes(part), { timeout: 10_000 }, selector, wanted);
  const boxOf = async (selector) => (await page.$(selector)).boundingBox();
  await page.goto(pathToFileURL(file).href);
  await shows("#total", "16.00 s");

  await page.click("#call-list tbody tr");
  assert.match(await text("#call-detail"), /2.00 s waiting for locks/);
  const graph = await boxOf("#graph");
  await page.mouse.click(graph.x + graph.width / 2, graph.y + graph.height - 3.5 * 18);
  assert.equal(await text("#zoom-status"), "Zoomed to 100.00%: Rates.get");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  assert.equal(await text("#total"), "16.00 s");

  await page.keyboard.press("m");
  await page.click("#track-names [data-row='3'] .label");
  const tracks = await boxOf("#tracks");
  await page.mouse.move(tracks.x + tracks.width / 2, tracks.y + 80);
  await page.mouse.down();
  await page.mouse.move(tracks.x + tracks.width + 5, tracks.y + 80);
  await page.mouse.up();
  assert.match(await text("#total"), /^(5.99|6.0\d) s$/);
  await page.evaluate(() => history.back());
  await shows("#total", "12.00 s");

  await page.keyboard.type("/render\n2");
  assert.equal(await text("#search-result"), "Matched 37.50%");
  await page.keyboard.press("Enter");
  assert.equal(await text("#method-name"), "Shop.render");
  await page.keyboard.type("b3h");
  await page.click("#view-menu summary");
  await page.click("#reverse");
  assert.match(await text("#tree tbody tr"), /Pool.take/);

  await (await page.$("#file")).uploadFile(file);
  await shows("#total", "within the noise");
  await page.reload();
  await shows("#total", "12.00 s \u2192 12.00 s");
  assert.deepEqual(problems, []);
});
