// Countdowns and times. Countdowns run on the database's clock, as the browser's may be wrong.

import { liveView, stampOf } from "./panel.page.js";

/** By then a resolver has ruled, if one is running. */
const RESOLVER_GRACE_MS = 1500;
const SOON_SECONDS = 60;
const DAY_SECONDS = 86_400;
/** The page is in English, whatever the browser's language is. */
const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "short" });
const DATE = new Intl.DateTimeFormat("en", { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

let clockOffset = 0;

/** @param {number} serverNow */
export function setClock(serverNow) {
  clockOffset = Date.now() - serverNow;
}

export function tick() {
  const now = Date.now() - clockOffset;
  for (const countdown of document.querySelectorAll("[data-ends]")) {
    const ends = Number(countdown.getAttribute("data-ends"));
    const seconds = Math.ceil((ends - now) / 1000);
    const passes = countdown.hasAttribute("data-passes");
    const text = seconds <= 0 ? (passes ? "Passing…" : "Voting closed") : passes ? `Passes in ${timeLeft(seconds)}` : `${timeLeft(seconds)} left`;
    if (countdown.textContent !== text) countdown.textContent = text;
    countdown.classList.toggle("soon", seconds <= SOON_SECONDS);
  }
  for (const time of document.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    time.title ||= MOMENT.format(at);
    const text = relative(at, now);
    if (time.textContent !== text) time.textContent = text;
  }
}

/**
 * @param {Date} at
 * @param {number} now
 */
function relative(at, now) {
  const seconds = (at.getTime() - now) / 1000;
  const size = Math.abs(seconds);
  if (size < 60) return seconds > 2 ? "in under a minute" : "just now";
  if (size < 3570) return RELATIVE.format(Math.round(seconds / 60), "minute");
  if (size < DAY_SECONDS) return RELATIVE.format(Math.round(seconds / 3600), "hour");
  return size < 7 * DAY_SECONDS ? RELATIVE.format(Math.round(seconds / DAY_SECONDS), "day") : DATE.format(at);
}

/** With no resolver nothing changes, so no event says that a card has become overdue. */
export function hasMissedDeadline() {
  const deadlines = [...document.querySelectorAll("[data-ends]")].map((countdown) => Number(countdown.getAttribute("data-ends")));
  return deadlines.some((ends) => Date.now() - clockOffset > ends + RESOLVER_GRACE_MS && stampOf(liveView()).now < ends);
}

/** @param {number} seconds */
function timeLeft(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days}d ${hours}h`;
  return hours ? `${hours}h ${minutes}m` : `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}
