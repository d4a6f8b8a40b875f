// Brings the page in line with fresh HTML, and touches nothing that is the same. So focus,
// selections, opened details and typed text stay as they are.

/** The reader or the script sets these. */
const OWN_ATTRIBUTES = ["open", "style", "aria-busy", "aria-invalid", "data-unsent"];

/**
 * @param {Element} shown
 * @param {Element} fresh Its nodes may be moved into the page.
 */
export function morph(shown, fresh) {
  if (isClientOwned(shown, fresh)) return;
  copyAttributes(shown, fresh);
  if (shown.id === "cards") morphInPlace(shown, fresh);
  else morphChildren(shown, fresh);
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function isClientOwned(shown, fresh) {
  const same = (/** @type {string} */ name) =>
    shown.hasAttribute(name) && shown.getAttribute(name) === fresh.getAttribute(name);
  return same("data-own") || same("datetime") || same("data-ends");
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function copyAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (OWN_ATTRIBUTES.includes(name)) continue;
    const value = fresh.getAttribute(name);
    if (value === null) shown.removeAttribute(name);
    else if (value !== shown.getAttribute(name)) shown.setAttribute(name, value);
  }
}

/**
 * Leaves the order as it is, with newcomers last. `panel.cards.js` sorts when nobody is aiming.
 * @param {Element} shown
 * @param {Element} fresh
 */
function morphInPlace(shown, fresh) {
  const wanted = new Map([...fresh.children].map((child) => [child.id, child]));
  for (const child of [...shown.children]) {
    const twin = wanted.get(child.id);
    wanted.delete(child.id);
    if (twin) morph(child, twin);
    else child.remove();
  }
  shown.append(...wanted.values());
}

/**
 * Nodes are paired by id, or else in order by kind. One that stays is never moved, as that would
 * take its focus: the others go in and out around it.
 * @param {Element} shown
 * @param {Element} fresh
 */
function morphChildren(shown, fresh) {
  const key = (/** @type {Node} */ node) =>
    node instanceof Element ? `${node.nodeName} ${node.id || node.classList[0] || ""}` : node.nodeName;
  const pending = [...shown.childNodes];
  const stillWanted = new Set([...fresh.children].filter(({ id }) => id).map(key));

  for (const wanted of [...fresh.childNodes]) {
    // The search ends at a node that is wanted later, as all that it passes is discarded.
    const index = pending.findIndex((node) => key(node) === key(wanted) || stillWanted.has(key(node)));
    stillWanted.delete(key(wanted));
    if (index < 0 || key(pending[index]) !== key(wanted)) {
      shown.insertBefore(wanted, pending[0] ?? null);
      continue;
    }
    pending.splice(0, index).forEach((node) => node.remove());
    const node = pending.shift();
    if (node instanceof Element && wanted instanceof Element) morph(node, wanted);
    else if (node && node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
  }
  pending.forEach((node) => node.remove());
}
