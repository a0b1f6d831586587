// An image's pixels, halved again and again so that drawing any view of it reads about a screenful.

/** @import { Point } from "./types.js" */
import * as api from "./api.js";

/** @typedef {{size: Point, levels: ImageBitmap[]}} Picture */

const SMALLEST_LEVEL = 1024;

/**
 * @param {number} image
 * @param {AbortSignal} signal
 * @returns {Promise<Picture>}
 */
export async function loadPicture(image, signal) {
  let level = await createImageBitmap(await api.picture(image, signal));
  const levels = [level];
  while (Math.max(level.width, level.height) > 2 * SMALLEST_LEVEL) {
    const half = { resizeWidth: Math.ceil(level.width / 2), resizeHeight: Math.ceil(level.height / 2) };
    level = await createImageBitmap(level, { ...half, resizeQuality: "low" });
    levels.push(level);
  }
  return { size: [levels[0].width, levels[0].height], levels };
}

/**
 * The smallest level that has a pixel for each of the screen's.
 * @param {Picture} picture
 * @param {number} scale Screen pixels to one of the image's.
 */
export function levelFor({ size, levels }, scale) {
  return levels.findLast((level) => level.width >= size[0] * scale) ?? levels[0];
}

/** @param {Picture | undefined} picture Frees its memory now, as the browser would only much later. */
export function release(picture) {
  for (const level of picture?.levels ?? []) level.close();
}
