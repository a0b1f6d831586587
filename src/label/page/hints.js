// The line under the image, which says what to do next.

import { byId, counted, fill, make } from "./dom.js";
import { isSettingWidth } from "./pointer.js";
import { isProposal, onChange, overview, selectedShapes, shownProposals, state } from "./state.js";

/** Keys stand in square brackets. */
function hint() {
  const { image, status, tool } = state;
  const selected = state.selection.size > 0 ? selectedShapes() : [];
  const missing = overview.first_boxes - status.classes.reduce((sum, { boxes }) => sum + boxes, 0);
  const isLearning = ["waking", "drafting"].includes(status.learning.activity);
  if (!image.picture) return "Loading…";
  if (isSettingWidth()) return "Move out to the object’s side, and click.";
  if (state.hidesBoxes) return "The boxes are hidden. [H] shows them.";
  if (selected.some(isProposal)) return "[A] accepts, [Del] rejects, and [1]–[9] give a class. Drag to correct it.";
  if (selected.some(({ kind }) => kind === "rejected")) return "This proposal was rejected. [Del] takes that back.";
  if (selected.length > 0)
    return "Drag to move, or by a handle to resize or turn. [1]–[9] give a class, [Del] deletes.";
  if (tool === "ignore") return "Drag over a region that is neither object nor background. [B] goes back to boxes.";
  if (image.finished)
    return "This image is finished. [Enter] goes to the least sure one, and [U] opens this one again.";
  if (status.generation === 0 && missing > 0) {
    const how = tool === "turned" ? "Drag along an object, from end to end." : "Drag a box around an object.";
    const slanted = tool === "box" ? " For slanted objects, press [R]." : "";
    return `${how} ${missing} to go, and the rest will be proposed.${slanted}`;
  }
  if (status.generation === 0 && isLearning) return "Learning from your boxes. You can go on drawing.";
  if (image.proposedFor.generation === 0 && status.generation > 0) return "Searching…";
  const proposals = shownProposals().length;
  if (proposals === 0) return "Draw what is missing. When every object has its box, press [Enter].";
  return `${counted(proposals, "proposal")}, dashed. Right-click the wrong ones and draw what is missing. [Enter] accepts the rest.`;
}

export function startHints() {
  onChange(() => {
    const { error } = state.image;
    const text = error || hint();
    const parts = () => text.split(/\[(.+?)\]/).map((part, at) => (at % 2 ? make("kbd", {}, part) : part));
    fill(byId("hint"), text, () => [error ? make("span", { className: "bad" }, error) : make("span", {}, ...parts())]);
  });
}
