import { execFileSync } from "node:child_process";
import { expect } from "@playwright/test";
import { BINARY, RADIUS, rings, test } from "./desk.js";

test("three boxes lead to proposals, and those to a model that runs", async ({ desk, page }) => {
  await desk.open();
  const centres = rings(0);
  for (const [x, y] of centres.slice(0, 3)) await desk.drag([x - RADIUS, y - RADIUS], [x + RADIUS, y + RADIUS]);
  await expect(page.locator("#proposal-count")).toHaveText("9 above 50%");
  expect(await desk.boxes()).toHaveLength(3);
  await desk.press(".");
  await expect(page.locator("#proposal-count")).toContainText("above 54%");
  await desk.press(",");

  await desk.click(centres[5], "right");
  await expect(page.locator("#proposal-count")).toHaveText("8 above 50%");
  expect((await desk.saved()).images[0].false_alarms).toHaveLength(1);
  await desk.press("Control+Z");
  await expect(page.locator("#proposal-count")).toHaveText("9 above 50%");

  await desk.press("Enter");
  expect(await desk.boxes()).toHaveLength(12);
  await expect(page.locator("#name")).not.toHaveText("a.pgm");
  await expect(page.locator("#trend")).toHaveText("The last image needed 3 corrections for 12 boxes.");

  await desk.press("t");
  await expect(page.locator("#command")).toBeVisible();
  const [, ...words] = (await page.locator("#command").innerText()).split(" ");
  const printed = execFileSync(BINARY, [...words, "--format", "counts"], { cwd: desk.folder, encoding: "utf8" });
  expect(printed.match(/,object,12\r?$/gm)).toHaveLength(3);
});
