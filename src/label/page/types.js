// What the server sends and takes. `status.rs` and `project/` have the same types.

/** @typedef {[number, number]} Point In pixels of the image, unless its name says otherwise. */

/**
 * @typedef {object} Outline
 * @property {[number, number, number, number]} rect Left, top, width and height before it is turned.
 * @property {number} angle Degrees clockwise about its centre.
 */

/**
 * @typedef {object} Meaning
 * @property {string} id
 * @property {"object" | "ignore" | "rejected"} kind
 * @property {number} class A class's key.
 * @property {boolean} corrected Whether the user drew, changed or rejected it.
 * @property {number} [score] Only a proposal has one.
 */

/** @typedef {Outline & Meaning} Shape */

/**
 * @typedef {{op: "put" | "accept", image: number, shapes: Shape[]}
 *   | {op: "remove", image: number, ids: string[]}
 *   | {op: "finish", image: number, finished: boolean}
 *   | {op: "add_class", name: string}
 *   | {op: "rename_class", class: number, name: string}
 *   | {op: "remove_class", class: number, into: number | null}} Change
 */

/**
 * @typedef {object} Overview
 * @property {string[]} names
 * @property {string} labels
 * @property {string} model
 * @property {string} command
 * @property {number} first_boxes
 * @property {string[]} warnings
 */

/** @typedef {{key: number, name: string, boxes: number}} Class */
/** @typedef {{revision: number, finished: boolean, shapes: Shape[]}} ImageLabels */
/** @typedef {{boxes: number, ap50: number | null, f: number | null}} Figures */
/** @typedef {Figures & {images: number, classes: (Figures & {name: string})[]}} Validation */

/**
 * @typedef {object} ImageStatus
 * @property {number} index
 * @property {number} revision
 * @property {number} turn Rises in the order in which images were first worked on.
 * @property {boolean} started
 * @property {boolean} finished
 * @property {number} boxes
 * @property {number | null} corrections
 */

/**
 * @typedef {object} Learning
 * @property {"waking" | "drafting" | "training" | "surveying" | "validating" | "idle"} activity
 * @property {number} done
 * @property {number} boxes
 * @property {Validation | null} validation
 * @property {string | null} error
 * @property {{revision: number, warnings: string[]} | null} saved_model
 */

/**
 * @typedef {object} Status
 * @property {number} version
 * @property {number} revision
 * @property {number} generation
 * @property {Class[]} classes
 * @property {ImageStatus[]} images
 * @property {number[]} least_sure
 * @property {Learning} learning
 * @property {string | null} save_error
 */

export {};
