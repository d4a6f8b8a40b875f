// Fetches the part of the page that changes, and shows it.

const PATIENCE_MS = 15_000;
const UNSURE_MS = 3000;

/** @type {Promise<void> | null} */
let refreshing = null;
let isBehind = false;
let hasAskedAgain = false;

/** @returns {HTMLElement | null} */
function liveView() {
  return document.getElementById("live");
}

/**
 * @param {HTMLElement | null} view
 * @returns {{ version: number, now: number }}
 */
function stampOf(view) {
  return { version: Number(view?.dataset.version), now: Number(view?.dataset.now) };
}

/**
 * @param {string} path From the panel's root.
 * @returns {string}
 */
function address(path) {
  return document.body.dataset.root + path;
}

/**
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
function ask(url, options) {
  // A redirect leads to a sign-in page, whose 200 would pass for success.
  return fetch(url, { redirect: "error", signal: AbortSignal.timeout(PATIENCE_MS), ...options });
}

/**
 * However many changes come meanwhile, one request is in flight and one more follows it.
 * @returns {Promise<void>}
 */
function refresh() {
  isBehind = true;
  refreshing ??= catchUp().catch(lose).finally(() => {
    refreshing = null;
  });
  return refreshing;
}

/** @returns {Promise<void>} */
async function catchUp() {
  while (isBehind) {
    isBehind = false;
    const response = await ask(address(liveView()?.dataset.source ?? ""));
    if (!show(await response.text())) throw new Error(`no board in a ${response.status} reply`);
  }
}

/**
 * @param {string} html
 * @returns {boolean} Whether it holds this page's view.
 */
function show(html) {
  const template = Object.assign(document.createElement("template"), { innerHTML: html });
  const [shown, fresh] = [liveView(), template.content.getElementById("live")];
  if (!shown || !fresh || fresh.dataset.source !== shown.dataset.source) return false;
  // Replies overtake each other. A lower version that is also newer comes of a restored backup.
  const [was, is] = [stampOf(shown), stampOf(fresh)];
  if (is.version < was.version && is.now < was.now) return true;

  const badges = new Map([...fresh.querySelectorAll(".entries .badge")].map((badge) => [proposalOf(badge) ?? "", badge]));
  const focused = document.activeElement;
  const holder = focused?.closest(".card, .entries li")?.id;
  setClock(is.now);
  steadily(() => {
    morph(shown, fresh, (element) => keeps(element, badges));
    tick();
  });
  if (holder && (!focused?.isConnected || focused.matches(":disabled"))) {
    const heir = document.querySelector(`.card#${holder}, li#${holder} a`);
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }
  dropDisprovedFailures();
  askAgainIfUnsure();
  return true;
}

/**
 * A page does not wait for a slow WithVibe, whose answer may have come in since.
 * @returns {void}
 */
function askAgainIfUnsure() {
  const isUnsure = document.querySelector("[data-unsure]") !== null;
  if (isUnsure && !hasAskedAgain) setTimeout(refresh, UNSURE_MS);
  hasAskedAgain = isUnsure;
}

if (liveView()) setClock(stampOf(liveView()).now);
askAgainIfUnsure();
tick();
setInterval(() => {
  tick();
  sweep();
}, 500);
