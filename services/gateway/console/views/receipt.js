// Investigating one receipt: its findings, its conversation, what led to it, and whom it affected.
import { get, path } from "../api.js";
import { html } from "../dom.js";
import { findingCard } from "../parts/findings.js";
import { heading, link, meta, section, time } from "../parts/layout.js";
import { byReceiptId, excerpt, speaker, turnHead, turnRow } from "../parts/turns.js";
import { verifyBoard, verifyReceipt } from "../parts/verification.js";
import { counted, number, sentence } from "../words.js";

const HOPS_AT_EACH_END = 3, MAX_HOPS = 1000, NAMES_SHOWN = 8;

export async function receipt({ receipt: id, at }) {
  const [why, conversation, impact] = await Promise.all(["why", "conversation", "impact"].map((each) => get(path`receipts/${id}/${each}`)));
  const [chosen] = why.steps, { board } = chosen, known = byReceiptId([...why.steps, ...why.sources, ...conversation.receipts]);
  const beyond = (other, words) => other && html("p.pager", link({ receipt: other, at }, words));
  return [
    heading(`Receipt ${number(chosen.sequence)}: ${speaker(chosen, known)}`),
    meta(["On ", link({ board, at }, board)], chosen.session && `Session ${chosen.session}`, time(chosen.time), link({ board, at: chosen.sequence }, "The board at this moment")),
    html("div", conversation.items.map((each) => findingCard([each]))),
    html("div.columns",
      html("div",
        section("What led to it", trail(why, known, at)),
        why.sources.length > 0 && section("What it relied on", html("ol.card.flush", why.sources.map((each) => turnRow(each, known, { at })))),
        section("Who was affected", affected(impact, at)),
        section("Proof", html("div.card", await verifyReceipt(chosen), html("p.small", html("code", chosen.receipt_id)), verifyBoard(board)))),
      section(`${chosen.agent}'s conversation`,
        beyond(conversation.earlier, "↑ Earlier turns"),
        html("ol.card.flush", conversation.receipts.map((each) => turnRow(each, known, { at, isChosen: each.receipt_id === id }))),
        beyond(conversation.later, "↓ Later turns"))),
  ];
}

/** From the human's words down to this receipt. The middle of a long trail opens on demand. */
function trail({ steps, hole }, known, at) {
  const hops = steps.toReversed().map((each) => html("div.hop", turnHead(each, known, at), excerpt(each)));
  const middle = hops.length > 2 * HOPS_AT_EACH_END + 1 ? hops.slice(HOPS_AT_EACH_END, -HOPS_AT_EACH_END) : [];
  return html("div.card.trail",
    hole && html("p.warning", `The trail does not reach a human. ${sentence(hole)}`),
    steps.length >= MAX_HOPS && html("p.warning", `These are the nearest ${number(MAX_HOPS)} hops. Open the first to go further back.`),
    middle.length
      ? [hops.slice(0, HOPS_AT_EACH_END), html("details", html("summary.hop", counted(middle.length, "more hop")), middle), hops.slice(-HOPS_AT_EACH_END)]
      : hops);
}

function names(label, all) {
  const rest = all.slice(NAMES_SHOWN);
  return all.length > 0 && [html("h3", label), html("p", all.slice(0, NAMES_SHOWN).join(", ")),
    rest.length > 0 && html("details", html("summary", `${number(rest.length)} more`), html("p", rest.join(", ")))];
}

function affected({ agents, files, relied_on_by: reliant, truncated }, at) {
  return html("div.card",
    !agents.length && html("p.dim", "No later turn follows from it."),
    names("Agents downstream", agents.map((each) => `${each.agent} (${counted(each.turns, "turn")})`)),
    names("Files that they wrote", files),
    reliant.length > 0 && html("h3", "Relied on it"),
    reliant.map((each) => html("p", link({ receipt: each.receipt_id, at }, each.agent), ` ${each.excerpt}`, each.then.length > 0 && html("span.dim", ` Then: ${each.then.join("; ")}`))),
    truncated && html("p.warning", "More followed from it than can be listed. These are the nearest."));
}
