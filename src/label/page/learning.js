// The threshold, what the model is doing, and the full model.

import * as api from "./api.js";
import { byId, counted, fill, make, toast } from "./dom.js";
import { changed, onChange, overview, shownProposals, state } from "./state.js";
import { settled } from "./sync.js";

/** @type {HTMLInputElement} */
const slider = byId("threshold");

function readSlider() {
  state.threshold = slider.valueAsNumber;
  changed();
}

/** @param {number} steps */
export function moveThreshold(steps) {
  slider.stepUp(steps);
  readSlider();
}

export function train() {
  settled()
    .then(api.train)
    .catch((error) => toast(error.message));
}

export function copyCommand() {
  navigator.clipboard.writeText(overview.command).then(
    () => toast("Copied."),
    () => getSelection()?.selectAllChildren(byId("command")),
  );
}

function doing() {
  const { generation, learning } = state.status;
  if (learning.activity === "drafting") return "Learning from your boxes…";
  if (learning.activity === "training") return "Training the full model…";
  if (learning.error) return learning.error;
  if (generation === 0) return `They begin after ${counted(overview.first_boxes, "box")}.`;
  return learning.boxes > 0
    ? `Learned from ${counted(learning.boxes, "box")}.`
    : "From the model that you started with.";
}

function drawLearner() {
  const { generation, learning } = state.status;
  const isBusy = ["drafting", "training"].includes(learning.activity);
  const count = generation > 0 ? `${shownProposals().length} above ${Math.round(100 * state.threshold)}%` : "";
  fill(byId("proposal-count"), count, () => [count]);
  fill(byId("learner"), doing(), () => [doing()]);
  byId("learner").className = isBusy ? "quiet busy" : learning.error ? "bad" : "quiet";
}

function drawModel() {
  const { revision, learning } = state.status;
  const isTraining = learning.activity === "training";
  Object.assign(byId("training"), { hidden: !isTraining, value: learning.done });
  byId("result").hidden = isTraining || !learning.saved_model;
  const age = learning.saved_model?.revision === revision ? "" : ", before your latest changes";
  fill(byId("result-text"), age, () => [`Saved ${overview.model}${age}. To run it:`]);

  const warnings = [...overview.warnings, ...(learning.saved_model?.warnings ?? [])];
  byId("warnings").hidden = warnings.length === 0;
  fill(byId("warnings"), [warnings.length, warnings.at(-1)], () => [
    make("summary", {}, counted(warnings.length, "warning")),
    make("ul", {}, ...warnings.map((warning) => make("li", {}, warning))),
  ]);
}

export function startLearning() {
  slider.valueAsNumber = state.threshold;
  slider.oninput = readSlider;
  byId("command").textContent = overview.command;
  onChange(drawLearner);
  onChange(drawModel);
}
