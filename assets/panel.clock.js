// Countdowns and times. Countdowns run on the database's clock, as the browser's may be wrong.

/* exported setClock, tick */

/** By then a resolver has ruled, if one is running. */
const RULING_MS = 1500;
const SOON_SECONDS = 60;
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

let clockError = 0;

/**
 * @param {number} serverNow
 * @returns {void}
 */
function setClock(serverNow) {
  clockError = Date.now() - serverNow;
}

/** @returns {void} */
function tick() {
  const now = Date.now() - clockError;
  for (const countdown of document.querySelectorAll("[data-ends]")) {
    const ends = Number(countdown.getAttribute("data-ends"));
    const seconds = Math.ceil((ends - now) / 1000);
    const text = seconds > 0 ? `${timeLeft(seconds)} left` : "Voting closed";
    if (countdown.textContent !== text) countdown.textContent = text;
    countdown.classList.toggle("soon", seconds <= SOON_SECONDS);
    // With no resolver nothing changes, so no event says that the card is overdue.
    if (now > ends + RULING_MS && stampOf(liveView()).now < ends && isLinked()) void refresh();
  }
  for (const time of document.querySelectorAll("time:not([title])")) {
    time.setAttribute("title", time.textContent ?? "");
    time.textContent = MOMENT.format(new Date(time.getAttribute("datetime") ?? 0));
  }
}

/**
 * @param {number} seconds
 * @returns {string}
 */
function timeLeft(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days}d ${hours}h`;
  return hours ? `${hours}h ${minutes}m` : `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}
