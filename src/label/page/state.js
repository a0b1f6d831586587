// All that the page knows. Whoever changes it calls `changed`, and the views follow before the next frame.

/** @import { ImageStatus, Shape } from "./types.js" */
import * as api from "./api.js";

/** @typedef {"box" | "turned" | "ignore"} Tool */

export const overview = await api.overview();
const status = /** @type {import("./types.js").Status} */ (await api.status());

/**
 * The image on the stage. Its lists are replaced and never changed, so that a view can tell whether to draw again.
 * @param {number} index
 */
export function blankImage(index) {
  return {
    index,
    /** @type {import("./picture.js").Picture | undefined} */
    picture: undefined,
    /** Why it cannot be shown. */
    error: "",
    /** @type {number | undefined} That of its labels, once they are here. */
    revision: undefined,
    finished: false,
    /** @type {Shape[]} */
    shapes: [],
    /** @type {Shape[]} At any score. */
    proposals: [],
    /** The model's generation and the labels' revision that the proposals are for. */
    proposedFor: { generation: 0, revision: -1 },
  };
}

export const state = {
  status,
  /** @type {Map<number, ImageStatus>} The images that have been worked on. */
  images: new Map(status.images.map((image) => [image.index, image])),
  image: blankImage(0),
  /** @type {Set<string>} Ids of shapes and proposals. */
  selection: new Set(),
  /** @type {Shape | undefined} */
  hovered: undefined,
  /** @type {Shape[]} What a gesture is drawing or moving, in place of any shapes of the same ids. */
  draft: [],
  /** @type {Tool} */
  tool: "box",
  /** The key of the class that new boxes get. */
  class: status.classes[0].key,
  threshold: 0.5,
  hidesBoxes: false,
  /** Edits that the server has yet to answer. */
  pending: 0,
  isConnected: true,
};

/** @type {(() => void)[]} */
const views = [];
let isDue = false;

/** @param {() => void} view */
export function onChange(view) {
  views.push(view);
  changed();
}

export function changed() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    for (const view of views) view();
  });
}

/** @param {Shape} shape */
export const isProposal = (shape) => shape.score !== undefined;

export function shownProposals() {
  const { proposals, shapes, finished } = state.image;
  const settled = new Set(shapes.map((shape) => shape.id));
  return finished ? [] : proposals.filter(({ id, score = 0 }) => score >= state.threshold && !settled.has(id));
}

export const shownShapes = () => [...state.image.shapes, ...shownProposals()];

export const selectedShapes = () => shownShapes().filter((shape) => state.selection.has(shape.id));

/** @param {Shape[]} shapes */
export function select(shapes) {
  state.selection = new Set(shapes.map((shape) => shape.id));
  changed();
}

/** Whether an edit now would be of what the user sees, and could be saved. */
export const canEdit = () => state.isConnected && Boolean(state.image.picture) && state.image.revision !== undefined;

/** @param {number} key */
export const className = (key) => state.status.classes.find((one) => one.key === key)?.name ?? "";
