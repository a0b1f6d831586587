// Keeps the page and the server alike: it sends edits in order, and fetches what the model or another tab has changed.

/** @import { Change, Shape } from "./types.js" */
import * as api from "./api.js";
import { toast } from "./dom.js";
import { changed, isProposal, selectedShapes, state } from "./state.js";

const POLL_MS = 150;
const RETRY_MS = 1000;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @type {Promise<unknown>} */
let queue = Promise.resolve();
/** Counts the edits, so that an answer from before the latest is not taken for the truth. */
let edits = 0;

/** @param {boolean} isConnected */
function setConnected(isConnected) {
  if (state.isConnected !== isConnected) changed();
  state.isConnected = isConnected;
}

/** @param {Change} change Shows it at once, if it is to the image on the stage. */
function preview(change) {
  const image = state.image;
  if (!("image" in change) || change.image !== image.index) return;
  if (change.op === "finish") {
    image.finished = change.finished;
  } else if (change.op === "remove") {
    const gone = new Set(change.ids);
    image.shapes = image.shapes.filter((shape) => !gone.has(shape.id));
  } else {
    const all = [...image.shapes, ...change.shapes];
    image.shapes = [...new Map(all.map((shape) => [shape.id, shape])).values()];
  }
}

/** @param {Change[]} changes */
async function deliver(changes) {
  for (;;) {
    try {
      return await api.edit(changes);
    } catch (error) {
      if (error instanceof api.Refusal) throw error;
      setConnected(false);
      await sleep(RETRY_MS);
    }
  }
}

/**
 * Makes changes, and gives those that undo them. It fails if the server refuses them.
 * @param {Change[]} changes
 */
export function send(changes) {
  const image = state.image;
  changes.forEach(preview);
  edits += 1;
  state.pending += 1;
  changed();
  const undo = queue.then(() => deliver(changes));
  queue = undo
    .catch(() => {
      // What was shown ahead of the server is wrong.
      image.revision = -1;
    })
    .then(() => fetchStatus().catch(() => setConnected(false)))
    .finally(() => {
      state.pending -= 1;
      changed();
    });
  return undo;
}

/** Waits until the server has answered every edit so far, and the page has heard what came of them. */
export const settled = () => queue;

async function fetchStatus() {
  const status = await api.status(state.status);
  setConnected(true);
  if (!status || status.version < state.status.version) return;
  state.status = status;
  for (const image of status.images) state.images.set(image.index, image);
  if (!status.classes.some(({ key }) => key === state.class)) state.class = status.classes[0].key;
  changed();
}

export async function fetchLabels() {
  const image = state.image;
  const editsBefore = edits;
  const isCurrent = image.revision === (state.images.get(image.index)?.revision ?? 0);
  if (isCurrent || state.pending > 0) return;
  const labels = await api.labels(image.index);
  if (edits !== editsBefore) return;
  Object.assign(image, labels);
  changed();
}

/** A new model's proposals wait while the user has hold of an old one. */
const isHoldingProposal = () => state.draft.length > 0 || selectedShapes().some(isProposal);

async function fetchProposals() {
  const image = state.image;
  const wanted = { generation: state.status.generation, revision: state.status.revision };
  const isNewModel = wanted.generation !== image.proposedFor.generation;
  const mustWait = () => isNewModel && isHoldingProposal();
  if (image.error || mustWait() || (!isNewModel && wanted.revision === image.proposedFor.revision)) return;
  const proposals = await api.proposals(image.index).catch((error) => {
    if (!(error instanceof api.Refusal)) throw error;
    toast(error.message);
    return /** @type {Shape[]} */ ([]);
  });
  if (mustWait()) return;
  image.proposals = proposals;
  image.proposedFor = wanted;
  changed();
}

/** @param {() => Promise<void>} task */
async function repeat(task) {
  for (;;) {
    await task().catch(() => setConnected(false));
    await sleep(state.isConnected && !document.hidden ? POLL_MS : RETRY_MS);
  }
}

export function startSync() {
  repeat(() => fetchStatus().then(fetchLabels));
  // A large image takes a while to search, and the status must not wait for that.
  repeat(fetchProposals);
  addEventListener("beforeunload", (event) => {
    if (state.pending > 0) event.preventDefault();
  });
}
