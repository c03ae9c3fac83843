// Opens a flame graph in Chromium and prints what it shows, for end-to-end tests.
// Exits with 1 on a page error, a request or an invalid pattern, and with 2 on wrong usage.
import { parseArgs } from "node:util";
import { Driver, launchBrowser } from "./driver.js";

const USAGE = "usage: node test/page/inspect.js FILE.html [--search REGEX] [--screenshot OUT.png]";

/** Fewer than fit in the window, so that no row is passed over. */
const ROWS_PER_STEP = 20;

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: { search: { type: "string" }, screenshot: { type: "string" } },
    });
    if (positionals.length === 1) {
      return { file: positionals[0], ...values };
    }
  } catch (error) {
    console.error(error.message);
  }
  console.error(USAGE);
  process.exit(2);
}

/** Returns null if no match is wide enough to be drawn. */
async function hoverFirstHighlight(driver) {
  do {
    const point = await driver.firstHighlight();
    if (point) {
      return (await driver.hoverPoint(point))?.name ?? null;
    }
  } while (await driver.scrollBy(ROWS_PER_STEP));
  return null;
}

async function report(driver, { search, screenshot }) {
  console.log(`title: ${(await driver.text("#title")).replace(/[\r\n]+/g, " ")}`);
  console.log(`total: ${await driver.text("#total")}`);
  const events = await driver.page.locator("#events button").allTextContents();
  if (events.length > 0) {
    console.log(`events: ${events.join(" ")}`);
  }
  if (search !== undefined) {
    const result = await driver.search(search);
    if (!result.startsWith("Matched ")) {
      throw new Error(result || "the search gave no result");
    }
    console.log(`matched: ${result.slice("Matched ".length)}`);
    console.log(`hover: ${JSON.stringify(await hoverFirstHighlight(driver))}`);
  }
  if (screenshot !== undefined) {
    await driver.page.screenshot({ path: screenshot });
  }
}

function fail(message) {
  console.error(`inspect: ${message}`);
  process.exitCode = 1;
}

const options = readArguments();
let browser;
let driver;
try {
  browser = await launchBrowser();
  driver = await Driver.open(browser, options.file);
  if (driver.problems.length === 0) {
    await report(driver, options);
  }
} catch (error) {
  fail(error.message);
} finally {
  driver?.problems.forEach(fail);
  await browser?.close();
}
