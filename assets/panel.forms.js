// Posts forms without leaving the page. Only the server says what came of one: when its reply is lost,
// the page asks whether the post is stored, and claims nothing until it is told. Fires `voter:sent` on a stored form,
// and `voter:closed` on one that is done with.

import { baseOf, boxesIn, discardDrafts, drafts, keyOf, pendingComments, setBase, setDraft } from "./panel.drafts.js";
import { request } from "./panel.http.js";
import { showOutcome, showRefusal } from "./panel.outcome.js";
import { all, parse, proposalOf, storage } from "./panel.page.js";
import { refresh, render, viewHeaders } from "./panel.show.js";
import { wasAimedElsewhere, withScrollAnchor } from "./panel.steady.js";

/** @import { Refusal } from "./panel.outcome.js"; */
/** @typedef {{ form: HTMLFormElement, url: string, fields: URLSearchParams, drafts: Map<string, string>, failed: string, isDenied?: boolean }} Post */

/** In storage until it is answered, in case the page is left before then. */
const UNANSWERED = "unanswered ";

/** @type {WeakMap<HTMLFormElement, { post: Post, submitter: HTMLElement | null }>} What each form sends once its post is answered. */
const queued = new WeakMap();
/** @type {Map<HTMLFormElement, Post>} */
const unconfirmed = new Map();

document.addEventListener("click", (click) => {
  const button = click.target instanceof Element ? click.target.closest("#live form button") : null;
  if (!(button instanceof HTMLButtonElement && button.form)) return;
  // The second click of a pair would answer a warning that nobody has read.
  if (button.matches("[aria-disabled]") || (click.detail > 1 && button.name !== "vote")) return click.preventDefault();
  if (button.closest(".card") && wasAimedElsewhere(click, button)) {
    click.preventDefault();
    showOutcome(button.form, "The list has just moved, so that click did nothing. Check the proposal, and click again.", "failed");
  }
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement && form.matches("#live form[data-failed]")) || event.defaultPrevented) return;
  event.preventDefault();
  const post = compose(form, submitter);
  if (form.hasAttribute("aria-busy")) queued.set(form, { post, submitter });
  else void postSerially(post);
});

// A save that still waits would send half of what is being typed.
document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("form") : null;
  if (form && !form.matches(".vote")) queued.delete(form);
});

document.addEventListener("keydown", (event) => {
  const { target: box, key, ctrlKey, metaKey, isComposing } = event;
  if (key !== "Enter" || !(ctrlKey || metaKey) || isComposing || !(box instanceof HTMLTextAreaElement)) return;
  // A pending comment has no form of its own. It never votes, as that must be chosen.
  const form = box.form ?? /** @type {HTMLFormElement | undefined} */ (all("#dock .vote")[0]);
  event.preventDefault();
  form?.requestSubmit(all("[data-default]", form)[0]);
});

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 * @returns {Post}
 */
