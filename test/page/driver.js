// Works a page in Chromium as a person would: by pointer and keyboard, reading text and pixels.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const ROW_HEIGHT = 18;

export function onPath(program) {
  const path = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, program)).find(existsSync);
  if (!path) {
    throw new Error(`${program} is not on PATH`);
  }
  return path;
}

export function launchBrowser() {
  return chromium.launch({
    executablePath: onPath("chromium"),
    ignoreDefaultArgs: ["--hide-scrollbars"],
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--no-first-run",
    ],
  });
}

/** Rows count from the root, which is row 0. `across` is a fraction of the graph's width. */
export class Driver {
  /** Page errors, console errors (which include breaches of the content policy) and requests. */
  problems = [];

  static async open(browser, file, options = {}) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, offline: true, ...options });
    const driver = new Driver(page);
    page.on("pageerror", (error) => driver.problems.push(`page error: ${error.message}`));
    page.on("console", (line) => line.type() === "error" && driver.problems.push(`console error: ${line.text()}`));
    let requests = 0;
    page.on("request", (request) => {
      // The first is the page itself.
      if (++requests > 1) {
        driver.problems.push(`request: ${request.url()}`);
      }
    });
    await page.goto(pathToFileURL(file).href);
    await page.waitForFunction(() => !document.body?.hasAttribute("aria-busy"));
    await driver.settle();
    return driver;
  }

  constructor(page) {
    this.page = page;
  }

  /** Waits for scroll, resize and theme events, which arrive with the next animation frame. */
  settle() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  }

  text(selector) {
    return this.page.textContent(selector);
  }

  /** The text of each row of the tables inside, with a space between its parts. */
  rows(selector) {
    return this.page.$$eval(`${selector} tbody tr`, (rows) =>
      rows.map((row) => [...row.cells].map((cell) => (cell.querySelector(".text") ?? cell).textContent).filter(Boolean).join(" ")),
    );
  }

  /** Clicks an entry of a menu that is closed, and leaves it so. */
  async pick(selector) {
    const menu = this.page.locator(`.menu:has(${selector})`);
    await menu.locator("summary").click();
    await this.page.click(selector);
    await menu.evaluate((each) => each.removeAttribute("open"));
  }

  /** The bytes of the file that an entry of the export menu saves. */
  async saved(selector) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.pick(selector)]);
    return readFileSync(await download.path());
  }

  dragOverTime(...points) {
    return this.dragOver("#times", ...points);
  }

  /** Each point is [across, down], as fractions of the canvas without an axis. */
  async dragOver(selector, ...points) {
    const { x, y, width, height } = await this.page.locator(selector).boundingBox();
    const [from, to] = points.map(([across, down]) => [x + across * width, y + down * (height - 16)]);
    await this.page.mouse.move(...from);
    await this.page.mouse.down();
    await this.page.mouse.move(...to);
    await this.page.mouse.up();
  }

  async reload() {
    // Its one request is for the page itself.
    const problems = [...this.problems];
    await this.page.reload();
    await this.page.waitForFunction(() => !document.body.hasAttribute("aria-busy"));
    await this.settle();
    this.problems = [...problems, ...this.problems.slice(problems.length + 1)];
  }

  isTopDown() {
    return this.page.$eval("#scroller", (scroller) => getComputedStyle(scroller).flexDirection === "column");
  }

  async search(pattern) {
    await this.page.fill("#search", pattern);
    return this.text("#search-result");
  }

  /** Scrolls away from the root, or back if `rows` is negative. Returns whether anything moved. */
  async scrollBy(rows) {
    const pixels = rows * ROW_HEIGHT * ((await this.isTopDown()) ? 1 : -1);
    const moved = await this.page.$eval(
      "#scroller",
      (scroller, distance) => {
        const before = scroller.scrollTop;
        scroller.scrollTop += distance;
        return scroller.scrollTop !== before;
      },
      pixels,
    );
    await this.settle();
    return moved;
  }

  /** The place of a row in the window, as now scrolled. */
  async pointAt(row, across) {
    const { box, scrollTop } = await this.page.evaluate(() => ({
      box: document.getElementById("graph").getBoundingClientRect().toJSON(),
      scrollTop: document.getElementById("scroller").scrollTop,
    }));
    const fromRoot = (row + 0.5) * ROW_HEIGHT;
    const y = (await this.isTopDown()) ? box.top + fromRoot : box.bottom - fromRoot;
    return { x: box.left + across * box.width, y: y - scrollTop };
  }

  async click(row, across) {
    const { x, y } = await this.pointAt(row, across);
    await this.page.mouse.click(x, y);
  }

  /** Returns the tooltip as {name, rows}, or null if none shows. */
  async hoverPoint({ x, y }) {
    await this.page.mouse.move(x, y);
    return this.page.$eval("#tooltip", (tooltip) => {
      const name = tooltip.querySelector("#tooltip-name").textContent;
      const rows = [...tooltip.querySelectorAll("tr")].map((row) => [...row.cells].map((cell) => cell.textContent));
      return tooltip.hidden ? null : { name, rows };
    });
  }

  async hover(row, across) {
    return this.hoverPoint(await this.pointAt(row, across));
  }

  /** Returns such as "main 10 samples", or null where there is no frame. */
  async frameAt(row, across) {
    const tooltip = await this.hover(row, across);
    return tooltip && `${tooltip.name} ${tooltip.rows[0][1]}`;
  }

  /** Returns [red, green, blue, alpha]. */
  async pixelAt(row, across) {
    return this.page.$eval(
      "#graph",
      (canvas, { x, y }) => {
        const { left, top } = canvas.getBoundingClientRect();
        const [column, line] = [x - left, y - top].map((length) => Math.floor(length * devicePixelRatio));
        return [...canvas.getContext("2d").getImageData(column, line, 1, 1).data];
      },
      await this.pointAt(row, across),
    );
  }

  /** A point on the highlighted frame in sight that is nearest the root, then leftmost, or null. */
  async firstHighlight() {
    return this.page.$eval(
      "#graph",
      (canvas, topDown) => {
        const { width, height } = canvas;
        const match = parseInt(getComputedStyle(canvas).getPropertyValue("--match").trim().slice(1), 16);
        const pixels = new DataView(canvas.getContext("2d").getImageData(0, 0, width, height).data.buffer);
        const { left, top } = canvas.getBoundingClientRect();
        for (let step = 0; step < height; step++) {
          const y = topDown ? step : height - 1 - step;
          for (let x = 0; x < width; x++) {
            if (pixels.getUint32(4 * (y * width + x)) === match * 256 + 255) {
              return { x: left + (x + 0.5) / devicePixelRatio, y: top + (y + 0.5) / devicePixelRatio };
            }
          }
        }
        return null;
      },
      await this.isTopDown(),
    );
  }
}
