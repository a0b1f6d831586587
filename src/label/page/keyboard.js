// Runs commands from keys and buttons, and shows the keys.

/** @import { Command } from "./commands.js" */
import { COMMANDS, GROUPS } from "./commands.js";
import { byId, make } from "./dom.js";
import { pointer } from "./pointer.js";
import { changed, onChange, state } from "./state.js";

const IS_MAC = navigator.userAgent.includes("Mac");

/** @param {string} key */
const keycap = (key) => make("kbd", {}, IS_MAC ? key.replace("Ctrl+", "⌘") : key);

/** @param {KeyboardEvent} event As `commands.js` spells it. */
function keyName(event) {
  const control = event.ctrlKey || event.metaKey ? "Ctrl+" : "";
  const isSign = /^[?+=_,.-]$/.test(event.key);
  // A sign is itself whatever it takes to type. A digit goes by its place, and so does a letter that is not Latin.
  if (isSign) return control + event.key;
  const isByPlace = /^(Digit|Numpad)\d$/.test(event.code) || (/^Key/.test(event.code) && /\P{ASCII}/u.test(event.key));
  const key = isByPlace ? event.code.slice(-1) : event.key;
  return `${control}${event.shiftKey ? "Shift+" : ""}${key.length === 1 ? key.toUpperCase() : key}`;
}

/** @type {(command: Command, which: number) => void} */
function run(command, which) {
  if (command.can?.() ?? true) command.run?.(which);
  changed();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.altKey || document.querySelector("dialog[open]")) return;
  const name = keyName(event);
  // Whoever has reached a control by keyboard keeps the keys that work it, until Escape.
  const control = document.activeElement;
  if (control instanceof HTMLElement && control !== document.body) {
    if (/Tab$|^Enter$|^ $|^Arrow/.test(name)) return;
    control.blur();
  }
  if (name === " ") {
    pointer.wantsToPan = true;
    return event.preventDefault();
  }
  const command = Object.values(COMMANDS).find(({ keys }) => keys.includes(name));
  if (!command) return;
  event.preventDefault();
  const isMidGesture = state.draft.length > 0 && command !== COMMANDS.none;
  if (!isMidGesture && (command.repeats || !event.repeat)) run(command, command.keys.indexOf(name));
}

function startButtons() {
  for (const button of document.querySelectorAll("button")) {
    const command = COMMANDS[button.dataset.command ?? ""];
    if (!command) continue;
    button.append(keycap(command.keys[0]));
    button.title = command.text;
    button.onclick = () => run(command, 0);
    onChange(() => {
      button.disabled = !(command.can?.() ?? true);
      if (command.isOn) button.ariaPressed = String(command.isOn());
    });
  }
}

function writeHelp() {
  for (const [heading, commands] of Object.entries(GROUPS)) {
    const rows = Object.values(commands).map(({ text, keys, shown = keys }) =>
      make("p", {}, make("span", {}, text), make("span", {}, ...shown.map(keycap))),
    );
    byId("keys").append(make("div", {}, make("h3", {}, heading), ...rows));
  }
}

/** A control that was clicked would otherwise take the next Enter or arrow key. */
function dropFocus() {
  const control = document.activeElement;
  if (control instanceof HTMLElement && !control.closest("dialog[open]")) control.blur();
}

export function startKeyboard() {
  const stopPanning = () => {
    pointer.wantsToPan = false;
  };
  addEventListener("keydown", onKey);
  addEventListener("keyup", (event) => event.key === " " && stopPanning());
  addEventListener("blur", stopPanning);
  addEventListener("pointerup", dropFocus);
  addEventListener("close", dropFocus, { capture: true });
  startButtons();
  writeHelp();
}
