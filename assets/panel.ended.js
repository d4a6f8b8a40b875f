// A card whose vote is over keeps its place while the reader is busy with the cards. If it went at
// once, the next card's buttons would slide to where its own were.

/* exported keeps, sweep */

const LINGER_MS = 4000;

/** @type {WeakMap<Element, number>} */
const endedAt = new WeakMap();

/**
 * Whether an element that the server no longer shows has to stay.
 * @param {Element} element
 * @param {Map<string, Element>} badges Of the listed proposals, by id.
 * @returns {boolean}
 */
function keeps(element, badges) {
  const isListed = element.matches("#open > .card");
  if (!isListed && !holdsUnsentText(element)) return false;
  if ((isListed || element.matches(".vote")) && !endedAt.has(element)) end(element);
  const badge = document.createElement("span");
  const listed = badges.get(proposalOf(element) ?? "");
  badge.className = `state ${listed?.className ?? "badge"}`;
  badge.textContent = listed?.classList[1] ?? "closed";
  element.querySelector(".state")?.replaceWith(badge);
  return true;
}

/**
 * @param {Element} card On a proposal's own page, only its form.
 * @returns {void}
 */
function end(card) {
  endedAt.set(card, performance.now());
  card.classList.add("ended");
  // Not `disabled`, which would take the focus.
  for (const button of card.querySelectorAll("button")) button.setAttribute("aria-disabled", "true");
  // What it shows of the ballots is from before the deciding one.
  card.querySelector('[aria-pressed="true"]')?.setAttribute("aria-pressed", "false");
  const href = address(`ui/proposal/${proposalOf(card)}`);
  const result = Object.assign(document.createElement("a"), { className: "result", href, textContent: "Voting is over. See the result" });
  card.querySelector(".standing")?.prepend(result);
  const dismiss = Object.assign(document.createElement("button"), { className: "dismiss", textContent: "Dismiss" });
  dismiss.addEventListener("click", () => {
    const neighbour = card.nextElementSibling;
    steadily(() => card.remove());
    if (neighbour instanceof HTMLElement) neighbour.focus({ preventScroll: true });
  });
  card.append(dismiss);
}

/** @returns {void} */
function sweep() {
  if (underPointer()?.closest("#open")) return;
  const selection = getSelection();
  for (const card of document.querySelectorAll(".ended")) {
    const isSelected = selection && !selection.isCollapsed && selection.containsNode(card, true);
    const isInUse = isSelected || card.querySelector(":focus-visible") || holdsUnsentText(card);
    if (!isInUse && performance.now() > (endedAt.get(card) ?? 0) + LINGER_MS) steadily(() => card.remove());
  }
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
function holdsUnsentText(element) {
  return [...element.querySelectorAll("input, textarea, select")].some(isEdited);
}
