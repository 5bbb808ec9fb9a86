// Findings as cards: what happened, the rules that it concerns, and what each button will do.
import { isContested, itemActions, keepRule } from "../actions.js";
import { currentPlace } from "../address.js";
import { isOperator } from "../api.js";
import { actionButton } from "../dialog.js";
import { html } from "../dom.js";
import { clock, counted, KINDS, OUTCOMES } from "../words.js";
import { badge, block, link, meta, prose, time } from "./layout.js";
import { ruleRow } from "./rules.js";

const CLAIMS = { contradicted: "that a tool's result contradicts", stale: "that a later change made stale", unsupported: "with no tool call behind it" };

function title({ kind, agent, said, rules, closing }, size) {
  const one = size === 1, rule = rules.length > 1 ? counted(rules.length, "rule") : "a rule";
  const some = (single, [noun, plural]) => (one ? `${agent} ${single}` : `${size ? counted(size, noun) : `These ${noun}s`} ${plural}`);
  const wrong = CLAIMS[said?.report?.status] ?? CLAIMS.unsupported, broke = rules.length ? `broke ${rule}` : "undid or repeated another agent's work";
  return {
    ask: some(closing ? "asked to make a call" : "is waiting to make a call", ["call", "are waiting for an answer"]),
    conflict: some(`went against ${rule}`, ["act", `went against ${rule}`]),
    claim: some(`made a claim ${wrong}`, ["claim", `were made ${wrong.replace(/it$/, "them")}`]),
    breach: some(`made a call that ${broke}`, ["call", broke]),
    denial: some("was stopped at the gate", ["call", "were stopped at the gate"]),
    warning: some("was warned", ["warning", "were given"]),
  }[kind];
}

function closingLine({ outcome, by, at, reason, receipt_id }) {
  const words = `${OUTCOMES[outcome]}${by && ` by ${by}`}, ${clock(at)}`;
  return html("p.closing", receipt_id ? link({ receipt: receipt_id }, words) : words, reason && html("span.dim", ` · ${reason}`));
}

function itemRow(item, actions, at) {
  const { approval } = item, isExplainedByRule = ["ask", "denial"].includes(item.kind) && item.rules.length > 0;
  return html("div.item", { "data-key": `item ${item.id} ${Boolean(item.closing)}` },
    html("div",
      approval ? [html("p.quote", approval.tool), block(argumentLines(approval.arguments))] : html("p.quote", item.quote),
      isExplainedByRule
        ? html("details.small", html("summary", "Why it was stopped"), html("p.reason", item.reason))
        : html("p.reason", prose(item.reason)),
      meta(html("b", item.agent), link({ board: item.board, at }, item.board), time(item.time), item.count > 1 && counted(item.count, "time"),
        approval && !item.closing && ["Expires ", time(approval.expires_at)], currentPlace().receipt !== item.receipt_id && link({ receipt: item.receipt_id, at }, "Investigate")),
      item.closing && closingLine(item.closing)),
    html("div.actions", actions.map(actionButton)));
}

export const argumentLines = (values) =>
  Object.entries(values).map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`).join("\n") || "no arguments";

/** Items of one kind against the same rules, out of `size`, if that is known. A card of a past moment, `at`, has no buttons. */
export function findingCard(items, { size = items.length, rest, at } = {}) {
  const [first] = items, mayAct = at == null;
  const mayKeep = (rule) => mayAct && isOperator() && first.kind === "conflict" && !first.closing && isContested(rule);
  const onRules = first.rules.map((rule) => (mayKeep(rule) ? [keepRule(first.board, rule)] : []));
  const onItems = items.map((item) => (mayAct ? itemActions(item) : []));
  const effects = new Map([...onRules, ...onItems].flat().map((each) => [each.label, each.effect]));
  return html("article.card.flush.finding",
    html("header", badge(KINDS[first.kind]), html("h2", title(first, size))),
    first.rules.map((rule, index) => ruleRow(rule, { actions: onRules[index], at })),
    items.map((item, index) => itemRow(item, onItems[index], at)),
    rest && html("p.rest", rest),
    effects.size > 0 && html("dl.effects", [...effects].map(([label, effect]) => html("div", html("dt", label), html("dd", effect)))));
}
