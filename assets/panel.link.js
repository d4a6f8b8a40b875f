// Hears of changes: over a stream, or by polling where a stream does not get through.

/* exported isLinked */

/** The server speaks at once, so a stream that is silent this long is being buffered. */
const FIRST_WORD_MS = 3000;
/** Two missed heartbeats. */
const SILENCE_MS = 45_000;
const POLL_MS = 3000;
/** Polls before a stream is tried again. The proxy holds a buffered one until the server ends it. */
const POLLS = { afterRefusal: 5, afterBuffering: 80 };
const LONGEST_PAUSE_MS = 8000;

/** @type {AbortController | null} */
let attempt = null;
let failures = 0;

/** @returns {boolean} */
function isLinked() {
  return !document.hidden && !document.querySelector("#link.away");
}

/**
 * Ends the present attempt to hear from the server, with its timers, and begins another.
 * @returns {AbortSignal}
 */
function startOver() {
  attempt?.abort();
  attempt = new AbortController();
  return attempt.signal;
}

/**
 * @param {number} delay
 * @param {AbortSignal} signal
 * @param {() => unknown} action
 * @returns {number}
 */
function later(delay, signal, action) {
  return setTimeout(() => signal.aborted || action(), delay);
}

/** @returns {void} */
function listen() {
  const signal = startOver();
  // A browser allows six connections to a host, and WithVibe's own page needs some.
  if (document.hidden) return;
  const stream = new EventSource(address("ui/events"));
  signal.addEventListener("abort", () => stream.close());
  let watchdog = later(FIRST_WORD_MS, signal, () => poll(POLLS.afterBuffering));
  stream.onerror = () => poll(POLLS.afterRefusal);
  stream.onmessage = ({ data }) => {
    clearTimeout(watchdog);
    watchdog = later(SILENCE_MS, signal, listen);
    stream.onerror = () => later(250, startOver(), listen);
    hear(JSON.parse(data));
  };
}

/**
 * @param {number} rounds
 * @returns {Promise<void>}
 */
async function poll(rounds) {
  const signal = startOver();
  const news = await ask(address("ui/version")).then((response) => response.json()).catch(() => null);
  if (signal.aborted) return;
  if (typeof news?.version !== "number") return lose();
  later(POLL_MS, signal, () => (rounds > 1 ? poll(rounds - 1) : listen()));
  hear({ version: news.version, up: true });
}

/**
 * @param {{ version: number | null, up: boolean }} news
 * @returns {void}
 */
function hear({ version, up }) {
  if (!up) return say("Voter cannot reach its database. Waiting…", true);
  if (!liveView()) return void later(POLL_MS, startOver(), () => location.reload());
  say("Live", false);
  if (version === stampOf(liveView()).version) failures = 0;
  else void refresh();
}

/** @returns {void} */
function lose() {
  say("Voter is not answering. Trying again…", true);
  later(Math.min(500 * 2 ** failures++, LONGEST_PAUSE_MS), startOver(), listen);
}

/**
 * @param {string} text
 * @param {boolean} isAway
 * @returns {void}
 */
function say(text, isAway) {
  const link = document.getElementById("link");
  if (!link || link.textContent === text) return;
  link.textContent = text;
  link.classList.toggle("away", isAway);
}

if (document.querySelector("#live, [data-retry]")) {
  document.addEventListener("visibilitychange", listen);
  addEventListener("pagehide", startOver);
  addEventListener("pageshow", ({ persisted }) => persisted && listen());
  listen();
}
