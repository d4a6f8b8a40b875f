// Posts forms without leaving the page, and says beside each what came of it.

const UNANSWERED = "Voter did not answer. Check the board, and try again.";

document.addEventListener("click", (click) => {
  const button = click.target instanceof Element ? click.target.closest(".card form button") : null;
  if (button instanceof HTMLButtonElement && button.form && wasAimedElsewhere(click, button)) {
    click.preventDefault();
    report(button.form, "The list has just moved, so that click did nothing. Check the proposal, and click again.", true);
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.matches("#live form"))) return;
  event.preventDefault();
  if (form.closest(".ended, [aria-busy]")) return;
  form.setAttribute("aria-busy", "true");
  void post(form, new FormData(form, event.submitter)).finally(() => form.removeAttribute("aria-busy"));
});

/**
 * @param {HTMLFormElement} form
 * @param {FormData} fields
 * @returns {Promise<void>}
 */
async function post(form, fields) {
  const body = new URLSearchParams([...fields].map(([name, value]) => [name, String(value)]));
  const response = await ask(form.action, { method: "POST", headers: { accept: "application/json" }, body }).catch(() => null);
  if (!response?.ok) return explain(form, response);

  markAsSent(form, fields);
  report(form, form.dataset.done ?? "", false);
  if (!show(await response.text().catch(() => ""))) await refresh();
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
  report(form, `${form.dataset.failed} ${beside ? "" : cause}`, true);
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
 * @param {FormData} sent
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
 * @param {boolean} isFailure
 * @returns {void}
 */
function report(form, message, isFailure) {
  steadily(() => {
    for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
    for (const outcome of form.querySelectorAll(".outcome")) outcome.textContent = "";
    const outcome = form.querySelector(":scope > .outcome");
    outcome?.classList.toggle("failed", isFailure);
    outcome?.append(message);
  });
}
