// What a drag does. Each gesture follows the pointer in `state.draft`, and saves nothing until it ends.

/** @import { Point, Shape } from "./types.js" */
import { newShape, put } from "./editing.js";
import * as geometry from "./geometry.js";
import { select, shownShapes, state } from "./state.js";
import { imageSize, pan, toStage, view } from "./view.js";

/**
 * @typedef {object} Gesture
 * @property {(to: Point, event: PointerEvent) => void} move
 * @property {() => Gesture | void} end It may give a second part, which goes on until the next click.
 */

/** A box with a shorter side than this, on the screen, is a slip of the mouse. */
const LEAST_SIDE = 3;
/** With Shift, a box turns in steps of so many degrees. */
const TURN_STEP = 15;
/** A turned box starts this wide for its length, until the pointer says otherwise. */
const FIRST_WIDTH = 0.25;

/** @type {(point: Point) => Point} */
function inImage([x, y]) {
  const [width, height] = imageSize();
  return [geometry.clamp(x, 0, width), geometry.clamp(y, 0, height)];
}

/** @param {Shape} shape */
const isLargeEnough = ({ rect }) => Math.min(rect[2], rect[3]) * view.scale >= LEAST_SIDE;

const saveDraft = () => put(state.draft.filter(isLargeEnough));

/** @type {(shapes: Shape[], change: (shape: Shape, to: Point, event: PointerEvent) => Partial<Shape>) => Gesture} */
function changing(shapes, change) {
  return {
    move(to, event) {
      state.draft = shapes.map((shape) => ({ ...shape, ...change(shape, to, event) }));
    },
    end: saveDraft,
  };
}

/** @type {(from: Point) => Gesture} */
export function drawing(from) {
  const blank = newShape(geometry.between(from, from));
  return changing([blank], (_, to) => geometry.between(inImage(from), inImage(to)));
}

/** @type {(from: Point) => Gesture} A drag along the object's length, then a click at its side. */
export function drawingTurned(from) {
  const start = inImage(from);
  const lengthways = changing([newShape(geometry.between(start, start))], (_, to) => {
    const end = inImage(to);
    const length = geometry.distance(start, end);
    const middle = geometry.centre(geometry.between(start, end));
    return geometry.around(middle, [length, FIRST_WIDTH * length], geometry.direction(start, end));
  });
  const sideways = () =>
    changing(state.draft, (shape, to) => {
      const width = 2 * Math.abs(geometry.toOwn(shape, to)[1]);
      const isOnAxis = width * view.scale < 2 * LEAST_SIDE;
      return isOnAxis ? shape : geometry.around(geometry.centre(shape), [shape.rect[2], width], shape.angle);
    });
  return { move: lengthways.move, end: sideways };
}

/** @type {(shapes: Shape[], from: Point) => Gesture} */
export function moving(shapes, from) {
  const gesture = changing(shapes, (shape, to) =>
    geometry.moved(shape, [to[0] - from[0], to[1] - from[1]], imageSize()),
  );
  return { move: gesture.move, end: () => put(state.draft) };
}

/** @type {(shape: Shape, side: geometry.Side) => Gesture} */
export const resizing = (shape, side) => changing([shape], (_, to) => geometry.resized(shape, side, inImage(to)));

/** @type {(shape: Shape, from: Point) => Gesture} */
export function turning(shape, from) {
  const centre = geometry.centre(shape);
  return changing([shape], (_, to, event) => {
    const angle = shape.angle + geometry.direction(centre, to) - geometry.direction(centre, from);
    return geometry.turnedTo(shape, event.shiftKey ? Math.round(angle / TURN_STEP) * TURN_STEP : angle);
  });
}

/** @type {(from: Point) => Gesture} It selects the shapes whose centres it covers. */
export function selecting(from) {
  const blank = { ...newShape(geometry.between(from, from)), kind: /** @type {const} */ ("ignore") };
  const isCovered = (/** @type {Shape} */ shape) => geometry.contains(state.draft[0], geometry.centre(shape));
  return {
    move: changing([blank], (_, to) => geometry.between(from, to)).move,
    end: () => select(shownShapes().filter((shape) => state.selection.has(shape.id) || isCovered(shape))),
  };
}

/** @type {(from: Point) => Gesture} */
export function panning(from) {
  return {
    move(to) {
      const [held, now] = [toStage(from), toStage(to)];
      pan([now[0] - held[0], now[1] - held[1]]);
    },
    end() {},
  };
}
