// Going from image to image.

import * as api from "./api.js";
import { toast } from "./dom.js";
import { loadPicture, release } from "./picture.js";
import { blankImage, changed, overview, select, state } from "./state.js";
import { fetchLabels, settled } from "./sync.js";
import { fit } from "./view.js";

/** @type {AbortController | undefined} */
let loading;

/** @type {Set<number>} Images that the user went on from. They are offered again only after all the others. */
const passed = new Set();

/** @param {number} index */
export async function show(index) {
  if (!(index in overview.names) || (loading && index === state.image.index)) return;
  loading?.abort();
  loading = new AbortController();
  const { signal } = loading;
  release(state.image.picture);
  const image = blankImage(index);
  state.image = image;
  state.hovered = undefined;
  state.draft = [];
  select([]);
  // A reload comes back to this image.
  history.replaceState(null, "", `#${index + 1}`);
  try {
    const [picture] = await Promise.all([loadPicture(index, signal), settled().then(fetchLabels)]);
    if (signal.aborted) return release(picture);
    image.picture = picture;
    fit();
    prefetch(leastSure());
  } catch (error) {
    image.error = error instanceof api.Refusal ? error.message : "The image could not be loaded.";
    changed();
  }
}

/** @param {number} step */
export const showNeighbour = (step) => show(state.image.index + step);

/** @param {number} index */
const isOpen = (index) => !state.images.get(index)?.finished;

/** The unfinished image that the model is least sure of, or else the next one. */
function leastSure() {
  const current = state.image.index;
  const count = overview.names.length;
  const following = overview.names.map((_, step) => (current + 1 + step) % count);
  const isCandidate = (/** @type {number} */ index) => index !== current && isOpen(index);
  const ranked = [...state.status.least_sure, ...following].filter(isCandidate);
  return ranked.find((index) => !passed.has(index)) ?? following.find(isCandidate);
}

/** @param {number | undefined} index Has the browser's cache take it, since a large picture is slow to come. */
function prefetch(index) {
  // If it fails, it will do so again when it is shown.
  if (index !== undefined) api.picture(index).catch(() => {});
}

export function showLeastSure() {
  const next = leastSure();
  passed.add(state.image.index);
  if (next === undefined) toast("No other image is left to finish. T trains the model.");
  else show(next);
}

/** The image in the address, or else the one that was left half done, or else the first that is not finished. */
export function showFirst() {
  const asked = Number(location.hash.slice(1)) - 1;
  const halfDone = [...state.images.values()].filter((image) => image.started && !image.finished);
  const latest = halfDone.sort((a, b) => a.turn - b.turn).at(-1)?.index;
  const firstOpen = overview.names.findIndex((_, index) => isOpen(index));
  show(asked in overview.names ? asked : (latest ?? Math.max(firstOpen, 0)));
}
