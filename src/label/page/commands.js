// Every command with its keys. The keyboard, the buttons and the help all read this table.

/** @import { Point } from "./types.js" */
import { addClass, CLASS_KEYS, chooseClassAt, chooseNeighbourClass, mergeClass, renameClass } from "./classes.js";
import { byId } from "./dom.js";
import * as editing from "./editing.js";
import { redo, steps, undo } from "./history.js";
import { copyCommand, moveThreshold, train } from "./learning.js";
import { show, showLeastSure, showNeighbour } from "./navigation.js";
import { cancelGesture } from "./pointer.js";
import { canEdit, overview, select, shownProposals, shownShapes, state } from "./state.js";
import { fit, pan, zoom } from "./view.js";

/**
 * @typedef {object} Command
 * @property {string} text
 * @property {string[]} keys
 * @property {(which: number) => unknown} [run] It gets the key's place in `keys`. A mouse gesture has none.
 * @property {string[]} [shown] What the help shows instead of `keys`.
 * @property {() => boolean} [can]
 * @property {() => boolean} [isOn]
 * @property {boolean} [repeats] Whether a held key runs it again and again.
 */

const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
/** @type {Point[]} */
const DIRECTIONS = [
  [-1, 0],
  [1, 0],
  [0, -1],
  [0, 1],
];
const PAN_STEP = 80;
const ZOOM_STEP = 1.4;
const THRESHOLD_STEPS = 2;

/** @param {number} which The first key of a pair goes back, and the second on. */
const sign = (which) => (which % 2 ? 1 : -1);

/** @type {(tool: import("./state.js").Tool, key: string, text: string) => Command} */
function tool(tool, key, text) {
  const run = () => {
    cancelGesture();
    select([]);
    state.tool = tool;
  };
  return { text, keys: [key], run, isOn: () => state.tool === tool };
}

/** @param {number} which */
function moveOrPan(which) {
  const [x, y] = DIRECTIONS[which];
  if (state.selection.size > 0 && canEdit()) editing.nudge([x, y]);
  else pan([-x * PAN_STEP, -y * PAN_STEP]);
}

function toggleBoxes() {
  state.hidesBoxes = !state.hidesBoxes;
}

const isConnected = () => state.isConnected;
const hasSelection = () => canEdit() && state.selection.size > 0;
/** Proposals that have not been seen must not be accepted, nor their objects taken for background. */
const canFinish = () =>
  canEdit() &&
  !state.hidesBoxes &&
  (state.image.finished || state.status.generation === 0 || state.image.proposedFor.generation > 0);
const canTrain = () => state.isConnected && state.status.learning.activity !== "training" && state.images.size > 0;

