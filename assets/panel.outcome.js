// Says beside a form what came of it, and what is still unsent.

import { drafts, pendingComments } from "./panel.drafts.js";
import { all, create, onClick, proposalOf, urlFor } from "./panel.page.js";
import { withScrollAnchor } from "./panel.steady.js";

/**
 * @typedef {object} Refusal
 * @property {string} error
 * @property {Record<string, string>} [field_errors]
 * @property {Record<string, string>} [stale]
 * @property {boolean} [needs_confirmation]
 * @property {boolean} [may_be_stored]
 */

/** @type {Map<HTMLFormElement, string>} Bad news is not lost with its form. */
const failures = new Map();
/** @type {HTMLFormElement | undefined} Whose news the page's own alert has. */
let alerted;

/**
 * @param {HTMLFormElement} form
 * @param {string} message
 * @param {"pending" | "done" | "voted" | "unconfirmed" | "failed"} kind
 */
export function showOutcome(form, message, kind) {
  if (kind === "failed" || kind === "unconfirmed") failures.set(form, message);
  else failures.delete(form);
  if (form === alerted) all("#alert")[0].hidden = true;
  withScrollAnchor(() => {
    for (const control of all("[aria-invalid]", form)) control.removeAttribute("aria-invalid");
    for (const outcome of all(".outcome", form)) outcome.textContent = "";
    const outcome = outcomeOf(form);
    Object.assign(outcome, { className: `outcome ${kind}`, textContent: message }).dataset.about = form.dataset.state;
  });
  if (!form.checkVisibility() && kind === "done") all("#announcer")[0].textContent = message;
  updateOutcomes();
}

/** @param {HTMLFormElement} form */
function outcomeOf(form) {
  return all(".outcome:not(.field .outcome)", form)[0];
}

/**
 * @param {HTMLFormElement} form
 * @param {string} lead
 * @param {Refusal} refusal
 */
export function showRefusal(form, lead, { error, field_errors: errors = {}, needs_confirmation: needsConfirmation }) {
  const faults = all(".field", form).filter(({ dataset }) => errors[dataset.name ?? ""]);
  showOutcome(form, faults.length ? lead : `${lead} ${error}`, "failed");
  for (const field of faults) {
    all(".outcome", field)[0].textContent = errors[field.dataset.name ?? ""];
    all("[aria-describedby]", field)[0].setAttribute("aria-invalid", "true");
  }
  for (const confirmation of all(".confirm", form)) confirmation.hidden = !needsConfirmation;
  const [next] = all("[aria-invalid], .confirm:not([hidden]) input", form);
  next?.focus({ preventScroll: true });
  if (next) next.scrollIntoView({ block: "center" });
  else if (!form.closest("#dock")) outcomeOf(form).scrollIntoView({ block: "nearest" });
}

/** A success is told only while it is still so, and a failure until it is read. */
function updateOutcomes() {
  for (const form of document.forms) {
    const outcome = outcomeOf(form);
    if (!outcome?.matches(".done, .voted")) continue;
    if (outcome.dataset.about !== String(form.dataset.state)) outcome.textContent = "";
  }
  for (const [form, message] of failures) {
    if (form.isConnected) continue;
    failures.delete(form);
    alerted = form;
    all("#alert")[0].hidden = false;
    all("#alert p")[0].textContent = message;
  }
}

/** Beside each vote: what goes with it, and what is unsent elsewhere. */
function showUnsent() {
  for (const note of all(".vote .unsent")) {
    const id = proposalOf(note) ?? "";
    const [own, pending] = [drafts(id), pendingComments(id).length];
    const rounds = note.closest("#dock") ? all("#rounds a:not([aria-current])").map(({ dataset }) => dataset.round ?? "") : [];
    const isElsewhere = [...own.keys()].some((key) => key.includes("-") && !key.includes(" "));
    const links = [
      ...(pending ? [[`${pending} pending comment${pending > 1 ? "s" : ""}`, `${id}#pending`]] : []),
      ...(isElsewhere ? [["Other words are not sent", `${id}#unsent`]] : []),
      ...rounds.filter((round) => drafts(round).size).map((round) => [`Unsent words on #${round}`, round]),
    ];
    const lead = own.get(id)?.trim() ? "Not sent yet. " : "";
    note.closest(".card, #dock")?.toggleAttribute("data-unsent", own.size > 0);
    if (note.dataset.says === lead + links) continue;
    note.dataset.says = lead + links;
    note.replaceChildren(lead, ...links.flatMap(([text, page]) => [create("a", { textContent: text, href: urlFor(`ui/proposal/${page}`) }), " "]));
  }
}

document.addEventListener("voter:drafts", showUnsent);
document.addEventListener("voter:shown", updateOutcomes);
document.addEventListener("input", ({ target }) => {
  // A success, or a warning, was about other values.
  const form = target instanceof Element && !target.closest(".confirm") ? target.closest("form") : null;
  form?.querySelector(".outcome:is(.done, .voted)")?.replaceChildren();
  const box = form?.querySelector(".confirm input");
  if (box instanceof HTMLInputElement) box.checked = false;
});
onClick("#alert button", () => (all("#alert")[0].hidden = true));
