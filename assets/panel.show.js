// Fetches the part of the page that changes, and shows it.
// Fires `voter:shown` when the page has changed, and `voter:refreshed` after every try.

import { arrangeCards, pinnedCards } from "./panel.cards.js";
import { setClock, tick } from "./panel.clock.js";
import { boxesIn, keyOf, showDrafts } from "./panel.drafts.js";
import { request } from "./panel.http.js";
import { morph } from "./panel.morph.js";
import { all, liveView, parse, proposalOf, stampOf, urlFor } from "./panel.page.js";
import { failureOf } from "./panel.stream.js";
import { withScrollAnchor } from "./panel.steady.js";

/** @type {Promise<void> | null} */
let refreshing = null;
/** @type {import("./panel.stream.js").Status | undefined} */
let failure;
let isStale = false;

export function refreshFailure() {
  return failure;
}

/** For any request that is answered with the board. */
export function viewHeaders() {
  return { "voter-cards": pinnedCards().join() };
}

/** However many changes come meanwhile, one request is in flight and one more follows it. */
export function refresh() {
  isStale = true;
  refreshing ??= catchUp().finally(() => {
    refreshing = null;
  });
  return refreshing;
}

async function catchUp() {
  while (isStale) {
    isStale = false;
    const { source, pace } = liveView()?.dataset ?? {};
    const reply = await request(source ? urlFor(source) : location.href, { headers: viewHeaders() });
    // Voter no longer lets this reader see the board, and its own page says why. Drafts stay in storage.
    if (typeof reply !== "string" && [401, 403].includes(reply.status)) return location.reload();
    failure = failureOf(reply);
    if (typeof reply !== "string") render(parse(reply.text));
    document.dispatchEvent(new Event("voter:refreshed"));
    // A page that costs a query is not drawn again for each of many votes.
    if (pace) await new Promise((resume) => setTimeout(resume, Number(pace)));
  }
}

/**
 * Returns whether it was shown: it may be another page's view, or have been overtaken.
 * @param {DocumentFragment} html
 */
export function render(html) {
  const [shown, fresh] = [liveView(), html.getElementById("live")];
  if (!shown || !fresh || fresh.dataset.source !== shown.dataset.source) return false;
  // A lower version that is also newer comes of a restored backup.
  const [was, is] = [stampOf(shown), stampOf(fresh)];
  if (is.version < was.version && is.now < was.now) return false;

  // One may have been dismissed since the request.
  const pinned = pinnedCards();
  for (const card of all("#cards > .ended", fresh)) if (!pinned.includes(proposalOf(card))) card.remove();
  const focused = document.activeElement;
  const holder = focused?.closest(".card, .entries li")?.id;
  setClock(is.now);
  withScrollAnchor(() => {
    morph(shown, fresh);
    document.dispatchEvent(new Event("voter:shown"));
    showDrafts();
    tick();
  });
  // Typing goes on in whichever box now has that draft.
  const replacement = focused?.isConnected ? undefined : boxesIn(document).find((box) => keyOf(box) === focused?.getAttribute("data-draft"));
  if (replacement) replacement.focus({ preventScroll: true });
  else if (holder && (!focused?.isConnected || focused.matches(":disabled"))) all(`.card#${holder}, li#${holder} a`)[0]?.focus({ preventScroll: true });
  arrangeCards();
  return true;
}