function compose(form, submitter) {
  const fields = new URLSearchParams([...new FormData(form, submitter)].map(([name, value]) => [name, String(value)]));
  const sent = new Map();
  for (const box of boxesIn(form)) {
    const base = baseOf(box);
    if (base !== undefined && fields.has(`was_${box.name}`)) fields.set(`was_${box.name}`, base);
    if (submitter?.matches("[data-wordless]")) fields.delete(box.name);
    else sent.set(keyOf(box), box.value);
  }
  const pending = form.matches(".vote") && !submitter?.matches("[data-wordless]") ? pendingComments(proposalOf(form)) : [];
  for (const [index, { key, text, path, side, line }] of pending.entries()) {
    for (const [name, value] of Object.entries({ comment: text, path: decodeURIComponent(path), side, line })) fields.set(`${name}.${index}`, value);
    sent.set(key, text);
  }
  const { href: url } = new URL(submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", location.href);
  return { form, url, fields, drafts: sent, failed: submitter?.dataset.failed ?? form.dataset.failed ?? "" };
}

// One that was not stored may yet be: a frozen server still has it.
document.addEventListener("voter:shown", () => unconfirmed.forEach(confirm));
document.addEventListener("voter:live", () => unconfirmed.forEach((post) => post.isDenied || confirm(post)));

/** @param {Post} post */
async function postSerially(post) {
  const { form } = post;
  form.setAttribute("aria-busy", "true");
  const isStored = await send(post).finally(() => form.removeAttribute("aria-busy"));
  const next = queued.get(form);
  queued.delete(form);
  if (!next || next.post.url + next.post.fields === post.url + post.fields) return;
  // A refusal must be read first, as saving again overrides it.
  if (!form.matches(".vote") && !(isStored && form.isConnected)) return;
  // A corrected vote takes its reason along. Anything else is for the words that are still unsent.
  await postSerially([post, next.post].every(({ fields }) => fields.has("vote")) ? next.post : compose(form, next.submitter));
}

/**
 * @param {string} url
 * @param {URLSearchParams} body
 */
function postTo(url, body) {
  return request(url, { method: "POST", headers: { accept: "application/json", ...viewHeaders() }, body });
}

/**
 * Returns whether it is known to be stored.
 * @param {Post} post
 */
async function send(post) {
  const { form, url, fields, failed } = post;
  unconfirmed.delete(form);
  showOutcome(form, "Sending…", "pending");
  if ([...post.drafts.values()].some(Boolean)) storage.write(UNANSWERED + url, JSON.stringify([String(fields), [...post.drafts]]));
  const reply = await postTo(url, fields);
  if (reply === "signed-out") {
    showOutcome(form, `${failed} Sign in again, then send it once more.`, "failed");
    void refresh();
  } else if (reply === "unreachable" || (reply.status >= 500 && (!reply.isJson || jsonIn(reply).may_be_stored))) {
    unconfirmed.set(form, post);
    const cause = reply === "unreachable" ? "Voter did not answer." : jsonIn(reply).error;
    showOutcome(form, `Not confirmed yet. ${cause} This page will tell you whether it was stored.`, "unconfirmed");
    void confirm(post);
  } else if (reply.status === 200) {
    const html = parse(reply.text);
    await accept(post, all("[data-outcome]", html)[0].dataset.outcome ?? "", html);
    return true;
  } else {
    const refusal = jsonIn(reply);
    storage.write(UNANSWERED + url, null);
    // They are being told of the other value, so saving again replaces it.
    for (const box of boxesIn(form)) if (refusal.stale?.[box.name] !== undefined) setBase(keyOf(box), refusal.stale[box.name]);
    if (reply.status === 409) await refresh();
    showRefusal(form, failed, refusal);
  }
  return false;
}

/**
 * A request that is turned away before it reaches its route gets plain text.
 * @param {import("./panel.http.js").Reply} reply
 * @returns {Refusal & { outcome?: string }}
 */
function jsonIn({ text, isJson }) {
  return isJson ? JSON.parse(text) : { error: text };
}

/** @param {Post} post */
async function confirm(post) {
  const reply = await postTo(`${post.url}?check`, post.fields);
  if (unconfirmed.get(post.form) !== post || typeof reply === "string" || reply.status >= 500) return;
  const { outcome, error = "Voter has not stored it. Try again." } = jsonIn(reply);
  post.isDenied = !outcome;
  if (!outcome) return showOutcome(post.form, `${post.failed} ${error}`, "failed");
  unconfirmed.delete(post.form);
  await accept(post, outcome);
}

/**
 * @param {Post} post
 * @param {string} outcome
 * @param {DocumentFragment} [html]
 */
async function accept({ form, url, fields, drafts: sent }, outcome, html) {
  storage.write(UNANSWERED + url, null);
  // What has been typed since is still unsent: as an edit of what was sent, or as what follows it.
  const isEditedSince = (/** @type {string} */ key) => drafts().has(key) && drafts().get(key) !== sent.get(key);
  const edited = [...sent.keys()].filter(isEditedSince);
  for (const key of edited) {
    const [before, text] = [sent.get(key) ?? "", drafts().get(key) ?? ""];
    if (boxesIn(form).some((box) => keyOf(box) === key && fields.has(`was_${box.name}`))) setBase(key, before);
    else if (fields.has("comment") && text.startsWith(before)) setDraft(key, text.slice(before.length).trimStart() || null);
  }
  withScrollAnchor(() => {
    discardDrafts([...sent.keys()].filter((key) => !edited.includes(key)));
    for (const confirmation of all(".confirm", form)) confirmation.hidden = true;
    if (edited.length === 0) form.dispatchEvent(new Event("voter:closed", { bubbles: true }));
  });
  if (!(html && render(html))) await refresh();
  showOutcome(form, outcome, fields.has("vote") ? "voted" : "done");
  form.dispatchEvent(new Event("voter:sent", { bubbles: true }));
}

/** Words that an earlier page sent, and that were stored, are no drafts any more. */
export async function confirmEarlierPosts() {
  for (const [key, post] of [...storage.entries].filter(([key]) => key.startsWith(UNANSWERED))) {
    const [fields, sent] = /** @type {[string, [string, string][]]} */ (JSON.parse(post));
    const reply = await postTo(`${key.slice(UNANSWERED.length)}?check`, new URLSearchParams(fields));
    if (typeof reply === "string" || reply.status >= 500) continue;
    storage.write(key, null);
    if (jsonIn(reply).outcome) discardDrafts(sent.filter(([draft, text]) => drafts().get(draft) === text).map(([draft]) => draft));
  }
}

document.addEventListener("voter:closed", ({ target }) => {
  const fold = /** @type {Element} */ (target).closest("details.edit");
  if (!(fold instanceof HTMLDetailsElement)) return;
  if (fold.matches(":focus-within")) all("summary", fold)[0].focus({ preventScroll: true });
  fold.open = false;
});
