// One receipt as a turn: who spoke to whom, the calls and their results, and the rulings.
import { html } from "../dom.js";
import { COMMANDS, counted, RULINGS, sentence } from "../words.js";
import { argumentLines } from "./findings.js";
import { badge, block, link, prose, time } from "./layout.js";

const EXCERPT_CHARACTERS = 160, PARTS_SHOWN = 6;
const SPEAKERS = { human: "the human", customer: "the customer", instructions: "instructions", automatic: "the harness" };

const tokenName = ({ credential }) => !/^(local|kafka|system|env|http):/.test(credential) && credential;

/** `known` holds receipts by id, among which a brief's sender may be. */
export function speaker(receipt, known) {
  if (!receipt.prompt_from) return receipt.type in COMMANDS && receipt.role !== "agent" && receipt.type !== "gate" ? tokenName(receipt) || receipt.agent : receipt.agent;
  const sender = receipt.link === "delegation" && known.get(receipt.parent_receipt_id)?.agent;
  return `${SPEAKERS[receipt.prompt_from] ?? (sender || "its delegator")} → ${receipt.agent}`;
}

export const byReceiptId = (receipts) => new Map(receipts.map((each) => [each.receipt_id, each]));

export function excerpt({ excerpt: words, type, token_change: change }) {
  const isCut = [...words].length >= EXCERPT_CHARACTERS;
  if (change) return html("p", COMMANDS[type], " ", html("code", change.name ?? change.token.name), change.token && ` · ${change.token.role}`);
  if (["erase", "hold", "release"].includes(type)) return html("p", COMMANDS[type], " ", words);
  if (!words) return COMMANDS[type] && html("p.dim", COMMANDS[type]);
  return html("p", words, isCut && ["… ", html("span.dim.small", `[cut: a receipt keeps ${EXCERPT_CHARACTERS} characters]`)]);
}

function folded(parts, noun) {
  const rest = parts.slice(PARTS_SHOWN);
  return [parts.slice(0, PARTS_SHOWN), rest.length > 0 && html("details", html("summary", counted(rest.length, `more ${noun}`)), rest)];
}

function callRow(call) {
  const results = (call.facts ?? []).filter((each) => ["check", "act", "call"].includes(each.kind) && !call.result);
  return html("div.call",
    html("p", html("code", call.summary), call.failed && [" ", badge(["Failed", "bad"])]),
    call.arguments && block(argumentLines(call.arguments)),
    call.result && block(`→ ${call.result}`),
    results.map((each) => html("p.dim.small", `→ ${each.name} ${each.outcome ?? "passed"}`, each.quote && `: ${each.quote}`)));
}

function rulingRow(ruling, alreadySaid) {
  const words = ruling.quote || ruling.claim;
  return html("div.ruling", badge(ruling.approval_id && ruling.op === "DENY" ? ["Asked", "accent"] : RULINGS[ruling.op] ?? [ruling.op, "plain"]),
    html("p", words !== alreadySaid && words, ruling.reason && html("span.dim", prose(ruling.reason.split("\n")[0]))));
}

export const turnHead = (receipt, known, at) =>
  html("p.turn-head", link({ receipt: receipt.receipt_id, at }, speaker(receipt, known)), html("span.dim.small", `#${receipt.sequence} · `, time(receipt.time), receipt.credential && ` · via ${receipt.credential}`));

export function turnRow(receipt, known, { at, isChosen, withBoard } = {}) {
  const supported = (receipt.reports ?? []).filter((each) => each.status === "supported");
  return html(isChosen ? "li.turn.chosen" : "li.turn", { "data-key": receipt.receipt_id, "aria-current": isChosen && "true" },
    turnHead(receipt, known, at),
    withBoard && html("p.dim.small", "On ", link({ board: receipt.board }, receipt.board)),
    excerpt(receipt),
    folded((receipt.calls ?? []).map(callRow), "call"),
    folded(receipt.rulings.map((each) => rulingRow(each, receipt.excerpt)), "ruling"),
    supported.map((each) => html("div.ruling", badge(["Backed", "good"]), html("p", each.quote))),
    receipt.problem && html("p.error", sentence(receipt.problem)));
}
