// Every board, those that need attention first.
import { addRule } from "../actions.js";
import { get, isOperator } from "../api.js";
import { actionButton } from "../dialog.js";
import { badge, empty, filters, heading, link, pager, table } from "../parts/layout.js";
import { gettingStarted } from "./start.js";

const COLUMNS = [
  ["Board", ({ board, halted }) => [link({ board }, board), halted && [" ", badge(["Halted", "bad"])]]],
  ["Open", (each) => each.open],
  ["Findings", (each) => each.findings],
  ["Receipts", (each) => each.sequence],
];

export async function boards(place) {
  const answer = await get("fleet/boards", { q: place.q, page: place.page });
  if (!answer.total && !place.q) return gettingStarted();
  return [
    heading("Boards", "Those with the most to settle come first.", isOperator() && actionButton(addRule())),
    filters(place, ["q", "Board name"]),
    answer.boards.length ? table(COLUMNS, answer.boards, (each) => each.board) : empty("No board matches."),
    pager(place, answer, "boards"),
  ];
}
