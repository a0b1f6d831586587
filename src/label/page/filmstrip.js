// The row of images. Only the frames in view exist, so that ten thousand cost no more than ten.

import { thumbnailUrl } from "./api.js";
import { byId, counted, make } from "./dom.js";
import { show } from "./navigation.js";
import { changed, onChange, overview, state } from "./state.js";

/** From one frame to the next, in CSS pixels. */
const PITCH = 114;
const GAP = 4;
/** A browser has six connections to a server, and edits must never wait behind thumbnails. */
const THUMBNAILS_AT_ONCE = 2;

const strip = byId("filmstrip");
const film = byId("film");

/** @typedef {{button: HTMLButtonElement, picture: HTMLImageElement, badge: HTMLElement}} Frame */

/** @type {Map<number, Frame>} */
const frames = new Map();
let loading = 0;
/** The image that the strip last scrolled to. */
let followed = -1;

/** @param {number} index */
function addFrame(index) {
  const picture = make("img", { alt: "" });
  const badge = make("span", { className: "badge" });
  const number = make("span", { className: "number" }, String(index + 1));
  const button = make("button", { type: "button", onclick: () => show(index) }, picture, number, badge);
  button.style.left = `${index * PITCH + GAP}px`;
  film.append(button);
  const frame = { button, picture, badge };
  frames.set(index, frame);
  return frame;
}

/** @type {(index: number, frame: Frame) => void} */
function describe(index, { button, badge }) {
  const { started = false, finished = false, boxes = 0, corrections = null } = state.images.get(index) ?? {};
  const stage = finished ? "finished" : started ? "started" : "new";
  const facts = [finished ? "finished" : started ? "unfinished" : "not started"];
  if (started) facts.push(counted(boxes, "box"));
  if (finished && corrections !== null) facts.push(counted(corrections, "correction"));
  const title = `${overview.names[index]}: ${facts.join(", ")}`;
  button.ariaCurrent = String(index === state.image.index);
  if (button.title === title) return;
  Object.assign(button, { title, ariaLabel: title, className: `frame ${stage}` });
  badge.textContent = { finished: `✓ ${boxes}`, started: `✎ ${boxes}`, new: "" }[stage];
}

function loadThumbnails() {
  for (const [index, { picture }] of frames) {
    if (picture.src || loading >= THUMBNAILS_AT_ONCE) continue;
    loading += 1;
    picture.src = thumbnailUrl(index);
    const done = () => {
      loading -= 1;
      loadThumbnails();
    };
    picture.decode().then(done, done);
  }
}

function draw() {
  if (followed !== state.image.index) {
    followed = state.image.index;
    const left = followed * PITCH;
    const isInView = left >= strip.scrollLeft && left + PITCH <= strip.scrollLeft + strip.clientWidth;
    if (!isInView) strip.scrollLeft = left + (PITCH - strip.clientWidth) / 2;
  }
  const first = Math.max(Math.floor(strip.scrollLeft / PITCH), 0);
  const end = Math.min(Math.ceil((strip.scrollLeft + strip.clientWidth) / PITCH), overview.names.length);
  for (const [index, { button }] of frames) {
    if (index >= first && index < end) continue;
    button.remove();
    frames.delete(index);
  }
  for (let index = first; index < end; index += 1) describe(index, frames.get(index) ?? addFrame(index));
  loadThumbnails();
}

export function startFilmstrip() {
  film.style.width = `${overview.names.length * PITCH}px`;
  strip.addEventListener("scroll", changed);
  strip.addEventListener("wheel", (event) => strip.scrollBy(event.deltaY, 0), { passive: true });
  onChange(draw);
}
