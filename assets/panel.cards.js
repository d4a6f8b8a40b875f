// Clears ended cards away, folds a long list and puts what awaits the reader first, but moves nothing that they may be
// about to press.

import { discardDrafts, drafts } from "./panel.drafts.js";
import { all, onClick, proposalOf } from "./panel.page.js";
import { aimedAt, isInView, withScrollAnchor } from "./panel.steady.js";

/** Long enough to see what became of a card. */
const LINGER_MS = 4000;

/** @type {WeakMap<HTMLElement, { rank: number, since: number, settled: number }>} */
const ranks = new WeakMap();
/** @type {WeakSet<Element>} */
const endedByReader = new WeakSet();
/** @type {WeakSet<Element>} These stay folded or open as the reader has them. */
const touched = new WeakSet();

/** The server goes on sending these when their vote is over. */
export function pinnedCards() {
  const drafted = document.getElementById("cards") ? [...drafts().keys()].flatMap((key) => key.match(/^\d+/) ?? []) : [];
  return [...new Set([...all(".vote .approve").map(proposalOf), ...drafted])];
}

export function arrangeCards() {
  const cards = all("#cards > .card");
  const aimed = aimedAt().map((element) => element.closest(".card")).filter((card) => card && !endedByReader.has(card));
  const lastAimed = Math.max(-1, ...aimed.map((card) => cards.findIndex((other) => other === card)));
  const isDone = (/** @type {HTMLElement} */ card, /** @type {number} */ index) =>
    !isLingering(card) && card.matches(".ended") && !isInUse(card) && !hasDraftOrError(card) && (index > lastAimed || !isInView(card));

  const done = cards.filter(isDone);
  const kept = cards.filter((card) => !done.includes(card));
  // Sorting while one lingers would move the list twice, and could leave that one above the pointer.
  const mayMove = lastAimed < 0 && !kept.some((card) => isInUse(card) || isLingering(card));
  const sorted = mayMove ? [...kept].sort((a, b) => rankOf(a).settled - rankOf(b).settled) : kept;
  const isSorted = sorted.every((card, index) => card === kept[index]);
  const isExpanded = all("#cards[data-expanded]").length > 0;
  const untouched = mayMove ? kept.filter((card) => !touched.has(card) && !card.matches(".ended") && !hasDraftOrError(card)) : [];
  const misfolded = untouched.flatMap((card) => all(":scope > .body", card)).filter((body) => body.hasAttribute("open") !== isExpanded);
  if (isSorted && done.length + misfolded.length === 0) return;
  const rearrange = () => {
    for (const card of done) card.remove();
    for (const body of misfolded) body.toggleAttribute("open", isExpanded);
    if (!isSorted) document.getElementById("cards")?.append(...sorted);
  };
  withScrollAnchor(rearrange, lastAimed < 0 && scrollY === 0 ? [] : undefined);
}

/**
 * A card keeps its former rank while it lingers.
 * @param {HTMLElement} card
 */
function rankOf(card) {
  const rank = Number(card.dataset.rank);
  const known = ranks.get(card) ?? { rank, since: card.matches(".ended") ? performance.now() : -Infinity, settled: rank };
  if (known.rank !== rank) Object.assign(known, { rank, since: performance.now() });
  if (performance.now() > known.since + LINGER_MS) Object.assign(known, { since: -Infinity, settled: rank });
  ranks.set(card, known);
  return known;
}

/** @param {HTMLElement} card */
function isLingering(card) {
  return rankOf(card).since > -Infinity;
}

/** @param {Element} card */
function isInUse(card) {
  const selection = getSelection();
  return (selection?.isCollapsed === false && selection.containsNode(card, true)) || card.querySelector(":focus-visible, [aria-busy]") !== null;
}

/**
 * Unsent words, or news that a post went wrong.
 * @param {Element} card
 */
function hasDraftOrError(card) {
  return drafts(proposalOf(card)).size > 0 || card.querySelector(".outcome:is(.failed, .unconfirmed)") !== null;
}

// Whoever has ended a vote is not about to press its buttons.
document.addEventListener("voter:sent", ({ target }) => {
  const card = /** @type {Element} */ (target).closest(".card.ended");
  if (card) endedByReader.add(card);
});

onClick(".card", (card) => touched.add(card));

onClick(".card .dismiss", (button) => {
  const card = /** @type {Element} */ (button.closest(".card"));
  const neighbour = card.nextElementSibling;
  withScrollAnchor(() => card.remove(), []);
  discardDrafts(drafts(proposalOf(card)).keys());
  if (neighbour instanceof HTMLElement) neighbour.focus({ preventScroll: true });
});
