// One board, now or at a past moment: its activity, its rules and its agents.
import { addRule, ruleActions } from "../actions.js";
import { address, go } from "../address.js";
import { get, isOperator, path } from "../api.js";
import { actionButton } from "../dialog.js";
import { html } from "../dom.js";
import { agentTable } from "../parts/agents.js";
import { findingCard } from "../parts/findings.js";
import { graph } from "../parts/graph.js";
import { empty, filters, heading, link, pager, section, tabs, time } from "../parts/layout.js";
import { ruleRow } from "../parts/rules.js";
import { byReceiptId, turnRow } from "../parts/turns.js";
import { verifyBoard } from "../parts/verification.js";
import { counted, number, sentence } from "../words.js";

const RECEIPTS_IN_GRAPH = 40, TURNS_LISTED = 10;
const PARTS = { rules: "In force", claims: "Challengers and unbacked claims", ended: "Ended" };

const summaryOf = ({ board, at }, page) => get(path`boards/${board ?? "default"}/summary`, { at, page });

export async function activity(place) {
  const summary = await summaryOf(place), { board, sequence, open, items } = summary, { at } = place;
  const window = { after: Math.max(sequence - RECEIPTS_IN_GRAPH, 0), limit: Math.min(sequence, RECEIPTS_IN_GRAPH) };
  const { receipts } = await get(path`boards/${board}/receipts`, window), known = byReceiptId(receipts);
  const earlier = sequence - TURNS_LISTED;
  return [
    frame(place, summary),
    html("div", items.map((each) => findingCard([each], { at })),
      open > items.length && html("p.pager", `${number(open - items.length)} more ${at ? "were open then." : "are open."}`, link({ view: "inbox", board }, "See this board's inbox"))),
    sequence === 0 ? empty("Nothing had happened yet.") : [
      section(`Who caused what, in receipts ${number(window.after + 1)} to ${number(sequence)}`, graph(receipts, at)),
      section("Latest turns", html("ol.card.flush", receipts.slice(-TURNS_LISTED).reverse().map((each) => turnRow(each, known, { at })))),
      earlier > 0 && html("p.pager", link({ board, at: earlier }, `← The board ${TURNS_LISTED} turns earlier`)),
    ],
  ];
}

export async function rules(place) {
  const { at, q, page, part = "rules" } = place, summary = await summaryOf(place), { board } = summary;
  const answer = await get(path`boards/${board}/rules`, { at, q, page, part });
  const row = (rule) => ruleRow(rule, { at, isListed: true, actions: at ? [] : ruleActions(board, rule) });
  return [
    frame(place, summary),
    filters(place, ["q", "Search rules"]),
    html("div.chips", tabs("Rules by status", ...Object.entries(PARTS).map(([name, label]) => [label, { ...place, part: name, page: null }, name === part, answer.parts[name]]))),
    answer.rules.length ? html("div.card.flush", answer.rules.map(row)) : empty(q ? "No rule matches." : "There are none."),
    pager(place, answer, "rules"),
  ];
}

export async function agents(place) {
  const summary = await summaryOf(place, place.page);
  return [frame(place, summary), summary.agents.length ? agentTable(summary.agents, summary.board) : empty("There are none."), pager(place, summary, "agents")];
}

function frame(place, summary) {
  const { board, halted, total } = summary, { at } = place;
  const stat = (label, value, target, note) => html("a.card.stat", { href: address(target) }, html("b", number(value)), label, note && html("span.dim", ` · ${note}`));
  const tab = (label, view) => [label, { view, board, at }, place.view === view];
  return html("div",
    heading(board, null, verifyBoard(board), !at && isOperator() && actionButton(addRule(board))),
    halted && html("p.warning", `This board is halted. ${sentence(halted)}`),
    moment(place, summary),
    html("div.stats",
      stat("open to settle", summary.open, at ? { board, at } : { view: "inbox", board }),
      stat("findings so far", summary.findings, { view: "agents", board, at }),
      stat("in force", summary.in_force, { view: "rules", board, at }, `${number(summary.enforced)} enforced`),
      stat("agents", total, { view: "agents", board, at })),
    tabs("Board", tab("Activity", "board"), tab("Rules", "rules"), tab("Agents", "agents")));
}

function moment(place, { sequence, head, time: then }) {
  const onchange = ({ target }) => location.replace(address({ ...place, page: null, at: target.value === target.max ? null : target.value }));
  const onsubmit = (event) => {
    event.preventDefault();
    go({ ...place, page: null, at: event.target.at.value.trim() });
  };
  return html(place.at ? "form.card.moment.past" : "form.card.moment", { onsubmit },
    html("input", { type: "range", min: 0, max: head, value: sequence, onchange, "aria-label": "The board after this many receipts" }),
    html("output", place.at
      ? [html("b", `After receipt ${number(sequence)} of ${number(head)}`), then && [" · ", time(then)], " · ", link({ ...place, at: null }, "Back to now")]
      : [html("b", "Now"), ` · ${counted(head, "receipt")}`]),
    html("input", { name: "at", value: place.at ?? "", placeholder: "Time (UTC) or receipt", "aria-label": "Go to a time or a receipt", autocomplete: "off" }));
}
