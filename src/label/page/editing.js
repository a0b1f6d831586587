// What the user can do to shapes. A proposal that is changed in any way becomes a label.

/** @import { Outline, Point, Shape } from "./types.js" */
import { around, centre, moved, turnedTo } from "./geometry.js";
import { commit } from "./history.js";
import { showLeastSure } from "./navigation.js";
import { isProposal, select, selectedShapes, shownProposals, shownShapes, state } from "./state.js";
import { imageSize, reveal } from "./view.js";

/** @type {(shape: Shape) => Shape} */
const asLabel = ({ score: _, ...label }) => label;

/** @type {(outline: Outline) => Shape} */
export function newShape(outline) {
  const kind = state.tool === "ignore" ? "ignore" : "object";
  return { ...outline, id: crypto.randomUUID(), kind, class: state.class, corrected: true };
}

/** @param {Shape[]} shapes Saves them as the user's own work. */
export function put(shapes) {
  const corrected = shapes.map((shape) => ({ ...asLabel(shape), corrected: true }));
  if (shapes.length > 0) commit([{ op: "put", image: state.image.index, shapes: corrected }]);
}

/** @param {(shape: Shape) => Partial<Shape>} change */
function changeSelected(change) {
  const changeable = selectedShapes().filter((shape) => shape.kind !== "rejected");
  put(changeable.map((shape) => ({ ...shape, ...change(shape) })));
}

/** The selection, or else what the pointer is on. */
export function targets() {
  const selected = selectedShapes();
  return selected.length > 0 ? selected : shownShapes().filter((shape) => shape.id === state.hovered?.id);
}

/** @param {Shape[]} shapes Rejects the proposals among them, and deletes the rest. */
export function discard(shapes) {
  if (shapes.length === 0) return;
  const image = state.image.index;
  /** @type {Shape[]} */
  const rejected = shapes.filter(isProposal).map((one) => ({ ...asLabel(one), kind: "rejected", corrected: true }));
  const ids = shapes.filter((shape) => !isProposal(shape)).map((shape) => shape.id);
  commit([
    { op: "put", image, shapes: rejected },
    { op: "remove", image, ids },
  ]);
  state.hovered = undefined;
  select([]);
}

/** @param {Shape[]} shapes Accepts the proposals among them. */
export function accept(shapes) {
  const proposals = shapes.filter(isProposal).map(asLabel);
  if (proposals.length > 0) commit([{ op: "accept", image: state.image.index, shapes: proposals }]);
  select([]);
}

/** Accepts the proposals that are shown, marks the image as complete, and goes on. */
export function finish() {
  const image = state.image.index;
  if (!state.image.finished) {
    commit([
      { op: "accept", image, shapes: shownProposals().map(asLabel) },
      { op: "finish", image, finished: true },
    ]);
  }
  showLeastSure();
}

export const reopen = () => commit([{ op: "finish", image: state.image.index, finished: false }]);

/** @param {number} key The class of the selection, and of the next boxes. */
export function chooseClass(key) {
  state.class = key;
  changeSelected(() => ({ class: key }));
  select([]);
}

export const toggleIgnored = () => changeSelected(({ kind }) => ({ kind: kind === "ignore" ? "object" : "ignore" }));

/** @param {Point} by */
export const nudge = (by) => changeSelected((shape) => moved(shape, by, imageSize()));

/** @param {Point} by */
export function grow(by) {
  changeSelected((shape) => {
    const [, , w, h] = shape.rect;
    return around(centre(shape), [Math.max(w + by[0], 1), Math.max(h + by[1], 1)], shape.angle);
  });
}

/** @param {number} degrees */
export const turn = (degrees) => changeSelected((shape) => turnedTo(shape, shape.angle + degrees));

/** @param {number} step Selects the next shape or the one before. Proposals come first, the least sure of them first. */
export function selectNeighbour(step) {
  const shapes = shownShapes().reverse();
  const at = shapes.findIndex((shape) => state.selection.has(shape.id));
  const next = shapes.at(at < 0 ? Math.min(step, 0) : (at + step) % shapes.length);
  if (!next) return;
  select([next]);
  reveal(next);
}
