// Follows the board, and says whether the page is live. Fires `voter:live` at every sign of life.

import { create, liveView, stampOf, urlFor } from "./panel.page.js";
import { refresh, refreshFailure } from "./panel.show.js";
import { Stream } from "./panel.stream.js";

const RELOAD_MS = 3000;
const MESSAGES = {
  live: "Live",
  unreachable: "Voter is not answering. Trying again…",
  outage: "Voter cannot reach its database. Waiting…",
  "signed-out": "Your session has ended. ",
};

/** @type {import("./panel.stream.js").Status | undefined} */
let streamStatus;
/** @type {{ setVisible(isVisible: boolean): void, close(): void } | undefined} */
let subscription;

export function isConnected() {
  return !document.querySelector("#link.away");
}

export function startFollowing() {
  document.addEventListener("voter:refreshed", showState);
  document.addEventListener("visibilitychange", () => subscription?.setVisible(!document.hidden));
  addEventListener("pagehide", () => subscription?.close());
  addEventListener("pageshow", ({ persisted }) => persisted && subscribe());
  subscribe();
}

/** A browser with no shared workers gets a stream for each window. */
function subscribe(isShared = "SharedWorker" in globalThis) {
  if (isShared) {
    const worker = new SharedWorker(urlFor(`ui/assets/panel.worker.js${new URL(import.meta.url).search}`), { type: "module" });
    worker.onerror = () => subscribe(false);
    worker.port.onmessage = ({ data }) => onStatus(data);
    subscription = {
      setVisible: (isVisible) => worker.port.postMessage(isVisible ? "visible" : "hidden"),
      close: () => worker.port.postMessage("closed"),
    };
  } else {
    subscription = new Stream(urlFor(""), onStatus);
  }
  subscription.setVisible(!document.hidden);
}

/** @param {import("./panel.stream.js").Status} status */
function onStatus(status) {
  const { state, version } = (streamStatus = status);
  showState();
  if (state === "signed-out" && liveView()) void refresh();
  if (state !== "live") return;
  if (!liveView()) return void setTimeout(() => location.reload(), RELOAD_MS);
  if (version !== stampOf(liveView()).version || refreshFailure()) void refresh();
  document.dispatchEvent(new Event("voter:live"));
}

/** A stream outlives the session that opened it, so the last request has a say too. */
function showState() {
  const { state, cause } = (streamStatus?.state === "live" ? refreshFailure() : undefined) ?? streamStatus ?? {};
  const link = document.getElementById("link");
  if (!state || !link || link.dataset.state === state) return;
  link.dataset.state = state;
  link.textContent = cause ?? MESSAGES[state];
  link.classList.toggle("away", state !== "live");
  if (state === "signed-out") link.append(create("a", { href: location.pathname + location.search, textContent: "Sign in again" }));
}
