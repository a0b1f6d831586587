// Requests to the server. Their paths are relative, so they carry the token of the page's own address.

/** @import { Change, ImageLabels, Overview, Shape, Status } from "./types.js" */

/** The server understood the request and said no. Any other error means that it was not reached. */
export class Refusal extends Error {}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const response = await fetch(`api/${path}`, options);
  if (response.ok) return response;
  // Another session on the same port has another token.
  throw response.status === 403 ? new Error("forbidden") : new Refusal(await response.text());
}

/** @param {string} path */
const get = async (path) => (await request(path)).json();

/**
 * @param {string} path
 * @param {unknown} body
 */
async function post(path, body) {
  const headers = { "content-type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** @type {() => Promise<Overview>} */
export const overview = () => get("overview");

/** @type {(seen?: Status) => Promise<Status | null>} */
export const status = (seen) => get(seen ? `status?version=${seen.version}&revision=${seen.revision}` : "status");

/** @type {(changes: Change[]) => Promise<Change[]>} It gives the changes that undo these. */
export const edit = (changes) => post("edit", changes);

export const train = () => post("train", null);

/** @type {(image: number) => Promise<ImageLabels>} */
export const labels = (image) => get(`images/${image}/labels`);

/** @type {(image: number) => Promise<Shape[]>} */
export const proposals = (image) => get(`images/${image}/proposals`);

/** @type {(image: number, signal?: AbortSignal) => Promise<Blob>} */
export const picture = async (image, signal) => (await request(`images/${image}/picture`, { signal })).blob();

/** @param {number} image */
export const thumbnailUrl = (image) => `api/images/${image}/thumbnail`;
