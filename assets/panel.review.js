// Puts the timeline's comments and the reader's pending ones beside their lines, and follows links to them.

import { boxesIn, discardDrafts, drafts, keyOf, pendingComments, reveal, setDraft, showDrafts } from "./panel.drafts.js";
import { FILE, fold, loadMore, prepareFiles } from "./panel.files.js";
import { morph } from "./panel.morph.js";
import { showOutcome } from "./panel.outcome.js";
import { all, instantiate, liveView, onClick } from "./panel.page.js";

/** @typedef {{ round?: string, path?: string, side?: string, line?: string }} Place With its path URL-encoded. */

/** The diffs whose lines take comments. */
const SECTIONS = ["patch", "revision"];

const { proposal: id, revises } = liveView()?.dataset ?? {};

export function decorate() {
  prepareFiles();
  for (const comment of all(".timeline > [data-path]")) {
    // With no script, the link leads to the file.
    for (const link of all(".place a", comment)) /** @type {HTMLAnchorElement} */ (link).hash = `patch:${comment.id}`;
    for (const section of SECTIONS) showCopy(section, comment);
  }
  for (const copy of all(".note-on-line:not(.pending)")) if (!document.getElementById(copy.id.split(":")[1])) copy.remove();
}

/**
 * @param {string} section
 * @param {HTMLElement} comment In the timeline.
 */
function showCopy(section, comment) {
  if (!fileAt(section, comment.dataset)) return;
  const copy = Object.assign(document.createElement("div"), { id: `${section}:${comment.id}`, className: "note-on-line remark" });
  copy.append(...all(":scope > :not(.place)", comment).map((part) => part.cloneNode(true)));
  for (const editor of all(".edit", copy)) editor.removeAttribute("open");
  for (const outcome of all(".outcome", copy)) outcome.replaceChildren();
  const shown = document.getElementById(copy.id);
  if (shown) morph(shown, copy);
  else insertAt(section, comment.dataset, copy);
}

/**
 * What changed since the last round has that round's lines on its left, and this one's on its right. A file that it
 * lacks is the same in both rounds.
 * @param {string} section
 * @param {Place} place
 */
function fileAt(section, { round, path, side }) {
  const [file, changed] = [section, "revision"].map((name) => document.getElementById(`${name}-${path}`));
  if (section === "patch") return round === id || (round === revises && !changed) ? file : null;
  return side !== "old" && (round === id || (round === revises && (!side || file?.matches("[data-interdiff]")))) ? file : null;
}

/**
 * The row that a comment on this place follows, unless it is not loaded.
 * @param {string} section
 * @param {Place} place
 */
function rowAt(section, place) {
  const [file, column] = [fileAt(section, place), place.side === "old" || (section === "revision" && place.round !== id) ? 0 : 1];
  if (!file) return undefined;
  return place.line ? all(":scope > .lines > .line", file).find((row) => row.children[column].textContent === place.line) : all(":scope > :is(.title, .note)", file).at(-1);
}

/**
 * @param {string} section
 * @param {Place} place
 * @param {Element} note
 */
function insertAt(section, place, note) {
  /** @type {Element | undefined} */
  let last = rowAt(section, place);
  while (last?.nextElementSibling?.matches(".note-on-line:not(.pending)")) last = last.nextElementSibling;
  last?.after(note);
}

/** @param {Place} place */
function draftKey({ path, side, line }) {
  return [id, path, side, line].join(" ");
}

/**
 * A draft has one box, in whichever diff it was opened. Returns nothing if its line is not loaded.
 * @param {string} section
 * @param {Place} place
 * @param {Element} [row] Where it goes, if not at its place.
 */
function openBox(section, place, row) {
  const find = () => boxesIn(document).find((box) => keyOf(box) === draftKey(place));
  const note = find()?.parentElement ?? instantiate("place-comment");
  if (note.closest("section")?.id !== section) {
    const [box] = all("textarea", note);
    box.dataset.draft = draftKey(place);
    box.ariaLabel = `Comment on ${place.line ? `line ${place.line} of ` : ""}${decodeURIComponent(place.path ?? "")}`;
    note.classList.toggle("kept", drafts().has(draftKey(place)));
    if (row) row.after(note);
    else insertAt(section, { ...place, round: id }, note);
  }
  return find();
}

