// Opens a file in the viewer that it is for, and prints what that shows.
//   open_in_browser.js FILE.speedscope.json    the rows of speedscope's own table
//   open_in_browser.js FILE.svg NAME           that frame's width, before and after a click on it
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import Ajv from "ajv";
import { launchBrowser } from "../page/driver.js";

const SPEEDSCOPE = new URL("../../node_modules/speedscope/dist/release/", import.meta.url);
const [file, name] = process.argv.slice(2);

async function showSpeedscope(page) {
  const schema = JSON.parse(readFileSync(new URL("file-format-schema.json", SPEEDSCOPE)));
  const ajv = new Ajv();
  if (!ajv.validate(schema, JSON.parse(readFileSync(file)))) {
    throw new Error(ajv.errorsText());
  }
  await page.goto(new URL("index.html", SPEEDSCOPE).href);
  await page.setInputFiles("input[type=file]", file);
  await page.getByText("Sandwich").click();
  await page.locator("td:visible").first().waitFor();
  for (const row of await page.locator("tr:visible").allInnerTexts()) {
    console.log(row.replace(/\s+/g, " ").trim());
  }
}

async function showSvg(page) {
  page.on("dialog", (dialog) => dialog.accept(name));
  await page.goto(pathToFileURL(file).href);
  if (await page.locator("parsererror").count()) {
    throw new Error(await page.locator("parsererror").textContent());
  }
  const frame = page.locator(".graph g", { has: page.locator("title", { hasText: name }) }).first();
  console.log(await frame.locator("title").textContent());
  await page.click("#search");
  console.log(await page.textContent("#search"));
  const width = async () => Math.round((await frame.locator("rect").boundingBox()).width);
  const before = await width();
  await frame.click();
  console.log(`${before} then ${await width()}`);
}

const browser = await launchBrowser();
try {
  const page = await browser.newPage({ offline: true });
  page.on("pageerror", (error) => {
    console.error(error);
    process.exitCode = 1;
  });
  await (file.endsWith(".svg") ? showSvg : showSpeedscope)(page);
} finally {
  await browser.close();
}
