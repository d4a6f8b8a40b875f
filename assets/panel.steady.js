// Holds the page still under the reader, so that a click lands on the proposal it was meant for.

import { all, proposalOf } from "./panel.page.js";

/** A click this soon after a change was decided on before it. */
const REACTION_MS = 1000;
/** A pointer that has rested this long is aimed at nothing. */
const AIM_MS = 30_000;
/** These stay where they are as the page scrolls, so they tell nothing of where the reader is. */
const STICKY = "#dock, #menu, .toolbar, .file-list, .file > .title";
const LIVE_BUTTONS = ".card:not(.ended) > [open] .vote button[name=vote]:enabled";

/** @type {{ x: number, y: number, at: number } | null} */
let pointer = null;
let isTouch = matchMedia("(pointer: coarse)").matches;
/** @type {{ until: number, box: DOMRect, proposal: string | undefined }[]} */
let vacated = [];

for (const type of /** @type {const} */ (["pointermove", "pointerover", "pointerdown"])) {
  document.addEventListener(type, ({ pointerType, clientX: x, clientY: y }) => {
    isTouch = pointerType === "touch";
    // Browsers also send these when the page moves under a pointer that rests.
    if (type === "pointerdown" || x !== pointer?.x || y !== pointer.y) pointer = isTouch ? null : { x, y, at: performance.now() };
  });
}
document.documentElement.addEventListener("pointerleave", () => {
  pointer = null;
});

/**
 * Whether another proposal was at this spot a moment ago. This protects a finger, or a
 * pointer on its way in, whose aim cannot be known.
 * @param {MouseEvent} click
 * @param {Element} button
 */
export function wasAimedElsewhere({ detail, clientX: x, clientY: y }, button) {
  return detail > 0 && vacated.some(({ until, box, proposal }) =>
    performance.now() < until && proposal !== proposalOf(button)
    && x >= box.left && x <= box.right && y >= box.top && y <= box.bottom);
}

/** What the reader may be about to press. A finger gives no warning, so for it that is every button in view. */
export function aimedAt() {
  if (document.hidden) return [];
  if (isTouch) return all(LIVE_BUTTONS).filter(isInView);
  const pointed = pointer && performance.now() < pointer.at + AIM_MS ? underPointer() : null;
  return pointed ? [pointed] : [];
}

/**
 * Makes a change to the page, and scrolls or pads so that what the reader is at stays put.
 * @param {() => void} change
 * @param {Element[]} fixed What must not move, most important first.
 */
export function withScrollAnchor(change, fixed = findAnchors()) {
  const cards = all(".card").filter(isInView).map((card) => ({ card, box: card.getBoundingClientRect() }));
  const pointed = underPointer()?.closest(".card button");
  const anchors = fixed.map((element) => ({ element, top: element.getBoundingClientRect().top }));
  const scrolled = scrollY;

  change();

  // A card that ends has less to say, and those below must not move up for that.
  for (const { card, box } of cards) if (card.matches("#cards > .ended")) card.style.minHeight = `${box.height}px`;
  const style = pageStyle();
  // Padding from earlier goes as soon as the anchor can do without it.
  style.paddingTop = style.minHeight = "";
  const anchor = anchors.find(({ element }) => element.isConnected);
  scrollOrPad(anchor ? scrollY + anchor.element.getBoundingClientRect().top - anchor.top : scrolled);

  // A new card may have come where the pointer was resting on something else.
  for (let tries = 0; pointer && tries < 4; tries++) {
    const button = underPointer()?.closest(".card button");
    if (!button || button === pointed) break;
    scrollOrPad(scrollY - parseFloat(style.paddingTop || "0") - (pointer.y - button.getBoundingClientRect().top) - 3);
  }

  vacated = vacated.filter(({ until }) => until > performance.now());
  for (const { card, box } of cards) {
    const { top, bottom } = card.getBoundingClientRect();
    const hasMoved = Math.abs(top - box.top) >= 1 || box.bottom - bottom >= 1;
    if (hasMoved) vacated.push({ until: performance.now() + REACTION_MS, box, proposal: proposalOf(card) });
  }
}

function findAnchors() {
  const pointed = underPointer();
  const focused = document.activeElement;
  /** @type {(Element | null | undefined)[]} */
  const anchors = isTouch ? aimedAt() : [];
  // At the very top, a pointer that merely rests on a list must not scroll a new card out of sight.
  if (pointed?.closest(".card, form") || scrollY > 0) {
    anchors.push(pointed?.closest("button, textarea, summary, input, .line"), pointed?.closest(".card, li, form"));
  }
  if (focused?.matches("#live :focus-visible") && isInView(focused)) anchors.push(focused);
  // A file may be long, and change above the lines that are in view.
  if (scrollY > 0) anchors.push(document.elementFromPoint(innerWidth * 0.6, innerHeight / 3)?.closest(".line"));
  if (scrollY > 0) anchors.push(...all("#live :is(.card, h2, h3, li, form, .file)").filter(isInView));
  return anchors.filter((anchor) => anchor instanceof Element).filter((anchor) => !anchor.closest(STICKY));
}

/** @param {number} top The scroll position, which may lie beyond either end of the page. */
function scrollOrPad(top) {
  const style = pageStyle();
  style.paddingTop = top < 0 ? `${-top}px` : "";
  style.minHeight = top > 0 ? `${top + innerHeight}px` : "";
  if (Math.abs(scrollY - Math.max(top, 0)) >= 0.5) scrollTo(scrollX, top);
}

/** @returns {CSSStyleDeclaration} Of all that is below the header, which must stay at the top. */
function pageStyle() {
  return (document.querySelector("main") ?? document.body).style;
}

function underPointer() {
  return pointer && document.elementFromPoint(pointer.x, pointer.y);
}

/** @param {Element} element */
export function isInView(element) {
  const box = element.getBoundingClientRect();
  return box.bottom > 0 && box.top < innerHeight && box.height > 0;
}
