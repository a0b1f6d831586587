// Zoom and pan: where the image lies on the stage, in CSS pixels.

/** @import { Outline, Point } from "./types.js" */
import { byId } from "./dom.js";
import { centre, clamp } from "./geometry.js";
import { changed, state } from "./state.js";

/** Room around a fitted image, so that a box can start at its very edge. */
const MARGIN = 12;
const MOST_ZOOM = 40;
/** So much of the image stays on the stage, however far it is panned. */
const KEPT_IN_VIEW = 60;

const stage = byId("stage");

export const view = { scale: 1, left: 0, top: 0, isFitted: true };

/** @returns {Point} */
export const stageSize = () => [stage.clientWidth, stage.clientHeight];
/** @returns {Point} */
export const imageSize = () => state.image.picture?.size ?? [1, 1];

/** @type {(point: Point) => Point} */
export const toStage = ([x, y]) => [x * view.scale + view.left, y * view.scale + view.top];
/** @type {(onStage: Point) => Point} */
export const fromStage = ([x, y]) => [(x - view.left) / view.scale, (y - view.top) / view.scale];

function fittedScale() {
  const [width, height] = imageSize();
  const room = stageSize().map((side) => Math.max(side - 2 * MARGIN, 1));
  return Math.min(room[0] / width, room[1] / height, MOST_ZOOM);
}

export function fit() {
  const [width, height] = imageSize();
  const room = stageSize();
  view.scale = fittedScale();
  view.left = (room[0] - width * view.scale) / 2;
  view.top = (room[1] - height * view.scale) / 2;
  view.isFitted = true;
  changed();
}

/** @param {Point} by */
export function pan(by) {
  const [width, height] = imageSize();
  const room = stageSize();
  view.left = clamp(view.left + by[0], KEPT_IN_VIEW - width * view.scale, room[0] - KEPT_IN_VIEW);
  view.top = clamp(view.top + by[1], KEPT_IN_VIEW - height * view.scale, room[1] - KEPT_IN_VIEW);
  view.isFitted = false;
  changed();
}

/** @returns {Point} */
const middle = () => [stage.clientWidth / 2, stage.clientHeight / 2];

/**
 * @param {number} factor
 * @param {Point} onStage It stays where it is.
 */
export function zoom(factor, onStage = middle()) {
  const still = fromStage(onStage);
  view.scale = clamp(view.scale * factor, fittedScale() / 2, MOST_ZOOM);
  const now = toStage(still);
  pan([onStage[0] - now[0], onStage[1] - now[1]]);
}

/** @param {Outline} outline Pans to it, if it is out of sight. */
export function reveal(outline) {
  const at = toStage(centre(outline));
  const [x, y] = middle();
  if (Math.abs(at[0] - x) > x || Math.abs(at[1] - y) > y) pan([x - at[0], y - at[1]]);
}

new ResizeObserver(() => (view.isFitted ? fit() : changed())).observe(stage);
