// Undo and redo. The server answers every edit with its inverse, so a step here is only that answer.

/** @import { Change } from "./types.js" */
import { toast } from "./dom.js";
import { show } from "./navigation.js";
import { changed, state } from "./state.js";
import { send } from "./sync.js";

/** @typedef {{changes: Promise<Change[]>, image: number}} Step */

/** @type {{undo: Step[], redo: Step[]}} */
export const steps = { undo: [], redo: [] };

/**
 * @param {Step[]} stack
 * @param {Change[]} changes
 */
async function record(stack, changes) {
  const step = { changes: send(changes), image: state.image.index };
  stack.push(step);
  try {
    await step.changes;
  } catch (error) {
    if (stack.includes(step)) stack.splice(stack.indexOf(step), 1);
    changed();
    throw error;
  }
}

/** @param {Change[]} changes It fails if the server refuses them. */
export function tryCommit(changes) {
  steps.redo.length = 0;
  return record(steps.undo, changes);
}

/** @param {Change[]} changes */
export function commit(changes) {
  tryCommit(changes).catch((error) => toast(error.message));
}

/** @type {Promise<unknown>} Steps are taken one after another, however fast the key repeats. */
let travelling = Promise.resolve();

/**
 * @param {Step[]} from
 * @param {Step[]} to
 */
function travel(from, to) {
  const takeStep = async () => {
    const step = from.pop();
    if (!step) return;
    const changes = await step.changes;
    show(step.image);
    await record(to, changes);
  };
  travelling = travelling.then(takeStep).catch((error) => toast(error.message));
}

export const undo = () => travel(steps.undo, steps.redo);
export const redo = () => travel(steps.redo, steps.undo);
