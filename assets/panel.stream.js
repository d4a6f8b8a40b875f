// Hears of changes: over a stream, or by polling where a stream does not get through.

import { request } from "./panel.http.js";

/** The server speaks at once, so a stream that is silent this long is being buffered. */
const FIRST_EVENT_TIMEOUT_MS = 3000;
/** Two missed heartbeats. */
const SILENCE_MS = 11_000;
const RECONNECT_AFTER_MS = 45_000;
const POLL_MS = { visible: 3000, hidden: 30_000 };
/** Polls before a stream is tried again. The proxy holds a buffered one until the server ends it. */
const POLLS = { afterRefusal: 5, afterBuffering: 80 };
const MAX_BACKOFF_MS = 8000;

/** @typedef {{ state: "live" | "outage" | import("./panel.http.js").Failure, version?: number, cause?: string }} Status */

/**
 * @param {import("./panel.http.js").Reply | import("./panel.http.js").Failure} reply
 * @returns {Status | undefined}
 */
export function failureOf(reply) {
  if (typeof reply === "string") return { state: reply };
  if (reply.status === 200) return undefined;
  return [401, 403].includes(reply.status) ? { state: "signed-out" } : { state: "outage", cause: reply.text.trim() };
}

export class Stream {
  #attempt = new AbortController();
  #failures = 0;
  #isVisible = false;
  #isStreaming = false;
  /** Other boards of this host share the browser's six connections to it. */
  #neighbours = new BroadcastChannel("voter-streams");

  /**
   * @param {string} root
   * @param {(status: Status) => void} onStatus
   */
  constructor(root, onStatus) {
    this.root = root;
    this.onStatus = onStatus;
    this.#neighbours.onmessage = () => this.#isStreaming && !this.#isVisible && this.#poll(Infinity);
    this.#connect();
  }

  /** @param {boolean} isVisible */
  setVisible(isVisible) {
    const hasReturned = isVisible && !this.#isVisible;
    this.#isVisible = isVisible;
    if (hasReturned && !this.#isStreaming) this.#connect();
  }

  close() {
    this.#attempt.abort();
    this.#neighbours.close();
  }

  /** Ends the present attempt to hear from the server, and with it all that it has scheduled. */
  #newAttempt() {
    this.#attempt.abort();
    this.#isStreaming = false;
    const { signal } = (this.#attempt = new AbortController());
    const schedule = (/** @type {number} */ delay, /** @type {() => unknown} */ action) => setTimeout(() => signal.aborted || action(), delay);
    return { signal, schedule };
  }

  #connect() {
    const { signal, schedule } = this.#newAttempt();
    const source = new EventSource(`${this.root}ui/events`);
    signal.addEventListener("abort", () => source.close());
    this.#isStreaming = true;
    this.#neighbours.postMessage("streaming");
    let watchdogs = [schedule(FIRST_EVENT_TIMEOUT_MS, () => this.#poll(POLLS.afterBuffering))];
    source.onerror = () => this.#poll(POLLS.afterRefusal);
    source.onmessage = ({ data }) => {
      watchdogs.forEach(clearTimeout);
      watchdogs = [schedule(SILENCE_MS, () => this.onStatus({ state: "unreachable" })), schedule(RECONNECT_AFTER_MS, () => this.#connect())];
      source.onerror = () => this.#newAttempt().schedule(250, () => this.#connect());
      const { version, up } = JSON.parse(data);
      this.#failures = 0;
      this.onStatus({ state: up ? "live" : "outage", version });
    };
  }

  /** @param {number} rounds */
  async #poll(rounds) {
    const { signal, schedule } = this.#newAttempt();
    const reply = await request(`${this.root}ui/version`);
    if (signal.aborted) return;
    const pause = this.#isVisible ? POLL_MS.visible : POLL_MS.hidden;
    if (typeof reply === "string" || reply.status !== 200) {
      schedule(this.#isVisible ? Math.min(500 * 2 ** this.#failures++, MAX_BACKOFF_MS) : pause, () => this.#connect());
      return this.onStatus(failureOf(reply) ?? { state: "unreachable" });
    }
    schedule(pause, () => (rounds > 1 ? this.#poll(rounds - 1) : this.#connect()));
    this.onStatus({ state: "live", version: JSON.parse(reply.text).version });
  }
}
