// Draws the stage in two layers, so that following the pointer never draws the image or its many boxes again.

/** @import { Point } from "./types.js" */
import { byId } from "./dom.js";
import { pointAt } from "./geometry.js";
import { handles } from "./handles.js";
import { inView, paintCaption, paintShape, paintShapes } from "./paint.js";
import { levelFor } from "./picture.js";
import { pointer } from "./pointer.js";
import { onChange, selectedShapes, shownShapes, state } from "./state.js";
import { stageSize, toStage, view } from "./view.js";

/** With more boxes in view, captions would hide the image. */
const MOST_CAPTIONS = 40;
/** From this zoom, pixels are shown as squares. */
const BLOCKY_FROM = 4;
const HOVER_TINT = 0.12;
const SELECTION_TINT = 0.2;

/** @param {string} id A canvas, cleared, to be drawn on in CSS pixels. */
function cleared(id) {
  /** @type {HTMLCanvasElement} */
  const canvas = byId(id);
  const [width, height] = stageSize().map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, ...stageSize());
  return context;
}

/** @type {unknown[]} What the scene was last drawn from. */
let drawnFrom = [];

function drawScene() {
  const { picture, shapes, proposals, finished } = state.image;
  const { scale, left, top } = view;
  const lifted = new Set(state.draft.map((shape) => shape.id));
  const names = JSON.stringify(state.status.classes.map(({ name }) => name));
  const layout = [scale, left, top, ...stageSize(), devicePixelRatio];
  const inputs = [
    picture,
    shapes,
    proposals,
    finished,
    state.threshold,
    state.hidesBoxes,
    lifted.size,
    names,
    ...layout,
  ];
  if (inputs.every((input, at) => input === drawnFrom[at])) return;
  drawnFrom = inputs;

  const context = cleared("scene");
  if (!picture) return;
  context.imageSmoothingEnabled = scale < BLOCKY_FROM;
  const level = levelFor(picture, scale * devicePixelRatio);
  context.drawImage(level, left, top, picture.size[0] * scale, picture.size[1] * scale);
  if (state.hidesBoxes) return;
  const visible = inView(shownShapes()).filter((shape) => !lifted.has(shape.id));
  paintShapes(context, visible);
  if (state.status.classes.length === 1 || visible.length > MOST_CAPTIONS) return;
  for (const shape of visible.filter(({ kind }) => kind === "object")) paintCaption(context, shape);
}

/** @type {(context: CanvasRenderingContext2D, from: Point, to: Point) => void} */
function line(context, from, to) {
  context.beginPath();
  context.moveTo(...from);
  context.lineTo(...to);
  context.stroke();
}

function drawOverlay() {
  const context = cleared("overlay");
  if (!state.image.picture) return;
  context.lineWidth = 1;
  if (pointer.onStage && state.tool !== "turned" && state.selection.size === 0) {
    const [x, y] = pointer.onStage;
    const [width, height] = stageSize();
    context.strokeStyle = "#fff7";
    line(context, [x, 0], [x, height]);
    line(context, [0, y], [width, y]);
  }
  const isDrafting = state.draft.length > 0;
  const selected = state.selection.size > 0 && !isDrafting ? selectedShapes() : [];
  const hovered = state.hovered && !isDrafting ? shownShapes().find(({ id }) => id === state.hovered?.id) : undefined;
  paintShapes(context, state.draft);
  for (const shape of inView(selected)) paintShape(context, shape, SELECTION_TINT);
  if (hovered && !state.selection.has(hovered.id)) paintShape(context, hovered, HOVER_TINT);
  const named = hovered ?? (selected.length === 1 ? selected[0] : undefined);
  if (named) paintCaption(context, named, true);

  context.lineWidth = 1;
  context.fillStyle = "#fff";
  for (const { shape, at, side } of handles()) {
    const [x, y] = toStage(at);
    context.strokeStyle = "#fff";
    if (!side) line(context, [x, y], toStage(pointAt(shape, [0, -1])));
    context.strokeStyle = "#000";
    context.beginPath();
    context.roundRect(x - 4, y - 4, 8, 8, side ? 0 : 4);
    context.fill();
    context.stroke();
  }
}

export function startStage() {
  onChange(drawScene);
  onChange(drawOverlay);
}