/** Gives each draft of this proposal a box: beside its line, or at the foot if what it was an edit of is gone. */
function showUnsent() {
  const [strays] = all("#strays");
  if (!strays) return;
  const [own, pending] = [drafts(id), all("#place-comment").length ? pendingComments(id) : []];
  const homes = new Set(boxesIn(document).filter((box) => !strays.contains(box)).map(keyOf));
  const isStray = (/** @type {string} */ key) => own.has(key) && !homes.has(key) && !key.includes(" ");
  for (const place of pending) if (!homes.has(place.key)) openBox("patch", place);
  for (const box of boxesIn(document)) {
    const holder = box.closest(".pending, .stray");
    const isWanted = holder?.matches(".stray") ? isStray(keyOf(box)) : own.has(keyOf(box));
    if (!isWanted && box !== document.activeElement) holder?.remove();
  }
  for (const key of [...own.keys()].filter((key) => isStray(key) && !boxesIn(strays).some((box) => keyOf(box) === key))) {
    all("textarea", strays.appendChild(instantiate("stray")))[0].dataset.draft = key;
  }
  showCounts([...all(".timeline > [data-path]").map(({ dataset }) => dataset), ...pending.map((place) => ({ ...place, round: id }))]);
}

/**
 * In each file's title and in the list, so that a folded file shows that it has comments.
 * @param {Place[]} places
 */
function showCounts(places) {
  /** @type {Map<Element | null, number>} */
  const counts = new Map();
  const files = [...places.map((place) => fileAt("patch", place)), ...all("#revision .note-on-line").map((note) => note.closest(".file"))];
  for (const file of files) counts.set(file, (counts.get(file) ?? 0) + 1);
  for (const diff of all(".diff")) {
    const entries = all(".file-list a", diff);
    all(FILE, diff).forEach((file, index) => {
      const count = counts.get(file) ?? 0;
      if (count === Number(entries[index].dataset.comments ?? 0)) return;
      entries[index].dataset.comments = String(count);
      all(".comment-count", file)[0].textContent = count ? `${count} comment${count > 1 ? "s" : ""}` : "";
    });
  }
}

/**
 * Unfolds a file of the patch as far as this place. Returns whether it has it.
 * @param {Place} place
 */
async function unfoldTo(place) {
  const file = fileAt("patch", place);
  if (!file) return false;
  fold(file, false);
  while (!rowAt("patch", place) && (await loadMore([file])));
  return rowAt("patch", place) !== undefined;
}

/** The browser cannot go to what the script has yet to put there. */
export async function goToAnchor() {
  const [anchor, [pending]] = [location.hash.slice(1), pendingComments(id ?? "")];
  const source = anchor.startsWith("patch:") ? document.getElementById(anchor.slice("patch:".length)) : null;
  if (anchor === "pending" && pending && (await unfoldTo({ ...pending, round: id }))) {
    showBox(openBox("patch", pending));
  } else if (anchor === "unsent") {
    const box = boxesIn(document).find((box) => box.matches("[data-unsent]:not(.vote) :is(textarea, [name=reason])"));
    if (box) reveal(box);
    box?.focus();
  } else if (source) {
    await unfoldTo(source.dataset);
    const target = document.getElementById(anchor) ?? source;
    Object.assign(target, { tabIndex: -1 }).scrollIntoView({ block: "center" });
    target.focus({ preventScroll: true });
  }
}

/** @param {HTMLElement | null | undefined} box */
function showBox(box) {
  box?.focus({ preventScroll: true });
  showDrafts();
  box?.parentElement?.scrollIntoView({ block: "nearest" });
}

/**
 * Takes the focus back to its line.
 * @param {Element} note
 */
function leave(note) {
  const before = note.previousElementSibling;
  if (note.matches(":focus-within") && before instanceof HTMLElement) Object.assign(before, { tabIndex: -1 }).focus({ preventScroll: true });
}

/**
 * The place in the patch of a row of what changed. One that the patch does not show stands for its file.
 * @param {HTMLElement} file
 * @param {Element} row
 * @returns {Place}
 */
