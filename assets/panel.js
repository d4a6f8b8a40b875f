// The entry point. Imports point one way, in the order in which `assets.rs` lists the modules.

import { arrangeCards, pinnedCards } from "./panel.cards.js";
import { hasMissedDeadline, setClock, tick } from "./panel.clock.js";
import { showDrafts } from "./panel.drafts.js";
import { confirmEarlierPosts } from "./panel.forms.js";
import { isConnected, startFollowing } from "./panel.link.js";
import { showAwaiting } from "./panel.notice.js";
import { all, liveView, stampOf, urlFor } from "./panel.page.js";
import { decorate, goToAnchor } from "./panel.review.js";
import { refresh } from "./panel.show.js";

/** The server is never told the prefix that it lives under. */
function showOwnAddresses() {
  for (const code of all("[data-url]")) code.textContent = urlFor(code.dataset.url ?? "");
}

/** Plain http has no clipboard, so there it stays selected for the reader to copy. */
document.addEventListener("click", async ({ target }) => {
  const link = target instanceof Element && target.matches(".copy") ? target.previousElementSibling : null;
  if (!link?.nextElementSibling) return;
  getSelection()?.selectAllChildren(link);
  link.nextElementSibling.textContent = await navigator.clipboard?.writeText(link.textContent).then(() => "Copied", () => null) ?? "Selected";
});

if (liveView()) setClock(stampOf(liveView()).now);
if (all("#live, [data-retry]").length) startFollowing();
for (const start of [decorate, showDrafts, showAwaiting, showOwnAddresses, tick, goToAnchor, confirmEarlierPosts]) start();
document.addEventListener("voter:shown", showOwnAddresses);
// A draft may belong to a vote that has ended since.
if (pinnedCards().some((id) => !document.getElementById(`proposal-${id}`))) void refresh();

setInterval(() => {
  tick();
  arrangeCards();
  if (hasMissedDeadline() && isConnected()) void refresh();
}, 500);
