// Boxes at any angle.

/** @import { Outline, Point } from "./types.js" */

/** @typedef {[number, number]} Side From −1 to 1 along a box's own x and y axes. */

/** @type {Side[]} Clockwise from the box's own top left. */
export const CORNERS = [
  [-1, -1],
  [1, -1],
  [1, 1],
  [-1, 1],
];

/** @type {(vector: Point, degrees: number) => Point} */
export function rotate([x, y], degrees) {
  const sin = Math.sin((degrees * Math.PI) / 180);
  const cos = Math.cos((degrees * Math.PI) / 180);
  return [x * cos - y * sin, x * sin + y * cos];
}

/** @type {(from: Point, to: Point) => number} In degrees clockwise from the x axis. */
export const direction = (from, to) => (Math.atan2(to[1] - from[1], to[0] - from[0]) * 180) / Math.PI;

/** @type {(from: Point, to: Point) => number} */
export const distance = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @type {(outline: Outline) => Point} */
export const centre = ({ rect: [x, y, w, h] }) => [x + w / 2, y + h / 2];

/** @param {Outline} outline */
export const area = ({ rect }) => rect[2] * rect[3];

/** @param {number} value */
const hundredths = (value) => Math.round(value * 100) / 100;

/** @type {(centre: Point, sides: Point, angle: number) => Outline} */
export function around([x, y], [w, h], angle) {
  return {
    rect: [hundredths(x - w / 2), hundredths(y - h / 2), hundredths(w), hundredths(h)],
    angle: hundredths(((angle % 360) + 360) % 360),
  };
}

/** @type {(a: Point, b: Point, angle?: number) => Outline} The box with these opposite corners. */
export function between(a, b, angle = 0) {
  const [w, h] = rotate([b[0] - a[0], b[1] - a[1]], -angle);
  return around([(a[0] + b[0]) / 2, (a[1] + b[1]) / 2], [Math.abs(w), Math.abs(h)], angle);
}

/** @type {(outline: Outline, own: Point) => Point} From the box's centre and along its axes, to the image. */
export function toImage(outline, own) {
  const [x, y] = rotate(own, outline.angle);
  const middle = centre(outline);
  return [middle[0] + x, middle[1] + y];
}

/** @type {(outline: Outline, point: Point) => Point} */
export function toOwn(outline, [x, y]) {
  const middle = centre(outline);
  return rotate([x - middle[0], y - middle[1]], -outline.angle);
}

/** @type {(outline: Outline, side: Side) => Point} */
export function pointAt(outline, [across, down]) {
  return toImage(outline, [(across * outline.rect[2]) / 2, (down * outline.rect[3]) / 2]);
}

/** @type {(outline: Outline, point: Point, margin?: number) => boolean} */
export function contains(outline, point, margin = 0) {
  const [x, y] = toOwn(outline, point);
  return Math.abs(x) <= outline.rect[2] / 2 + margin && Math.abs(y) <= outline.rect[3] / 2 + margin;
}

/** @type {(outline: Outline, side: Side, to: Point) => Outline} With that edge or corner dragged to a point. */
export function resized(outline, [across, down], to) {
  const [x, y] = toOwn(outline, to);
  const fixed = pointAt(outline, [-(across || 1), -(down || 1)]);
  const moving = toImage(outline, [across ? x : outline.rect[2] / 2, down ? y : outline.rect[3] / 2]);
  return between(fixed, moving, outline.angle);
}

/** @type {(outline: Outline, by: Point, limits: Point) => Outline} Its centre stays within the image. */
export function moved(outline, by, [width, height]) {
  const [x, y] = centre(outline);
  const to = /** @type {Point} */ ([clamp(x + by[0], 0, width), clamp(y + by[1], 0, height)]);
  return around(to, [outline.rect[2], outline.rect[3]], outline.angle);
}

/** @type {(outline: Outline, angle: number) => Outline} */
export const turnedTo = (outline, angle) => around(centre(outline), [outline.rect[2], outline.rect[3]], angle);
