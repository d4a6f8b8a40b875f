// The files of a diff: folding them, marking them as viewed, and loading what the page left out.
// Fires `voter:loaded` when there are new lines or files.

import { request } from "./panel.http.js";
import { all, create, liveView, onClick, parse, storage } from "./panel.page.js";

/** A comment may hold a diff too, and its files have no path. */
export const FILE = ".file[data-path]";
/** The newest marks that are kept, of all reviews together. */
const MAX_VIEWED = 3000;
/** What the server takes in one request. */
const MAX_UNFOLDED_FILES = 200;

/** Gives each new file its controls. */
export function prepareFiles() {
  for (const section of all("[data-load]:not([aria-busy])")) void loadSection(section);
  const viewed = viewedMarks();
  for (const file of all(`${FILE}:not(:has(> .title > .fold))`)) {
    const [title] = all(":scope > .title", file);
    title.prepend(create("button", { className: "fold", ariaLabel: `Lines of ${decodeURIComponent(file.dataset.path ?? "")}`, ariaExpanded: "true" }));
    title.append(create("span", { className: "comment-count" }));
    if (!file.dataset.digest || !liveView()) continue;
    if (all("#place-comment").length) title.append(create("button", { className: "quiet on-file", ariaLabel: "Comment on this file", title: "Comment on this file" }));
    title.appendChild(create("label", { className: "viewed" })).append(create("input", { type: "checkbox" }), "Viewed");
    if (viewed.has(markOf(file))) fold(file, true);
  }
  showViewed();
}

/**
 * A mark goes by what the patch does to the file, so it holds in the next round unless that differs.
 * @param {HTMLElement} file
 */
function markOf(file) {
  return `${liveView()?.dataset.thread}:${file.dataset.digest}`;
}

function viewedMarks() {
  return new Set(storage.entries.get("viewed")?.split(" "));
}

function showViewed() {
  const [marks, files] = [viewedMarks(), all(`#patch ${FILE}`)];
  const entries = all("#patch .file-list li");
  const viewed = files.filter((file, index) => {
    const isViewed = marks.has(markOf(file));
    for (const box of all(":scope > .title input", file)) /** @type {HTMLInputElement} */ (box).checked = isViewed;
    return entries[index].classList.toggle("is-viewed", isViewed);
  });
  for (const count of all("#patch .viewed-count")) count.textContent = `${viewed.length} viewed`;
}

/**
 * @param {HTMLElement} file
 * @param {boolean} isFolded
 */
export function fold(file, isFolded) {
  file.classList.toggle("folded", isFolded);
  all(":scope > .title > .fold", file)[0].ariaExpanded = String(!isFolded);
}

/**
 * A title that was stuck to the top stays where it is, so that the next file follows it.
 * @param {HTMLElement} control In the file's title.
 * @param {boolean} isFolded
 */
function foldInPlace(control, isFolded) {
  const { top } = control.getBoundingClientRect();
  fold(/** @type {HTMLElement} */ (control.closest(".file")), isFolded);
  scrollBy(0, control.getBoundingClientRect().top - top);
}

/**
 * @param {Element[]} holders
 * @param {string} url
 */
async function load(holders, url) {
  for (const holder of holders) holder.setAttribute("aria-busy", "true");
  const reply = await request(url);
  for (const holder of holders) holder.removeAttribute("aria-busy");
  if (typeof reply === "string" || reply.status !== 200) return null;
  const html = parse(reply.text);
  for (const link of all(".rest a", html)) link.setAttribute("href", new URL(link.getAttribute("href") ?? "", new URL(url, location.href)).href);
  return html;
}

/** @param {HTMLElement} section */
async function loadSection(section) {
  const html = await load([section], section.dataset.load ?? "");
  if (!html) return;
  section.removeAttribute("data-load");
  section.replaceChildren(...all("#diff > *", html));
  document.dispatchEvent(new Event("voter:loaded"));
}

/**
 * Loads as much as one request brings of what these files still lack. Returns whether there was any.
 * @param {Element[]} files Of one diff.
 */
export async function loadMore(files) {
  const rests = files.flatMap((file) => all(".rest:not([aria-busy])", file)).slice(0, MAX_UNFOLDED_FILES);
  const urls = rests.map((rest) => new URL(/** @type {HTMLAnchorElement} */ (all("a", rest)[0]).href));
  if (urls.length === 0) return false;
  const query = ["file", "from"].map((name) => `${name}=${urls.map(({ searchParams }) => searchParams.get(name))}`);
  const html = await load(rests, `${urls[0].pathname}?${query.join("&")}`);
  if (!html) return false;
  all(".lines", html).forEach((lines, index) => rests[index].replaceWith(...lines.children));
  document.dispatchEvent(new Event("voter:loaded"));
  return true;
}

onClick(".file .fold", (button) => foldInPlace(button, button.ariaExpanded === "true"));

onClick(".file .viewed input", (box) => {
  const [marks, mark] = [viewedMarks(), markOf(/** @type {HTMLElement} */ (box.closest(".file")))];
  const isViewed = !marks.delete(mark);
  storage.write("viewed", [...marks, ...(isViewed ? [mark] : [])].slice(-MAX_VIEWED).join(" ") || null);
  foldInPlace(box, isViewed);
  showViewed();
});

onClick(".rest a", async (link, click) => {
  click.preventDefault();
  const rest = /** @type {Element} */ (link.parentElement);
  if (rest.hasAttribute("aria-busy")) return;
  if (!(await loadMore([/** @type {Element} */ (rest.parentElement)]))) location.assign(link.getAttribute("href") ?? "");
});

onClick(".unfold-all", async (button) => {
  const files = all(FILE, /** @type {Element} */ (button.closest(".diff")));
  for (const file of files) fold(file, false);
  while (await loadMore(files));
});

onClick(".file-list a", (link) => {
  for (const list of all(".file-list:popover-open")) list.hidePopover();
  const file = document.getElementById(link.getAttribute("href")?.slice(1) ?? "");
  if (file) fold(file, false);
});

document.addEventListener("voter:stored", showViewed);
