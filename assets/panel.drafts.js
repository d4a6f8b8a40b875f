// A box shows what the server put in it or, if there is one, its draft: the one unsent edit of that. Drafts live in
// storage, by the box's `data-draft`, and nothing else says what is in a box. Fires `voter:drafts` before it fills them.

import { all, onClick, storage } from "./panel.page.js";

/** @typedef {HTMLTextAreaElement | HTMLInputElement | HTMLSelectElement} Box */

const TEXT = "draft ";
/** What the box held when the edit began. It is sent along, so that the server overwrites nothing unseen. */
const BASE = "base ";

/** @type {Set<string>} The drafts whose box has been unfolded once. */
const revealed = new Set();

/**
 * A key starts with its proposal's number, if it has one.
 * @param {string} [proposal] Only those of this one.
 */
export function drafts(proposal) {
  const entries = [...storage.entries].filter(([key]) => key.startsWith(TEXT));
  const keyed = entries.map(([key, text]) => /** @type {[string, string]} */ ([key.slice(TEXT.length), text]));
  return new Map(keyed.filter(([key]) => proposal === undefined || String(parseInt(key)) === proposal));
}

/**
 * The comments on lines and files that go with the next vote. Each key has its proposal, URL-encoded path, side and line.
 * @param {string} [proposal]
 */
export function pendingComments(proposal) {
  const placed = [...drafts(proposal)].filter(([key, text]) => key.includes(" ") && text.trim()).map(([key, text]) => {
    const [, path, side, line] = key.split(" ");
    return { key, text, path, side, line };
  });
  return placed.sort((a, b) => a.path.localeCompare(b.path) || Number(a.line) - Number(b.line) || a.side.localeCompare(b.side));
}

/** @param {ParentNode} parent */
export function boxesIn(parent) {
  return /** @type {Box[]} */ (all("[data-draft]", parent));
}

/** @param {Box} box */
export function keyOf(box) {
  return box.dataset.draft ?? "";
}

/** @param {Box} box */
export function baseOf(box) {
  return storage.entries.get(BASE + keyOf(box));
}

/**
 * @param {string} key
 * @param {string | null} text
 */
export function setDraft(key, text) {
  storage.write(TEXT + key, text);
  if (text === null) setBase(key, null);
}

/**
 * @param {string} key
 * @param {string | null} base
 */
export function setBase(key, base) {
  storage.write(BASE + key, base);
}

/** @param {Iterable<string>} keys */
export function discardDrafts(keys) {
  for (const key of [...keys]) setDraft(key, null);
  showDrafts();
}

/** @param {Box} box */
function storedIn(box) {
  if (!(box instanceof HTMLSelectElement)) return box.defaultValue;
  return [...box.options].find((option) => option.defaultSelected)?.value ?? "";
}

export function showDrafts() {
  document.dispatchEvent(new Event("voter:drafts"));
  const unsent = new Set();
  for (const box of boxesIn(document)) {
    const [stored, draft] = [storedIn(box), storage.entries.get(TEXT + keyOf(box))];
    if (box.value !== (draft ?? stored)) box.value = draft ?? stored;
    // A window in the background may be out of date.
    if (draft === stored && document.hasFocus()) setDraft(keyOf(box), null);
    if (draft === undefined || draft === stored) continue;
    unsent.add(box.form);
    if (!revealed.has(keyOf(box))) reveal(box);
  }
  for (const form of document.forms) form.toggleAttribute("data-unsent", unsent.has(form));
}

/** @param {Box} box */
export function reveal(box) {
  revealed.add(keyOf(box));
  for (let fold = box.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) fold.open = true;
}

document.addEventListener("input", ({ target }) => {
  const box = boxesIn(document).find((box) => box === target);
  if (!box) return;
  const [key, stored] = [keyOf(box), storedIn(box)];
  if (stored && baseOf(box) === undefined) setBase(key, stored);
  revealed.add(key);
  setDraft(key, box.value === stored ? null : box.value);
  showDrafts();
});

document.addEventListener("voter:stored", showDrafts);

onClick("form .discard", (button) => {
  const form = /** @type {HTMLFormElement} */ (button.closest("form"));
  discardDrafts(boxesIn(form).map(keyOf));
  form.dispatchEvent(new Event("voter:closed", { bubbles: true }));
});
