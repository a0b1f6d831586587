// How shapes look. Labels are solid, proposals dashed, ignored regions grey, and rejections crossed out.

/** @import { Shape } from "./types.js" */
import { CORNERS, centre, pointAt } from "./geometry.js";
import { className, isProposal } from "./state.js";
import { stageSize, toStage, view } from "./view.js";

/** @typedef {CanvasRenderingContext2D} Context */

/** The colours that `detect --save` gives classes. */
const PALETTE = "3cdc64 ffb000 46c8ff ff78c8 f5f03c b496ff ff6e5a 3cf0dc bedc78 ffc8aa 82a0ff dcdcdc".split(" ");
const GREY = "#c0c0c0";
const RED = "#ff4030";
/** With more boxes in view, a dark edge and a tint would slow every frame and hide the image. */
const MOST_ADORNED = 400;
const CAPTION_HEIGHT = 15;
/** How opaque the inside of a label at rest is, and of an ignored region. A proposal at rest is clear. */
const LABEL_TINT = 0.1;
const IGNORED_TINT = 0.4;
/** Half the side of the cross that marks a rejection. */
const ARM = 5;

/** @param {number} key */
export const classColour = (key) => `#${PALETTE[key % PALETTE.length]}`;

/** @param {Shape} shape */
const colourOf = (shape) => ({ object: classColour(shape.class), ignore: GREY, rejected: RED })[shape.kind];

/** @param {Shape[]} shapes */
export function inView(shapes) {
  const [width, height] = stageSize();
  return shapes.filter((shape) => {
    const [x, y] = toStage(centre(shape));
    const reach = ((shape.rect[2] + shape.rect[3]) / 2) * view.scale;
    return x > -reach && y > -reach && x < width + reach && y < height + reach;
  });
}

/** @type {(context: Context, shape: Shape) => void} */
function trace(context, shape) {
  context.beginPath();
  if (shape.kind === "rejected") {
    const [x, y] = toStage(centre(shape));
    for (const rise of [-ARM, ARM]) {
      context.moveTo(x - ARM, y - rise);
      context.lineTo(x + ARM, y + rise);
    }
  } else {
    for (const corner of CORNERS) context.lineTo(...toStage(pointAt(shape, corner)));
    context.closePath();
  }
}

/**
 * A shape with a tint, and a dark edge that shows it on any ground.
 * @param {Context} context
 * @param {Shape} shape
 * @param {number} highlight What is added to its tint.
 */
export function paintShape(context, shape, highlight = 0) {
  const isDashed = isProposal(shape);
  trace(context, shape);
  context.fillStyle = colourOf(shape);
  context.globalAlpha = highlight + (shape.kind === "ignore" ? IGNORED_TINT : isDashed ? 0 : LABEL_TINT);
  context.fill();
  context.globalAlpha = 1;
  context.strokeStyle = "#000a";
  context.lineWidth = isDashed ? 2 : 3.5;
  context.stroke();
  context.strokeStyle = colourOf(shape);
  context.lineWidth = 2;
  context.setLineDash(isDashed ? [5, 4] : []);
  context.stroke();
  context.setLineDash([]);
}

/** @type {(context: Context, shape: Shape) => void} */
function paintThinly(context, shape) {
  const [x, y, w, h] = shape.rect;
  context.strokeStyle = colourOf(shape);
  context.lineWidth = 1;
  context.setLineDash(isProposal(shape) ? [3, 3] : []);
  if (shape.angle === 0) {
    context.strokeRect(...toStage([x, y]), w * view.scale, h * view.scale);
  } else {
    trace(context, shape);
    context.stroke();
  }
  context.setLineDash([]);
}

/** @type {(context: Context, shapes: Shape[]) => void} */
export function paintShapes(context, shapes) {
  for (const shape of shapes) {
    if (shapes.length > MOST_ADORNED && shape.kind === "object") paintThinly(context, shape);
    else paintShape(context, shape);
  }
}

/** @type {(context: Context, shape: Shape, hasScore?: boolean) => void} */
export function paintCaption(context, shape, hasScore = false) {
  const name = { object: className(shape.class), ignore: "ignored", rejected: "rejected" }[shape.kind];
  const score = hasScore && shape.score ? ` ${Math.round(100 * shape.score)}%` : "";
  const text = isProposal(shape) ? `${name}?${score}` : name;
  const corners = CORNERS.map((corner) => toStage(pointAt(shape, corner)));
  const [left, top] = corners.reduce((highest, corner) => (corner[1] < highest[1] ? corner : highest));
  const y = Math.max(top - CAPTION_HEIGHT, 0);
  context.font = "11px system-ui, sans-serif";
  context.fillStyle = isProposal(shape) ? "#000c" : colourOf(shape);
  context.fillRect(left - 1, y, context.measureText(text).width + 6, CAPTION_HEIGHT);
  context.fillStyle = isProposal(shape) ? colourOf(shape) : "#000";
  context.fillText(text, left + 2, y + 11);
}
