// What every module needs to know of the page.

export function liveView() {
  return document.getElementById("live");
}

/** @param {HTMLElement | null} view */
export function stampOf(view) {
  return { version: Number(view?.dataset.version), now: Number(view?.dataset.now) };
}

/** @param {string} path From the panel's root. */
export function urlFor(path) {
  return new URL(`${document.body.dataset.root}${path}` || ".", location.href).href;
}

/**
 * @param {string} selector
 * @param {ParentNode} [parent]
 */
export function all(selector, parent = document) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

/** @param {string} html */
export function parse(html) {
  return Object.assign(document.createElement("template"), { innerHTML: html }).content;
}

/**
 * @param {string} name
 * @param {Record<string, string>} properties
 */
export function create(name, properties) {
  return Object.assign(document.createElement(name), properties);
}

/** @param {string} id Of a `<template>`. */
export function instantiate(id) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById(id));
  return /** @type {HTMLElement} */ (document.importNode(template.content, true).firstElementChild);
}

/** @param {Element} element */
export function proposalOf(element) {
  return element.closest("[data-proposal]")?.getAttribute("data-proposal") ?? undefined;
}

/**
 * @param {string} selector
 * @param {(element: HTMLElement, click: MouseEvent) => unknown} handle
 */
export function onClick(selector, handle) {
  document.addEventListener("click", (click) => {
    const element = click.target instanceof Element ? click.target.closest(selector) : null;
    if (element instanceof HTMLElement) handle(element, click);
  });
}

const PREFIX = `voter ${urlFor("")} ${liveView()?.dataset.voter} `;
/** @type {Map<string, string>} */
const remembered = new Map();

/**
 * What this browser remembers for this voter on this board, in all its windows. Where storage is forbidden or full,
 * it lasts as long as the page. Fires `voter:stored` when another window has changed it.
 */
export const storage = {
  /** @type {ReadonlyMap<string, string>} */
  entries: remembered,

  /**
   * @param {string} key
   * @param {string | null} value
   */
  write(key, value) {
    remember(PREFIX + key, value);
    try {
      if (value === null) localStorage.removeItem(PREFIX + key);
      else localStorage.setItem(PREFIX + key, value);
    } catch {
      // The page itself still has it.
    }
  },
};

/**
 * @param {string} key
 * @param {string | null} value
 */
function remember(key, value) {
  if (!key.startsWith(PREFIX)) return;
  if (value === null) remembered.delete(key.slice(PREFIX.length));
  else remembered.set(key.slice(PREFIX.length), value);
}

function readStorage() {
  try {
    const entries = Object.entries(localStorage);
    remembered.clear();
    for (const [key, value] of entries) remember(key, value);
  } catch {
    // It is forbidden.
  }
}

readStorage();
addEventListener("storage", ({ key }) => {
  if (!key?.startsWith(PREFIX)) return;
  // Not the event's own value, which this window may have typed past by now.
  remember(key, localStorage.getItem(key));
  document.dispatchEvent(new Event("voter:stored"));
});
// A page that comes back from the browser's history has heard of nothing meanwhile.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  readStorage();
  document.dispatchEvent(new Event("voter:stored"));
});
