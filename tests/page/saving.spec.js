import { rmSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { Desk, test } from "./desk.js";

test("a second tab adds to the first, and a reload loses nothing", async ({ desk, page, context }) => {
  await desk.open();
  await desk.press("f");
  await desk.ready();
  const second = new Desk(await context.newPage(), desk.folder);
  await second.page.goto(page.url());
  await second.ready();
  await desk.drag([40, 40], [100, 80]);
  await second.drag([140, 40], [200, 80]);
  await expect(page.locator("#classes")).toContainText("object2");

  await page.reload();
  await desk.ready();
  await expect(page.locator("#name")).toHaveText("b.pgm");
  await desk.click([170, 60], "right");
  expect(await desk.boxes()).toEqual([[40, 40, 60, 40]]);
});

test("the page says when a save fails, and when the server is gone", async ({ desk, page }) => {
  await desk.open();
  writeFileSync(desk.labels, "somebody's notes");
  await desk.drag([40, 40], [100, 80]);
  await expect(page.getByRole("alert")).toContainText("Not saved: photos/labels.json");
  await expect(page.locator("#saved")).toHaveText("Not saved");
  rmSync(desk.labels);
  await expect(page.getByRole("alert")).toBeHidden();
  expect(await desk.boxes()).toEqual([[40, 40, 60, 40]]);

  desk.server?.kill("SIGKILL");
  await expect(page.getByRole("alert")).toContainText("cannot reach houghforest");
});
