// Brings the page in line with fresh HTML, and touches nothing that is the same. So focus,
// selections, opened details and half-typed text stay as they are.

/* exported morph */

/**
 * Whether the reader has changed what the server put in this control.
 * @param {Element | null} control
 * @returns {boolean}
 */
function isEdited(control) {
  if (control instanceof HTMLSelectElement) {
    return [...control.options].some((option) => option.selected !== option.defaultSelected);
  }
  const isText = control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement;
  return isText && control.value !== control.defaultValue;
}

/**
 * @param {Element} shown
 * @param {Element} fresh Its nodes may be moved into the page.
 * @param {(element: Element) => boolean} keeps Asked before an element with an id is removed.
 * @returns {void}
 */
function morph(shown, fresh, keeps) {
  if (isTheScripts(shown, fresh)) return;
  const typed = isEdited(shown) && "value" in shown ? shown.value : null;
  copyAttributes(shown, fresh);
  morphChildren(shown, fresh, keeps);
  if (shown.matches("input, textarea, select") && "value" in shown && "value" in fresh) {
    const value = typed ?? fresh.value;
    if (shown.value !== value) shown.value = value;
  }
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 * @returns {boolean}
 */
function isTheScripts(shown, fresh) {
  const same = (/** @type {string} */ name) =>
    shown.hasAttribute(name) && shown.getAttribute(name) === fresh.getAttribute(name);
  // What a rule was when its edit began has to stay, or a stale form would not be found out.
  const isRemembered = same("data-seen-in") && isEdited(document.getElementById(shown.getAttribute("data-seen-in") ?? ""));
  return isRemembered || same("data-own") || same("datetime") || same("data-ends");
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 * @returns {void}
 */
function copyAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (["open", "style", "aria-busy", "aria-invalid"].includes(name)) continue;
    const value = fresh.getAttribute(name);
    if (value === null) shown.removeAttribute(name);
    else if (value !== shown.getAttribute(name)) shown.setAttribute(name, value);
  }
}

/**
 * Nodes are paired by id, or else in order by kind. One that stays is never moved, as that would
 * take its focus: the others go in and out around it.
 * @param {Element} shown
 * @param {Element} fresh
 * @param {(element: Element) => boolean} keeps
 * @returns {void}
 */
function morphChildren(shown, fresh, keeps) {
  const key = (/** @type {Node} */ node) =>
    node instanceof Element ? `${node.nodeName} ${node.id || node.classList[0] || ""}` : node.nodeName;
  const pending = [...shown.childNodes];
  const discard = (/** @type {ChildNode} */ node) => {
    if (!(node instanceof Element && node.id && keeps(node))) node.remove();
  };
  const stillWanted = new Set([...fresh.children].filter(({ id }) => id).map(key));

  for (const wanted of [...fresh.childNodes]) {
    // The search ends at a node that is wanted later, as all that it passes is discarded.
    const index = pending.findIndex((node) => key(node) === key(wanted) || stillWanted.has(key(node)));
    stillWanted.delete(key(wanted));
    if (index < 0 || key(pending[index]) !== key(wanted)) {
      // After any that are kept, so that a new card never takes an ended one's place.
      const next = pending.find((node) => !(node instanceof Element && node.matches(".card")));
      shown.insertBefore(wanted, wanted instanceof Element && wanted.matches(".card, .empty") ? (next ?? null) : (pending[0] ?? null));
      continue;
    }
    pending.splice(0, index).forEach(discard);
    const node = pending.shift();
    if (node instanceof Element && wanted instanceof Element) morph(node, wanted, keeps);
    else if (node && node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
  }
  pending.forEach(discard);
}
