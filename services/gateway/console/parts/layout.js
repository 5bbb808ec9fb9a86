// Small pieces that every view uses.
import { address, go } from "../address.js";
import { html } from "../dom.js";
import { clock, number, sentence } from "../words.js";

const FOLDED_CHARACTERS = 400;

export const link = (place, ...children) => html("a", { href: address(place) }, children);
export const badge = ([label, tone]) => html(`span.badge.${tone}`, label);
export const time = (instant) => html("time", { datetime: instant }, clock(instant));
export const meta = (...parts) => html("p.meta", parts.filter(Boolean).map((each) => html("span", each)));
export const section = (title, ...children) => html("section", html("h2", title), children);
export const empty = (title, ...more) => html("div.card.empty", html("p.strong", title), more.length > 0 && html("p.dim", more));

export const heading = (title, lead, ...tools) =>
  html("div.heading", html("div", html("h1", { tabindex: -1 }, title), lead && html("p.dim", lead)), html("div.actions", tools));

/** The gateway's own sentences put commands and names in backticks. */
export const prose = (text) => sentence(text).split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code", part) : part));

/** Long text opens on demand, so that one item cannot fill the screen. */
export function block(text) {
  if (text.length <= FOLDED_CHARACTERS) return html("pre", text);
  return html("details", html("summary", html("code", `${text.slice(0, 100)}…`), ` all ${number(text.length)} characters`), html("pre", text));
}

/** Each tab is [label, place, isCurrent, count]. */
export const tabs = (name, ...entries) =>
  html("nav.tabs", { "aria-label": name }, entries.map(([label, place, isCurrent, count]) =>
    html("a", { href: address(place), "aria-current": isCurrent && "page" }, label, count != null && html("span.count", number(count)))));

/** A form whose fields are parts of the address. Each is [name, label], and for a list, its options. */
export function filters(place, ...fields) {
  const onsubmit = (event) => {
    event.preventDefault();
    go({ ...place, page: null, ...Object.fromEntries(new FormData(event.target)) });
  };
  const control = ([name, label, options]) => {
    const shared = { name, "aria-label": label, value: place[name] ?? "" };
    if (!options) return html("input", { ...shared, type: "search", placeholder: label, autocomplete: "off" });
    return html("select", shared, [["", label], ...options].map(([value, text]) => html("option", { value, selected: value === shared.value }, text)));
  };
  return html("form.filters", { onsubmit }, fields.map(control), html("button", "Filter"));
}

export function pager(place, { more, total }, noun) {
  const page = Number(place.page ?? 0);
  return (page > 0 || more) && html("nav.pager", { "aria-label": "Pages" },
    page > 0 && link({ ...place, page: page - 1 || null }, "← Previous"),
    html("span.dim", `Page ${page + 1}`, total != null && ` · ${number(total)} ${noun} in all`),
    more && link({ ...place, page: page + 1 }, "Next →"));
}

/** On a phone each row becomes a card, with the column's name beside each value. Numbers align right. */
export function table(columns, rows, keyOf) {
  const cell = (row, [label, valueOf]) => {
    const value = valueOf(row), isNumber = typeof value === "number";
    return html(isNumber ? (value ? "td.number" : "td.number.dim") : "td", { "data-label": label }, isNumber ? number(value) : value);
  };
  return html("div.card.flush", html("table",
    html("thead", html("tr", columns.map(([label, valueOf]) => html(typeof valueOf(rows[0]) === "number" ? "th.number" : "th", { scope: "col" }, label)))),
    html("tbody", rows.map((row) => html("tr", { "data-key": keyOf(row) }, columns.map((column) => cell(row, column)))))));
}

/** The gateway indexes receipts when somebody searches, so this asks again until it has them all. */
export function indexing({ unindexed }) {
  if (unindexed) setTimeout(() => dispatchEvent(new Event("outdated")));
  return html("p.dim", { role: "status" }, unindexed > 0 && `The latest ${number(unindexed)} receipts are still being indexed.`);
}
