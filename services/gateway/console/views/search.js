// Receipts found by their words, on every board.
import { get } from "../api.js";
import { html } from "../dom.js";
import { empty, filters, heading, indexing, pager } from "../parts/layout.js";
import { byReceiptId, turnRow } from "../parts/turns.js";

export async function search(place) {
  const { q, board, agent, page } = place, answer = await get("search", { q, board, agent, page });
  const known = byReceiptId(answer.receipts);
  return [
    heading("Search", "Receipts that hold all of these words, the latest first."),
    filters(place, ["q", "Words"], ["board", "Board"], ["agent", "Agent"]),
    indexing(answer),
    known.size
      ? html("ol.card.flush", answer.receipts.map((each) => turnRow(each, known, { withBoard: true })))
      : empty(q ? "No receipt holds those words." : "Type some words.", "A receipt holds a turn's first words, its calls and its rulings."),
    pager(place, answer),
  ];
}
