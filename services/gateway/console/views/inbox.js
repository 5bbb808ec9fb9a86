// Approvals that wait and findings, across all boards.
import { get, session } from "../api.js";
import { findingCard } from "../parts/findings.js";
import { empty, filters, heading, indexing, link, pager, tabs } from "../parts/layout.js";
import { KINDS, number } from "../words.js";
import { gettingStarted } from "./start.js";

const TO_SETTLE = ["ask", "conflict", "claim"];
const STATUSES = new Map(Object.entries({
  open: { label: "Open", kinds: TO_SETTLE, lead: "What needs a person, most pressing first.", none: "Nothing needs you." },
  recorded: { label: "Denials and breaches", kinds: ["breach", "denial", "warning"], lead: "For the record. There is nothing to settle here.", none: "No call has been stopped or warned about." },
  settled: { label: "Settled", kinds: TO_SETTLE, lead: "Who settled what, the latest first.", none: "Nothing has been settled yet." },
}));

export async function inbox(place) {
  const { status = "open", kind, board, agent, q, subject, page } = place, query = { status, kind, board, agent, page };
  const isFlat = Boolean(q?.trim() || subject) || status === "settled", isFiltered = kind || board || agent || q || subject || page;
  const answer = await (isFlat ? get("inbox/items", { ...query, q, subject }) : get("inbox", query));
  const cards = isFlat ? flatCards(answer.items, subject) : answer.groups.filter((each) => each.items.length).map((each) => groupCard(each, place));
  if (!cards.length && !isFiltered && !(await get("status")).revision) return gettingStarted();
  const { kinds, lead, none } = STATUSES.get(status);
  const option = (each) => [each, `${KINDS[each][0]}${answer.totals ? ` (${number(answer.totals[each])})` : ""}`];
  return [
    heading("Inbox", [lead, status === "open" && session.role === "reader" && " Your token can only read."]),
    tabs("Status", ...[...STATUSES].map(([name, { label }]) => [label, { view: "inbox", status: name, board, agent, q }, name === status])),
    filters({ ...place, subject: null }, ["q", "Search findings"], ["kind", "Every kind", kinds.map(option)], ["board", "Board"], ["agent", "Agent"]),
    indexing(answer),
    cards.length ? cards : isFiltered ? empty("Nothing matches.", link({ view: "inbox", status }, "Clear the filters")) : empty(none),
    pager(place, answer),
  ];
}

function groupCard({ kind, subject, size, items, more }, place) {
  const rest = more && link({ ...place, page: null, kind, subject }, `Show all ${number(size)}`);
  return findingCard(items, { size, rest });
}

const flatCards = (items, isOneGroup) => (isOneGroup && items.length ? [findingCard(items, { size: null })] : items.map((each) => findingCard([each])));
