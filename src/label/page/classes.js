// The list of classes, and the dialog that adds, renames and merges them.

/** @import { Change } from "./types.js" */
import { byId, fill, make } from "./dom.js";
import { chooseClass } from "./editing.js";
import { tryCommit } from "./history.js";
import { classColour } from "./paint.js";
import { changed, className, onChange, state } from "./state.js";
import { settled } from "./sync.js";

/** The key of each of the first twenty classes. */
export const CLASS_KEYS = ["", "Shift+"].flatMap((modifier) => [..."1234567890"].map((digit) => modifier + digit));

/** What the server calls the class that it starts with. */
const PLACEHOLDER = "object";

/** @type {HTMLDialogElement} */
const dialog = byId("class-dialog");
/** @type {HTMLInputElement} */
const input = byId("class-name");

/**
 * Asks for a name until `act` takes it or the user gives up.
 * @param {{question: string, value?: string, choices?: string[]}} prompt
 * @param {(name: string) => Promise<void>} act
 */
function ask({ question, value = "", choices = [] }, act) {
  byId("class-question").textContent = question;
  byId("class-error").textContent = "";
  byId("class-names").replaceChildren(...choices.map((choice) => make("option", { value: choice })));
  input.value = value;
  dialog.onsubmit = (event) => {
    event.preventDefault();
    act(input.value.trim()).then(
      () => dialog.close(),
      (error) => byId("class-error").replaceChildren(error.message),
    );
  };
  dialog.showModal();
  input.select();
}

/** @param {string} name */
const named = (name) => state.status.classes.find((one) => one.name === name.normalize());

/** @param {Change} change */
const change = (change) => tryCommit([change]).then(settled).then(changed);

export function addClass() {
  ask({ question: "Name the new class" }, async (name) => {
    const [first, ...others] = state.status.classes;
    const isUnused = first.name === PLACEHOLDER && first.boxes === 0 && others.length === 0;
    await change(isUnused ? { op: "rename_class", class: first.key, name } : { op: "add_class", name });
    chooseClass(named(name)?.key ?? state.class);
  });
}

export function renameClass() {
  const key = state.class;
  const value = className(key);
  ask({ question: `Rename “${value}”`, value }, (name) => change({ op: "rename_class", class: key, name }));
}

export function mergeClass() {
  const key = state.class;
  const choices = state.status.classes.filter((one) => one.key !== key).map((one) => one.name);
  const value = choices.length === 1 ? choices[0] : "";
  ask({ question: `Merge “${className(key)}” into which class?`, value, choices }, async (name) => {
    const into = named(name)?.key;
    if (into === undefined || into === key) throw new Error("Choose one of the other classes.");
    await change({ op: "remove_class", class: key, into });
    state.class = into;
  });
}

/** @param {number} place Chooses the class at this place in the list, if there is one. */
export function chooseClassAt(place) {
  const chosen = state.status.classes[place];
  if (chosen) chooseClass(chosen.key);
}

/** @param {number} step */
export function chooseNeighbourClass(step) {
  const { classes } = state.status;
  chooseClassAt((classes.findIndex(({ key }) => key === state.class) + step + classes.length) % classes.length);
}

/** @type {(one: import("./types.js").Class, place: number) => HTMLElement} */
function row({ key, name, boxes }, place) {
  const swatch = make("span", { className: "swatch" });
  swatch.style.background = classColour(key);
  const button = make(
    "button",
    { type: "button", title: name, ariaPressed: String(key === state.class), onclick: () => chooseClass(key) },
    swatch,
    make("span", { className: "class-name" }, name),
    make("span", { className: "quiet" }, boxes.toLocaleString("en")),
  );
  if (place in CLASS_KEYS) button.append(make("kbd", {}, CLASS_KEYS[place].replace("Shift+", "⇧")));
  return make("li", {}, button);
}

export function startClasses() {
  byId("class-cancel").onclick = () => dialog.close();
  byId("classes").ondblclick = renameClass;
  onChange(() => fill(byId("classes"), [state.status.classes, state.class], () => state.status.classes.map(row)));
}
