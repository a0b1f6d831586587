// When to stop: the corrections that each finished image needed, and the figures of validation.

/** @import { Figures, ImageStatus } from "./types.js" */
import { byId, counted, fill, make } from "./dom.js";
import { show } from "./navigation.js";
import { onChange, overview, state } from "./state.js";

/** The latest finished images that get a bar, and those of them that give the trend. */
const CHARTED = 14;
const RECENT = 5;
/** With this share of corrections, the model does nearly all the work. */
const FEW = 0.1;
/** The tallest bar, as a percentage of the chart's height. Its number stands above it. */
const TALLEST = 76;

/** @param {ImageStatus[]} images */
function total(images) {
  const corrections = images.reduce((sum, image) => sum + (image.corrections ?? 0), 0);
  const boxes = images.reduce((sum, image) => sum + image.boxes, 0);
  return { corrections, boxes, share: corrections / Math.max(boxes, 1) };
}

/** @param {ImageStatus} image Its height is the share of the image's boxes. */
function bar(image) {
  const { corrections, boxes, share } = total([image]);
  const column = make("span", { className: share <= FEW ? "bar few" : "bar" });
  column.style.height = `${TALLEST * Math.min(share, 1)}%`;
  const title = `${overview.names[image.index]}: ${counted(corrections, "correction")} for ${counted(boxes, "box")}`;
  return make("button", { type: "button", title, onclick: () => show(image.index) }, String(corrections), column);
}

/** @param {ImageStatus[]} recent */
function trend(recent) {
  if (recent.length === 0) return "Each image that you finish shows here how much work it took.";
  const { corrections, boxes, share } = total(recent);
  const which = recent.length === 1 ? "The last image" : `The last ${recent.length} images`;
  const verdict = recent.length === RECENT && share <= FEW ? " That is few: you could stop here." : "";
  return `${which} needed ${counted(corrections, "correction")} for ${counted(boxes, "box")}.${verdict}`;
}

/** @type {(name: string, figures: Figures) => HTMLElement} */
function row(name, { boxes, ap50, f }) {
  const cells = [name, String(boxes), ap50?.toFixed(2) ?? "–", f?.toFixed(2) ?? "–"];
  return make("tr", { title: name }, ...cells.map((cell) => make("td", {}, cell)));
}

/** @param {import("./types.js").Validation} validation */
function table(validation) {
  const classes = validation.classes.filter(({ boxes }) => boxes > 0);
  return [
    make("caption", {}, `Validation, on ${counted(validation.images, "held-out image")}`),
    make("tr", {}, ...["", "boxes", "AP50", "F"].map((title) => make("th", {}, title))),
    ...(classes.length > 1 ? [row("all", validation)] : []),
    ...classes.map((one) => row(one.name, one)),
  ];
}

let drawnVersion = 0;

function draw() {
  if (drawnVersion === state.status.version) return;
  drawnVersion = state.status.version;
  const finished = [...state.images.values()].filter((image) => image.finished);
  const judged = finished.filter((image) => image.corrections !== null).sort((a, b) => a.turn - b.turn);
  const charted = judged.slice(-CHARTED);
  const { validation } = state.status.learning;
  byId("finished-count").textContent = `${counted(finished.length, "image")} finished`;
  byId("trend").textContent = trend(judged.slice(-RECENT));
  byId("validation").hidden = !validation;
  fill(byId("chart"), charted, () => charted.map(bar));
  fill(byId("validation"), validation, () => (validation ? table(validation) : []));
}

export const startProgress = () => onChange(draw);
