// Posts forms without leaving the page, and says beside each what came of it.

const UNANSWERED = "Voter did not answer. Check the board, and try again.";

/** @type {WeakMap<HTMLFormElement, URLSearchParams>} What each form sends once its post is answered. */
const corrections = new WeakMap();

document.addEventListener("click", (click) => {
  const button = click.target instanceof Element ? click.target.closest(".card form button") : null;
  if (button instanceof HTMLButtonElement && button.form && wasAimedElsewhere(click, button)) {
    click.preventDefault();
    report(button.form, "The list has just moved, so that click did nothing. Check the proposal, and click again.", "failed");
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.matches("#live form"))) return;
  event.preventDefault();
  if (form.closest(".ended")) return;
  const fields = new URLSearchParams([...new FormData(form, event.submitter)].map(([name, value]) => [name, String(value)]));
  if (!form.hasAttribute("aria-busy")) void postInTurn(form, fields);
  else if (form.matches(".vote")) corrections.set(form, fields);
});

document.addEventListener("input", ({ target }) => {
  const form = target instanceof HTMLTextAreaElement ? target.form : null;
  if (form?.querySelector(".mine") && !form.closest(".ended")) {
    report(form, holdsUnsentText(form) ? "Not sent yet. Press your vote again to send it." : "", "unsent");
  }
});

/**
 * @param {HTMLFormElement} form
 * @param {URLSearchParams} fields
 * @returns {Promise<void>}
 */
async function postInTurn(form, fields) {
  form.setAttribute("aria-busy", "true");
  await post(form, fields).finally(() => form.removeAttribute("aria-busy"));
  const correction = corrections.get(form);
  corrections.delete(form);
  if (correction && String(correction) !== String(fields)) await postInTurn(form, correction);
}

/**
 * @param {HTMLFormElement} form
 * @param {URLSearchParams} fields
 * @returns {Promise<void>}
 */
async function post(form, fields) {
  const vote = fields.get("vote");
  const ballot = `[value="${vote}"][aria-pressed="true"]`;
  const [wasEdited, wasCast] = [holdsUnsentText(form), form.querySelector(ballot) !== null];
  const request = { method: "POST", headers: { accept: "application/json" }, body: fields };
  const response = await ask(form.action, request).catch(() => null);
  if (!response?.ok) {
    await explain(form, response);
    // It may have been stored though no answer came.
    if (vote && !wasCast) form.querySelector(":scope > .outcome")?.setAttribute("data-until", ballot);
    return dropDisprovedFailures();
  }

  if (vote !== "retract") markAsSent(form, fields);
  const { done = "" } = form.dataset;
  report(form, done && !wasEdited ? "Nothing changed." : done);
  if (!show(await response.text().catch(() => ""))) await refresh();
  if (form.closest(".ended") && vote && vote !== "retract") report(form, `Your vote to ${vote} counted.`);
}

/** @returns {void} */
function dropDisprovedFailures() {
  for (const outcome of document.querySelectorAll("[data-until]")) {
    const form = outcome.closest("form");
    if (form?.querySelector(outcome.getAttribute("data-until") ?? "")) report(form, "");
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {Response | null} response
 * @returns {Promise<void>}
 */
async function explain(form, response) {
  /** @type {{ error?: string, field?: string } | undefined} */
  const problem = await response?.json().catch(() => undefined);
  const cause = problem?.error ?? (response ? `The server answered ${response.status}. Try again.` : UNANSWERED);
  const control = form.querySelector(`#rule-${problem?.field}`);
  const beside = form.querySelector(`#error-${problem?.field}`);
  report(form, `${form.dataset.failed} ${beside ? "" : cause.replace(/^./, (first) => first.toUpperCase())}`, "failed");
  if (response?.status === 409) await refresh();
  if (!(control instanceof HTMLElement && beside)) return;

  beside.textContent = cause.replace(problem?.field ?? "", "This");
  control.setAttribute("aria-invalid", "true");
  control.focus();
  // They have now been told of the other value, so saving again replaces it.
  const present = (control.querySelector("[selected]") ?? control).getAttribute("value") ?? "";
  if (response?.status === 409) form.querySelector(`[data-seen-in=${control.id}]`)?.setAttribute("value", present);
}

/**
 * Lets updates overwrite what was sent, but not what has been typed since.
 * @param {HTMLFormElement} form
 * @param {URLSearchParams} sent
 * @returns {void}
 */
function markAsSent(form, sent) {
  for (const control of form.elements) {
    if (control instanceof HTMLSelectElement) {
      for (const option of control.options) option.defaultSelected = option.selected;
    } else if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) {
      if (control.value === sent.get(control.name)) control.defaultValue = control.value;
    }
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {string} message
 * @param {"done" | "failed" | "unsent"} kind
 * @returns {void}
 */
function report(form, message, kind = "done") {
  steadily(() => {
    for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
    for (const outcome of form.querySelectorAll(".outcome")) outcome.textContent = "";
    const outcome = form.querySelector(":scope > .outcome");
    outcome?.setAttribute("class", `outcome ${kind}`);
    outcome?.removeAttribute("data-until");
    outcome?.append(message);
  });
}
