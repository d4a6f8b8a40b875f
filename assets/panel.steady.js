// Holds the page still under the reader, so that a click lands on the proposal it was meant for.

/* exported steadily, wasAimedElsewhere */

/** A click this soon after a change was decided on before it. */
const REACTION_MS = 700;

/** @type {{ x: number, y: number } | null} */
let pointer = null;
/** @type {{ until: number, box: DOMRect, proposal: string | undefined }[]} */
let vacated = [];

for (const type of /** @type {const} */ (["pointermove", "pointerover"])) {
  document.addEventListener(type, (event) => {
    pointer = event.pointerType === "touch" ? null : { x: event.clientX, y: event.clientY };
  });
}
document.documentElement.addEventListener("pointerleave", () => {
  pointer = null;
});

/**
 * Whether another proposal's button was at this spot a moment ago. This protects a finger, or a
 * pointer on its way in, whose aim cannot be known.
 * @param {MouseEvent} click
 * @param {Element} button
 * @returns {boolean}
 */
function wasAimedElsewhere({ detail, clientX: x, clientY: y }, button) {
  return detail > 0 && vacated.some(({ until, box, proposal }) =>
    performance.now() < until && proposal !== proposalOf(button)
    && x >= box.left && x <= box.right && y >= box.top && y <= box.bottom);
}

/**
 * Makes a change to the page, and scrolls or pads so that what the reader is at stays put.
 * @param {() => void} change
 * @returns {void}
 */
function steadily(change) {
  const buttons = [...document.querySelectorAll(".card button")]
    .map((button) => ({ button, box: button.getBoundingClientRect(), proposal: proposalOf(button) }))
    .filter(({ box }) => isInView(box));
  const aimedAt = underPointer()?.closest(".card button");
  const anchors = findAnchors().map((element) => ({ element, top: element.getBoundingClientRect().top }));
  const scrolled = scrollY;

  change();

  const style = pageStyle();
  // Padding from earlier goes as soon as the anchor can do without it.
  style.paddingTop = style.minHeight = "";
  const anchor = anchors.find(({ element }) => element.isConnected);
  scrollOrPad(anchor ? scrollY + anchor.element.getBoundingClientRect().top - anchor.top : scrolled);

  // A new card may have come where the pointer was resting on something else.
  for (let tries = 0; pointer && tries < 4; tries++) {
    const button = underPointer()?.closest(".card button");
    if (!button || button === aimedAt) break;
    scrollOrPad(scrollY - parseFloat(style.paddingTop || "0") - (pointer.y - button.getBoundingClientRect().top) - 3);
  }

  vacated = vacated.filter(({ until }) => until > performance.now());
  for (const { button, box, proposal } of buttons) {
    const hasMoved = !button.isConnected || Math.abs(button.getBoundingClientRect().top - box.top) >= 1;
    if (hasMoved) vacated.push({ until: performance.now() + REACTION_MS, box, proposal });
  }
}

/**
 * What must not move, most important first.
 * @returns {Element[]}
 */
function findAnchors() {
  const pointed = underPointer();
  const focused = document.activeElement;
  /** @type {(Element | null | undefined)[]} */
  const anchors = [];
  // At the very top, a pointer that merely rests on a list must not scroll a new card out of sight.
  if (pointed?.closest(".card, form") || scrollY > 0) {
    anchors.push(pointed?.closest("button, textarea, summary, input"), pointed?.closest(".card, li, form"));
  }
  if (focused?.matches("#live :focus-visible") && isInView(focused.getBoundingClientRect())) anchors.push(focused);
  if (scrollY > 0) {
    const rows = [...document.querySelectorAll("#live .card, #live h2, #live li, #live form")];
    anchors.push(...rows.filter((row) => isInView(row.getBoundingClientRect())));
  }
  return anchors.filter((anchor) => anchor instanceof Element);
}

/**
 * @param {number} top The scroll position, which may lie beyond either end of the page.
 * @returns {void}
 */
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

/** @returns {Element | null} */
function underPointer() {
  return pointer && document.elementFromPoint(pointer.x, pointer.y);
}

/**
 * @param {DOMRect} box
 * @returns {boolean}
 */
function isInView(box) {
  return box.bottom > 0 && box.top < innerHeight && box.height > 0;
}

/**
 * @param {Element} element
 * @returns {string | undefined}
 */
function proposalOf(element) {
  return element.closest("[data-proposal]")?.getAttribute("data-proposal") ?? undefined;
}