function placeInPatch({ dataset: { path, commentable = "" } }, row) {
  const [line, ranges] = [row.children[1].textContent, commentable.split(" ").map((range) => range.split("-").map(Number))];
  if (line && ranges.some(([start, end]) => Number(line) >= start && Number(line) < end)) return { path, side: "new", line };
  const removed = all(":scope > .lines > .removed", fileAt("patch", { round: id, path }) ?? row);
  const twins = removed.filter((other) => other.children[2].textContent === row.children[2].textContent);
  return twins.length === 1 ? { path, side: "old", line: twins[0].children[0].textContent } : { path, side: "", line: "" };
}

onClick(`.on-file, #patch ${FILE} > .lines > .line > i`, (control) => {
  const file = /** @type {HTMLElement} */ (control.closest(FILE));
  const [old = "", fresh = ""] = all(":scope > i", control.closest(".line") ?? control).map(({ textContent }) => textContent);
  if (!all("#place-comment").length) return;
  fold(file, false);
  showBox(openBox("patch", { path: file.dataset.path, side: fresh ? "new" : old && "old", line: fresh || old }));
});

onClick(`#revision ${FILE} > .lines > .line > i`, (number) => {
  const [file, row] = [/** @type {HTMLElement} */ (number.closest(FILE)), /** @type {Element} */ (number.parentElement)];
  const isInPatch = all("#place-comment").length && fileAt("patch", { round: id, path: file.dataset.path });
  showBox(isInPatch ? openBox("revision", placeInPatch(file, row), row) : all("#dock .vote textarea")[0]);
});

document.addEventListener("keydown", ({ key, target }) => {
  const note = key === "Escape" && target instanceof Element ? target.closest(".pending") : null;
  if (note) all(".keep", note)[0].click();
});

// Whatever is being typed in stays clear of the vote, however tall that grows.
for (const dock of all("#dock")) {
  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--dock", `${dock.offsetHeight}px`);
    const box = document.activeElement;
    const overlap = box?.matches("textarea:not(#dock *)") ? box.getBoundingClientRect().bottom - dock.getBoundingClientRect().top : 0;
    if (overlap > 0 && overlap < dock.offsetHeight) scrollBy(0, overlap + 8);
  }).observe(dock);
}

onClick(".pending .keep, .pending .discard", (button) => {
  const note = /** @type {Element} */ (button.closest(".pending"));
  leave(note);
  note.classList.add("kept");
  discardDrafts(button.matches(".discard") ? boxesIn(note).map(keyOf) : []);
});

// The address may be at this anchor already, and the browser would then do nothing.
onClick(".place a, .unsent a", (link) => /** @type {HTMLAnchorElement} */ (link).href === location.href && goToAnchor());

// Before the handler that would post it, since with a script it joins the review.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.id === "by-number")) return;
  event.preventDefault();
  const typed = (/** @type {string} */ name) => String(new FormData(form).get(name)).trim();
  const file = all(`#patch ${FILE}`).find(({ dataset }) => decodeURIComponent(dataset.path ?? "") === typed("path").replace(/^\.\//, ""));
  const line = typed("line") && String(Number(typed("line")));
  const place = { round: id, path: file?.dataset.path, side: line && typed("side"), line };
  if (!(await unfoldTo(place))) return showOutcome(form, `The patch shows no such ${file ? "line" : "file"}.`, "failed");
  setDraft(draftKey(place), [drafts().get(draftKey(place)), typed("comment")].filter(Boolean).join("\n\n"));
  showOutcome(form, "It is pending beside its line.", "done");
  discardDrafts(boxesIn(form).map(keyOf));
}, { capture: true });

document.addEventListener("voter:closed", ({ target }) => {
  const note = document.activeElement?.closest(".pending");
  if (note) leave(note);
  if (target instanceof Element && target.matches(".stray")) target.remove();
  showDrafts();
});
document.addEventListener("voter:shown", decorate);
document.addEventListener("voter:drafts", showUnsent);
document.addEventListener("voter:loaded", () => {
  decorate();
  showDrafts();
});
addEventListener("hashchange", goToAnchor);
