// Whether receipts verify. The gateway checks them, up to 500 for each request.
import { get, path } from "../api.js";
import { html } from "../dom.js";
import { counted, number, sentence } from "../words.js";
import { badge } from "./layout.js";

const altered = ({ reached, fault }) => [badge(["Altered", "bad"]), ` Receipt ${number(reached + 1)}: ${sentence(fault)}`];

export async function verifyReceipt({ board, sequence }) {
  try {
    const found = await get(path`boards/${board}/verification`, { after: sequence - 1, limit: 1 });
    return html("p", found.fault ? altered(found) : [badge(["Verified", "good"]), " Its signature and its place in the chain hold."]);
  } catch (error) {
    return html("p", badge(["Not checked", "warn"]), " ", sentence(error.message));
  }
}

export function verifyBoard(board) {
  const result = html("p", { role: "status" }), say = (...words) => result.replaceChildren(html("span", ...words));
  const onclick = async () => {
    try {
      let found = { reached: 0 }, after;
      do {
        say(`Checked ${counted((after = found.reached), "receipt")}…`);
        found = await get(path`boards/${board}/verification`, { after });
      } while (!found.fault && after < found.reached && found.reached < found.head && result.isConnected);
      if (found.fault) say(altered(found));
      else if (found.halted || found.reached < found.head) say(badge(["Broken", "bad"]), ` The chain holds only to receipt ${number(found.reached)}.`);
      else say(badge(["Verified", "good"]), ` ${counted(found.reached, "receipt")}, each signed and in its place.`);
    } catch (error) {
      say(badge(["Not checked", "warn"]), " ", sentence(error.message));
    }
  };
  return html("div.verify", { "data-own": "verification" }, result, html("button", { onclick }, "Verify the board"));
}
