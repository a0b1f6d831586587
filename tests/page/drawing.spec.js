import { expect } from "@playwright/test";
import { test } from "./desk.js";

test("a box is drawn, moved, resized, turned and deleted, and each step is undone and redone", async ({ desk }) => {
  await desk.open();
  await desk.drag([100, 80], [40, 40]);
  expect(await desk.boxes()).toEqual([[40, 40, 60, 40]]);
  await desk.click([70, 60]);
  await desk.drag([70, 60], [90, 90]);
  expect(await desk.boxes()).toEqual([[60, 70, 60, 40]]);
  await desk.drag([120, 110], [140, 110]);
  await desk.press("ArrowDown");
  expect(await desk.boxes()).toEqual([[60, 71, 80, 40]]);
  await desk.press(...Array(6).fill("Shift+E"));
  expect(await desk.boxes()).toEqual([[80, 51, 40, 80]]);
  await desk.press("Delete");
  expect(await desk.boxes()).toEqual([]);

  await desk.press(...Array(10).fill("Control+Z"));
  await expect.poll(() => desk.boxes()).toEqual([[40, 40, 60, 40]]);
  await desk.press("Control+Shift+Z");
  await expect.poll(() => desk.boxes()).toEqual([[60, 70, 60, 40]]);
});

test("turned boxes and ignored regions land on their pixels after a zoom and a pan", async ({ desk, page }) => {
  await desk.open();
  await desk.press("-", "ArrowLeft", "r");
  await desk.drag([100, 100], [180, 160]);
  await desk.click([134, 138]);
  await page.mouse.wheel(0, 50);
  await desk.press("i");
  await desk.drag([200, 20], [300, 60]);
  const [turned, region] = (await desk.saved()).annotations;
  const expected = [106, 92, 186, 152, 174, 168, 94, 108, 200, 20, 100, 40];
  const found = [...turned.segmentation[0], ...region.bbox];
  expect(Math.max(...expected.map((value, at) => Math.abs(value - found[at])))).toBeLessThan(1);
  expect([turned.iscrowd, region.iscrowd]).toEqual([0, 1]);
});

test("classes are added, given, renamed and merged, and names stay text", async ({ desk, page }) => {
  const markup = "<img src=x onerror=fail()>[b]";
  await desk.open([`${markup}.pgm`]);
  await desk.answer("c", "nut");
  await desk.drag([40, 40], [100, 80]);
  await desk.answer("c", "bolt");
  await desk.drag([140, 40], [200, 80]);
  await desk.answer("F2", markup);
  await expect(page.locator(".class-name")).toHaveText(["nut", markup]);
  await expect(page.locator("#name")).toHaveText(`${markup}.pgm`);
  const classes = async () => (await desk.saved()).annotations.map((/** @type {any} */ one) => one.category_id);
  expect(await classes()).toEqual([1, 2]);
  await desk.click([70, 60]);
  await desk.press("2");
  expect(await classes()).toEqual([2, 2]);

  await desk.answer("m", "nut");
  expect(await classes()).toEqual([1, 1]);
  await desk.press("Control+Z");
  await expect.poll(classes).toEqual([2, 2]);
  await desk.press("c");
  await page.keyboard.type("Nut\n");
  await expect(page.locator("#class-error")).toContainText("already");
});

test("the keys are shown, and the filmstrip holds only the frames in view", async ({ desk, page }) => {
  await desk.open(Array.from({ length: 30 }, (_, at) => `${at + 1}.pgm`));
  await desk.drag([40, 40], [100, 80]);
  await desk.press("f");
  await desk.ready();
  await desk.press("Enter");
  await expect(page.getByRole("button", { name: /^1\.pgm: unfinished, 1 box/ })).toBeVisible();
  await expect(page.getByRole("button", { name: /^2\.pgm: finished, 0 boxes/ })).toBeVisible();
  await desk.press("End");
  await expect(page.getByRole("button", { name: "30.pgm: not started" })).toHaveAttribute("aria-current", "true");
  expect(await page.locator(".frame").count()).toBeLessThan(12);
  await desk.press("?");
  await expect(page.locator("#help")).toContainText("UndoCtrl+Z");
});
