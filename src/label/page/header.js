// Which image this is, and whether everything is saved.

import { byId } from "./dom.js";
import { onChange, overview, state } from "./state.js";

/** Why the labels are not being saved, if they are not. */
function trouble() {
  if (!state.isConnected) {
    const loss = state.pending > 0 ? "Your last change is not saved." : "Drawing is off until it is back.";
    return `The page cannot reach houghforest. ${loss} If you have started it again, open the address that it printed.`;
  }
  const cause = state.status.save_error;
  return cause ? `Not saved: ${cause}. Your changes are kept while houghforest runs, and it keeps trying.` : "";
}

function draw() {
  const { index, finished } = state.image;
  const name = overview.names[index];
  const position = `${(index + 1).toLocaleString("en")} of ${overview.names.length.toLocaleString("en")}`;
  const alert = trouble();
  const isUnsaved = state.status.save_error || (!state.isConnected && state.pending > 0);
  const texts = {
    name,
    position: finished ? `${position}, finished` : position,
    saved: isUnsaved ? "Not saved" : state.pending > 0 ? "Saving…" : "Saved",
    "alert-text": alert,
  };
  for (const [id, text] of Object.entries(texts)) {
    if (byId(id).textContent !== text) byId(id).textContent = text;
  }
  document.title = `${name} – houghforest`;
  byId("saved").className = isUnsaved ? "bad" : "quiet";
  byId("alert").hidden = !alert;
  byId("download").hidden = !state.isConnected;
}

export function startHeader() {
  byId("saved").title = `Every change is saved in ${overview.labels}`;
  onChange(draw);
}
