// A folder of drawn pictures, `houghforest label` on it, and a user's hands. `cargo build` makes the binary.

/** @import { Page } from "@playwright/test" */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect } from "@playwright/test";

/** @typedef {[number, number]} Point In pixels of the picture. */

export const BINARY = resolve(process.env.CARGO_TARGET_DIR ?? "target", "debug/houghforest");
const WIDTH = 320;
const HEIGHT = 240;
export const RADIUS = 19;

/** @type {(seed: number) => Point[]} The centres of a picture's twelve rings. */
export const rings = (seed) =>
  Array.from({ length: 12 }, (_, at) => [
    40 + 76 * (at % 4) + ((at * 7 + seed * 5) % 13),
    36 + 76 * Math.floor(at / 4) + ((at * 5 + seed * 3) % 11),
  ]);

/** @param {number} seed A PGM file of dark rings on a wavy ground. */
function picture(seed) {
  const centres = rings(seed);
  const pixels = Uint8Array.from({ length: WIDTH * HEIGHT }, (_, at) => {
    const [x, y] = [(at % WIDTH) + 0.5, Math.floor(at / WIDTH) + 0.5];
    const reach = Math.min(...centres.map((centre) => Math.hypot(x - centre[0], y - centre[1])));
    return reach > 0.6 * RADIUS && reach < RADIUS ? 40 : 180 + 20 * Math.sin(x / 17 + seed) * Math.cos(y / 23);
  });
  return Buffer.concat([Buffer.from(`P5 ${WIDTH} ${HEIGHT} 255\n`), pixels]);
}

export class Desk {
  /** @type {import("node:child_process").ChildProcess | undefined} */
  server;

  /**
   * @param {Page} page
   * @param {string} folder
   */
  constructor(page, folder) {
    this.page = page;
    this.folder = folder;
    this.labels = join(folder, "photos/labels.json");
  }

  /** @param {string[]} names Draws a picture under each, and opens the page. */
  async open(names = ["a.pgm", "b.pgm", "c.pgm"]) {
    mkdirSync(join(this.folder, "photos"), { recursive: true });
    for (const [seed, name] of names.entries()) writeFileSync(join(this.folder, "photos", name), picture(seed));
    const server = spawn(BINARY, ["label", "photos", "--no-open"], { cwd: this.folder });
    this.server = server;
    const [address] = await once(createInterface(server.stdout), "line");
    await this.page.goto(address);
    await this.ready();
  }

  async ready() {
    await this.frame();
    await expect(this.page.locator("#hint")).not.toHaveText(/^$|Loading|Searching/);
  }

  frame() {
    return this.page.evaluate(() => new Promise(requestAnimationFrame));
  }

  /** The file, once the page says that it is saved. */
  async saved() {
    await this.frame();
    await expect(this.page.locator("#saved")).toHaveText("Saved");
    return JSON.parse(readFileSync(this.labels, "utf8"));
  }

  /** The saved boxes, to the pixel. */
  async boxes() {
    const { annotations } = await this.saved();
    return annotations.map((/** @type {{bbox: number[]}} */ { bbox }) => bbox.map(Math.round));
  }

  /**
   * Where a point of the picture is on the screen, found from what the canvas shows of a picture that is all in view.
   * @param {Point} point
   * @returns {Promise<Point>}
   */
  locate(point) {
    return this.page.locator("#scene").evaluate(
      (/** @type {HTMLCanvasElement} */ canvas, [x, y]) => {
        const { width, height } = canvas;
        const data = canvas.getContext("2d")?.getImageData(0, 0, width, height).data ?? new Uint8ClampedArray();
        const isOpaque = (/** @type {number} */ value, /** @type {number} */ at) => at % 4 === 3 && value > 127;
        const [first, last] = [data.findIndex(isOpaque) >> 2, data.findLastIndex(isOpaque) >> 2];
        const [left, top] = [first % width, Math.floor(first / width)];
        const [right, bottom] = [(last % width) + 1, Math.floor(last / width) + 1];
        const origin = canvas.getBoundingClientRect();
        return [origin.x + left + x * (right - left), origin.y + top + y * (bottom - top)];
      },
      [point[0] / WIDTH, point[1] / HEIGHT],
    );
  }

  /** @type {(from: Point, to: Point) => Promise<void>} */
  async drag(from, to) {
    await this.frame();
    const [start, end] = [await this.locate(from), await this.locate(to)];
    await this.page.mouse.move(...start);
    await this.page.mouse.down();
    await this.page.mouse.move(...end, { steps: 2 });
    await this.page.mouse.up();
  }

  /** @type {(point: Point, button?: "left" | "right") => Promise<void>} */
  async click(point, button = "left") {
    await this.page.mouse.click(...(await this.locate(point)), { button });
  }

  /** @param {...string} keys */
  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** @type {(key: string, name: string) => Promise<void>} Opens a dialog about classes, and answers it. */
  async answer(key, name) {
    await this.press(key);
    await this.page.locator("#class-name").fill(name);
    await this.press("Enter");
    await expect(this.page.locator("#class-dialog")).toBeHidden();
  }
}

/** Every test also checks that the page threw nothing, and asked for nothing outside its own address. */
export const test = base.extend(
  /** @type {import("@playwright/test").Fixtures<{desk: Desk}, object, {page: Page}>} */ ({
    desk: async ({ page }, use) => {
      using folder = mkdtempDisposableSync(join(tmpdir(), "houghforest-page-"));
      /** @type {string[]} */
      const faults = [];
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("request", (request) => {
        if (!/^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\//.test(request.url())) faults.push(request.url());
      });
      const desk = new Desk(page, folder.path);
      await use(desk);
      if (desk.server?.kill("SIGKILL")) await once(desk.server, "exit");
      expect(faults).toEqual([]);
    },
  }),
);
