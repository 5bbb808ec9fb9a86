// What is shown follows from the address (#board=…&at=…&receipt=…), so any view can be shared.
// Agents' words only ever enter the page as text nodes.
import { drawGraph, toneOf } from "./graph.js";

const POLL_MILLISECONDS = 1000, RECEIPTS_IN_VIEW = 80, ROWS = 300;
const STANDINGS = { confirmed: "refuses", plain: "refuses", read: "asks a person", noted: "is not enforced" };
const byId = (id) => document.getElementById(id);
let shown = "", latest = 0;

function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

const address = (view) => "#" + new URLSearchParams(Object.entries(view).filter(([, value]) => value != null));
const boardPath = (board) => `v1/boards/${encodeURIComponent(board)}`;
const clock = (time) => time.slice(0, 19).replace("T", " ") + " UTC";
const speaker = (each) => ({ human: "the human", agent: each.agent })[each.entitlement.source] ?? each.entitlement.source;

async function ask(path, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.token ?? ""}` };
  const response = await fetch(path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  const answer = await response.json();
  byId("sign-in").hidden = response.status !== 401;
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function action(label, question, path, body) {
  const onclick = () => confirm(question) && ask(path, body).then(refresh, (error) => alert(error.message));
  return element("button", { onclick }, label);
}

function showBoards(boards, current) {
  byId("boards").replaceChildren(...boards.slice(0, ROWS).map((each) =>
    element("a", { href: address({ board: each.board }), className: each.board === current ? "current" : "" }, each.board,
      element("small", { className: each.halted || each.conflicts ? "bad" : "" },
        each.halted ? "halted" : `${each.commitments} standing, ${each.conflicts} in conflict`))));
}

function showAgents(agents) {
  const tones = { commitments: "good", conflicts: "bad", unbacked: "warn", denials: "bad", reports: "plain", supported: "good", contradicted: "bad" };
  byId("agents").replaceChildren(...agents.slice(0, 24).map((each) =>
    element("div", { className: "card" }, element("p", {}, element("b", {}, each.agent), " ", element("small", {}, `${each.turns} ${each.turns === 1 ? "turn" : "turns"}`)),
      element("div", { className: "scores" }, ...Object.entries(tones).map(([name, tone]) =>
        element("span", { className: "score" }, element("b", { className: each[name] ? tone : "plain" }, each[name]), element("small", {}, name)))))));
}

function showConflicts(board, commitments, mayAct) {
  const side = (each, className, standing) => element("div", { className: `card ${className}` },
    mayAct && action("Keep this", `Keep "${each.claim}"?`, `${boardPath(board)}/resolve`, { keep: each.id }),
    element("small", {}, `${standing} · ${speaker(each)} · `, element("a", { href: address({ receipt: each.receipt_id }) }, clock(each.time))),
    element("p", {}, element("q", {}, each.entitlement.quote)));
  const known = new Map(commitments.map((each) => [each.id, each]));
  const pairs = commitments.filter((each) => each.status === "conflicted" && known.has(each.conflicts_with[0])).slice(0, ROWS).map((each) =>
    element("div", { className: "pair" }, side(known.get(each.conflicts_with[0]), "incumbent", "Binds"), side(each, "challenger", "Challenges it")));
  byId("conflicts").replaceChildren(...(pairs.length ? [element("h3", {}, "Conflicts"), ...pairs] : []));
}

function showCommitments(board, commitments, mayAct) {
  const live = (each) => ["active", "conflicted"].includes(each.status);
  const rows = commitments.toSorted((a, b) => live(b) - live(a)).slice(0, ROWS).map((each) =>
    element("tr", { className: live(each) ? "" : "ended" },
      element("td", {}, each.claim),
      element("td", {}, element("a", { href: address({ receipt: each.receipt_id }) }, speaker(each))),
      element("td", {}, element("small", {}, each.scope.join(" "))),
      element("td", { className: "standing", title: STANDINGS[each.standing] }, each.standing),
      element("td", { className: !live(each) ? "" : each.challenged ? "warn" : each.status === "active" ? "good" : "bad" }, live(each) && each.challenged ? "unbacked" : each.status),
      element("td", {}, mayAct && live(each) && action("Retract", `Retract "${each.claim}"?`, `${boardPath(board)}/commitments/${encodeURIComponent(each.id)}/retract`, {}))));
  const title = commitments.length > ROWS ? `Commitments (${ROWS} of ${commitments.length})` : "Commitments";
  byId("commitments").replaceChildren(element("h3", {}, title), element("table", {}, ...rows));
}

function showWhy({ steps, hole }) {
  byId("detail").replaceChildren(element("div", { className: "card" }, ...steps.slice(0, 20).flatMap((step, index) => [
    element("p", {}, index ? "← " : "", element("a", { href: address({ receipt: step.receipt_id }) }, step.prompt_from ? `${step.prompt_from} → ${step.agent}` : step.agent),
      " ", step.excerpt, " ", element("small", {}, clock(step.time))),
    ...(index ? [] : step.rulings).map((each) => element("p", {}, element("b", { className: toneOf(each.op) }, each.op), " ", each.reason || each.claim)),
  ]), hole && element("p", { className: "warn" }, `The trail ends: ${hole}.`)));
}

async function draw(round) {
  const view = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const { boards, role } = await ask("v1/boards");
  const state = JSON.stringify([view, boards, role]);
  if (state === shown) return;
  const why = view.receipt && await ask(`v1/receipts/${encodeURIComponent(view.receipt)}/why`);
  const board = why?.steps[0].board ?? view.board ?? boards[0]?.board;
  const head = boards.find((each) => each.board === board);
  showBoards(boards, board);
  byId("title").textContent = head ? board + (head.halted ? " (halted)" : "") : "No receipts yet";
  if (!head) return;
  const at = Math.min(Number(view.at ?? head.sequence) || 0, head.sequence), isLive = at === head.sequence;
  const last = why ? Math.min(Math.max(at, why.steps[0].sequence), why.steps[0].sequence + RECEIPTS_IN_VIEW / 2) : at;
  const [{ commitments }, { agents }, { receipts }] = await Promise.all([
    ask(`${boardPath(board)}?at=${at}`),
    ask(`${boardPath(board)}/agents`),
    ask(`${boardPath(board)}/receipts?after=${Math.max(last - RECEIPTS_IN_VIEW, 0)}&limit=${Math.min(last, RECEIPTS_IN_VIEW)}`),
  ]);
  if (round !== latest) return;
  shown = state;
  Object.assign(byId("slider"), { max: head.sequence, value: at, oninput: ({ target }) => location.replace(address({ board, at: target.value === target.max ? null : target.value })) });
  byId("when").textContent = isLive ? `live · ${at} receipts` : `receipt ${at} of ${head.sequence}` + (receipts.length && !why ? ` · ${clock(receipts.at(-1).time)}` : "");
  showAgents(agents);
  showConflicts(board, commitments, role === "operator" && isLive);
  showCommitments(board, commitments, role === "operator" && isLive);
  drawGraph(byId("graph"), receipts, view.receipt, (receipt) => address({ at: view.at, receipt }));
  why ? showWhy(why) : byId("detail").replaceChildren();
}

const refresh = () => draw(++latest).then(() => "", (error) => error.message).then((trouble) => { byId("status").textContent = trouble; });

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.token = byId("token").value;
  refresh();
};
addEventListener("hashchange", refresh);
for (;;) {
  await refresh();
  await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
}