/** @type {Record<string, Record<string, Command>>} By the help's headings, then by the names that buttons give. */
export const GROUPS = {
  Draw: {
    boxTool: tool("box", "B", "Box: drag from corner to corner"),
    turnedTool: tool("turned", "R", "Turned box: drag along, click beside"),
    ignoreTool: tool("ignore", "I", "Region to ignore"),
    undo: {
      text: "Undo",
      keys: ["Ctrl+Z"],
      run: undo,
      can: () => isConnected() && steps.undo.length > 0,
      repeats: true,
    },
    redo: {
      text: "Redo",
      keys: ["Ctrl+Y", "Ctrl+Shift+Z"],
      run: redo,
      can: () => isConnected() && steps.redo.length > 0,
      repeats: true,
    },
  },
  Proposals: {
    finish: {
      text: "Accept the image, and go on",
      keys: ["Enter", "Ctrl+Enter"],
      shown: ["Enter"],
      run: editing.finish,
      can: canFinish,
    },
    discard: {
      text: "Reject, or delete",
      keys: ["Delete", "Backspace", "X"],
      shown: ["Del", "X", "Right-click"],
      run: () => editing.discard(editing.targets()),
      can: canEdit,
    },
    accept: {
      text: "Accept one",
      keys: ["A"],
      shown: ["A", "Double-click"],
      run: () => editing.accept(editing.targets()),
      can: canEdit,
    },
    acceptAll: {
      text: "Accept all, and stay",
      keys: ["Shift+A"],
      run: () => editing.accept(shownProposals()),
      can: canFinish,
    },
    threshold: {
      text: "More, or fewer",
      keys: [",", "."],
      run: (which) => moveThreshold(sign(which) * THRESHOLD_STEPS),
      repeats: true,
    },
    train: { text: "Train and save the model", keys: ["T"], run: train, can: canTrain },
    copyCommand: {
      text: "Copy the command that runs it",
      keys: ["Shift+T"],
      run: copyCommand,
      can: () => Boolean(state.status.learning.saved_model),
    },
  },
  Select: {
    click: { text: "One, or several", keys: [], shown: ["Click", "Shift+click", "Shift+drag"] },
    neighbour: {
      text: "The next, least sure first",
      keys: ["Tab", "Shift+Tab"],
      run: (which) => editing.selectNeighbour(-sign(which)),
      repeats: true,
    },
    all: { text: "All", keys: ["Ctrl+A"], run: () => select(shownShapes().filter(({ kind }) => kind !== "rejected")) },
    none: { text: "None", keys: ["Escape"], shown: ["Esc"], run: () => cancelGesture() || select([]) },
  },
  "Change the selection": {
    move: { text: "Move", keys: ARROWS, shown: ["Arrows"], run: moveOrPan, repeats: true },
    resize: {
      text: "Resize",
      keys: ARROWS.map((key) => `Shift+${key}`),
      shown: ["Shift+arrows"],
      run: (which) => editing.grow(DIRECTIONS[which]),
      can: hasSelection,
      repeats: true,
    },
    turn: {
      text: "Turn by 1°",
      keys: ["Q", "E"],
      run: (which) => editing.turn(sign(which)),
      can: hasSelection,
      repeats: true,
    },
    turnFar: {
      text: "Turn by 15°",
      keys: ["Shift+Q", "Shift+E"],
      run: (which) => editing.turn(15 * sign(which)),
      can: hasSelection,
    },
    ignore: {
      text: "Ignore it, or stop ignoring it",
      keys: ["Shift+I"],
      run: editing.toggleIgnored,
      can: hasSelection,
    },
  },
  Classes: {
    choose: {
      text: "Choose, or reclassify",
      keys: CLASS_KEYS,
      shown: ["1…0", "Shift+1…0"],
      run: chooseClassAt,
      can: isConnected,
    },
    step: {
      text: "The one above, or below",
      keys: ["W", "S"],
      run: (which) => chooseNeighbourClass(sign(which)),
      can: isConnected,
    },
    addClass: { text: "Add", keys: ["C"], run: addClass, can: isConnected },
    renameClass: { text: "Rename", keys: ["F2"], run: renameClass, can: isConnected },
    mergeClass: {
      text: "Merge into another",
      keys: ["M"],
      run: mergeClass,
      can: () => isConnected() && state.status.classes.length > 1,
    },
  },
  Images: {
    previous: { text: "Previous", keys: ["D", "PageUp"], run: () => showNeighbour(-1), repeats: true },
    next: { text: "Next", keys: ["F", "PageDown"], run: () => showNeighbour(1), repeats: true },
    ends: { text: "First, or last", keys: ["Home", "End"], run: (which) => show(which * (overview.names.length - 1)) },
    leastSure: { text: "Skip to the least sure", keys: ["N"], run: showLeastSure },
    reopen: {
      text: "Mark as unfinished",
      keys: ["U"],
      run: editing.reopen,
      can: () => canEdit() && state.image.finished,
    },
  },
  View: {
    zoom: {
      text: "Zoom",
      keys: ["-", "+", "_", "="],
      shown: ["Wheel", "−", "+"],
      run: (which) => zoom(ZOOM_STEP ** sign(which)),
      repeats: true,
    },
    pan: { text: "Pan", keys: [], shown: ["Space+drag", "Right-drag", "Arrows"] },
    fit: { text: "Fit the image", keys: ["Z"], run: fit },
    hide: { text: "Hide the boxes", keys: ["H"], run: toggleBoxes },
    help: {
      text: "This list",
      keys: ["?", "F1"],
      run: () => /** @type {HTMLDialogElement} */ (byId("help")).showModal(),
    },
  },
};

/** @type {Record<string, Command>} */
export const COMMANDS = Object.assign({}, ...Object.values(GROUPS));
