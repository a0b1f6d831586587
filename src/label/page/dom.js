// Making and finding elements. Nothing here parses HTML, so names from users and files stay text.

const TOAST_MS = 4000;

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @returns {T}
 */
export function byId(id) {
  return /** @type {T} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Fills `parent` anew if `data` has changed. A button that is replaced between press and release loses its click.
 * @param {Element} parent
 * @param {unknown} data
 * @param {() => (Node | string)[]} children
 */
export function fill(parent, data, children) {
  const key = JSON.stringify(data);
  if (shown.get(parent) === key) return;
  shown.set(parent, key);
  parent.replaceChildren(...children());
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  const ending = noun.endsWith("x") ? "es" : "s";
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : ending}`;
}

let toastTimer = 0;

/** @param {string} text A message that goes away by itself. */
export function toast(text) {
  const element = byId("toast");
  element.textContent = text;
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => element.toggleAttribute("hidden", true), TOAST_MS);
}
