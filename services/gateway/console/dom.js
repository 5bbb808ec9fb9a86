// Builds and updates elements. A string only ever becomes a text node or an attribute's value.

// Controls, and the marks that reorder or hide text.
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
const HANDLERS = ["onclick", "onchange", "onsubmit"];

export const byId = (id) => document.getElementById(id);

function builder(namespace) {
  return (selector, ...rest) => {
    const [tag, ...classes] = selector.split(".");
    const node = document.createElementNS(namespace, tag);
    if (classes.length) node.setAttribute("class", classes.join(" ").trim());
    for (const [name, value] of Object.entries(rest[0]?.constructor === Object ? rest.shift() : {})) {
      if (HANDLERS.includes(name)) node[name] = value;
      else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
    }
    for (const child of rest.flat(Infinity).filter((each) => each || each === 0)) {
      node.append(child instanceof Node ? child : String(child).replace(UNPRINTABLE, "\ufffd"));
    }
    return node;
  };
}

/** `html("p.dim", {attributes}, ...children)`. The attributes may be left out, and so are children that are falsy. */
export const html = builder("http://www.w3.org/1999/xhtml");
export const svg = builder("http://www.w3.org/2000/svg");

/** Whether patching `shown` into `fresh` would move or replace a row. Rows carry `data-key`. */
export function movesRows(shown, fresh) {
  const [before, after] = [shown, fresh].map((root) => [...root.querySelectorAll("[data-key]")].map((each) => each.dataset.key));
  return before.some((key, index) => key !== after[index]);
}

/** Makes `shown` like `fresh` in place, so that focus, scrolling, open details and typed text all stay. */
export function patch(shown, fresh) {
  if (shown.nodeName !== fresh.nodeName || shown.dataset?.own !== fresh.dataset?.own) return shown.replaceWith(fresh);
  if (shown.nodeType === Node.TEXT_NODE) {
    if (shown.data !== fresh.data) shown.data = fresh.data;
    return;
  }
  if (shown.dataset.own) return; // It updates itself.
  const hasNewValue = shown.getAttribute("value") !== fresh.getAttribute("value");
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) shown.setAttribute(name, fresh.getAttribute(name));
    else shown.removeAttribute(name);
  }
  for (const name of HANDLERS) shown[name] = fresh[name];
  const [old, wanted] = [[...shown.childNodes], [...fresh.childNodes]];
  wanted.forEach((child, index) => (old[index] ? patch(old[index], child) : shown.append(child)));
  old.slice(wanted.length).forEach((child) => child.remove());
  if (hasNewValue && shown.matches("input, select")) shown.value = shown.getAttribute("value") ?? "";
}
