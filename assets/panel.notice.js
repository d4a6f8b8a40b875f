// Tells of what awaits the reader's vote: in the title and the icon, by a notification, and to a screen reader.

import { all, storage } from "./panel.page.js";

const TITLE = document.title;
/** More at once would be noise. */
const MAX_ANNOUNCED = 3;

let isUnsupported = false;
let newestSeen = newestAwaiting();
let announced = announcements();

function newestAwaiting() {
  return Math.max(0, ...all("#awaiting a").map(({ dataset }) => Number(dataset.id)));
}

function announcements() {
  const awaiting = all("#awaiting a").map(({ dataset, textContent }) => `Proposal ${dataset.id} awaits your vote: ${textContent}`);
  return [...awaiting, ...all("[data-announce]").map(({ dataset }) => dataset.announce)];
}

function wantsNotifications() {
  return globalThis.Notification?.permission === "granted" && storage.entries.has("notify");
}

export function showAwaiting() {
  const count = Number(all("#awaiting")[0]?.dataset.count ?? 0);
  document.title = count ? `(${count}) ${TITLE}` : TITLE;
  for (const badge of all("#nav-count")) badge.textContent = count ? String(count) : "";
  const mark = `<text x="16" y="24" text-anchor="middle" font-family="sans-serif" font-size="22" font-weight="700">${count > 9 ? "9+" : count || "✓"}</text>`;
  const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="${count ? "#ffd54f" : "#64b5f6"}"/>${mark}</svg>`;
  all("link[rel=icon]")[0].setAttribute("href", `data:image/svg+xml,${encodeURIComponent(icon)}`);

  // Browsers allow no notifications on plain http.
  for (const button of all("#notify")) {
    button.hidden = !(isSecureContext && "Notification" in globalThis);
    const offer = isUnsupported || globalThis.Notification?.permission === "denied" ? "Notifications are blocked" : "Notify me";
    button.textContent = wantsNotifications() ? "Stop notifying me" : offer;
  }
}

function notify() {
  const arrivals = all("#awaiting a").filter(({ dataset }) => Number(dataset.id) > newestSeen);
  newestSeen = Math.max(newestSeen, newestAwaiting());
  if (!wantsNotifications() || (!document.hidden && document.hasFocus())) return;
  for (const link of /** @type {HTMLAnchorElement[]} */ (arrivals)) {
    // The tag makes one notification of several windows'.
    const notification = new Notification(`#${link.dataset.id} awaits your vote`, { body: link.text, tag: link.href });
    notification.onclick = () => {
      focus();
      location.assign(link.href);
    };
  }
}

/** Returns whether it could be shown. Android grants the permission, and then leaves notifications to service workers. */
function sendSample() {
  try {
    new Notification("Voter will notify you", { body: "While a tab of this board is open." });
    return true;
  } catch {
    isUnsupported = true;
    return false;
  }
}

document.addEventListener("voter:shown", () => {
  const news = announcements().filter((text) => !announced.includes(text));
  announced = announcements();
  if (news.length) all("#announcer")[0].textContent = news.slice(0, MAX_ANNOUNCED).join(" ");
  showAwaiting();
  notify();
});

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof Element && target.matches("#notify"))) return;
  const isWanted = !wantsNotifications() && (await Notification.requestPermission()) === "granted" && sendSample();
  storage.write("notify", isWanted ? "on" : null);
  showAwaiting();
});
