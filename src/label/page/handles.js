// The grips of a box that is selected alone.

/** @import { Point, Shape } from "./types.js" */
import { CORNERS, distance, pointAt, toImage } from "./geometry.js";
import { selectedShapes, state } from "./state.js";
import { view } from "./view.js";

/** @typedef {{shape: Shape, at: Point, side?: import("./geometry.js").Side}} Handle One with no side turns its box. */

/** In CSS pixels: how near a handle the pointer must be, and how far above its box the one for turning is. */
const REACH = 8;
const STEM = 22;

/** @type {import("./geometry.js").Side[]} */
const EDGES = [
  [0, -1],
  [1, 0],
  [0, 1],
  [-1, 0],
];

/** @returns {Handle[]} */
export function handles() {
  if (state.selection.size !== 1) return [];
  const shape = state.draft.find(({ id }) => state.selection.has(id)) ?? selectedShapes()[0];
  if (!shape || shape.kind === "rejected") return [];
  const [, , w, h] = shape.rect;
  // A small box needs its middle to be moved by.
  const sides = Math.min(w, h) * view.scale > 4 * REACH ? [...CORNERS, ...EDGES] : CORNERS;
  const forTurning = { shape, at: toImage(shape, [0, -h / 2 - STEM / view.scale]) };
  return [...sides.map((side) => ({ shape, side, at: pointAt(shape, side) })), forTurning];
}

/** @param {Point} point */
export const handleAt = (point) => handles().find(({ at }) => distance(at, point) * view.scale <= REACH);
