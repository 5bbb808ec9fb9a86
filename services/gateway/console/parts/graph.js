// The causal graph: a lane for each agent, and a column for each receipt.
import { address } from "../address.js";
import { html, svg } from "../dom.js";
import { RULINGS } from "../words.js";

const LANE = 44, COLUMN = 66, NAMES = 116, NAME_CHARACTERS = 14;
const PROMPTS = { human: ["Human", "accent"], customer: ["Customer", "accent"], agent: ["Brief", "plain"] };

function mark(receipt) {
  const marks = receipt.rulings.map((each) => RULINGS[each.op] ?? [each.op, "plain"]);
  return marks.find(([, tone]) => tone !== "good") ?? marks[0] ?? PROMPTS[receipt.prompt_from] ?? ["", "plain"];
}

export function graph(receipts, at) {
  const lanes = [...new Set(receipts.map((each) => each.agent))];
  const height = lanes.length * LANE + 12, width = receipts.length * COLUMN + 16;
  const laneY = (agent) => lanes.indexOf(agent) * LANE + 22;
  const places = new Map(receipts.map((each, index) => [each.receipt_id, [index * COLUMN + 40, laneY(each.agent)]]));
  const name = (agent) => svg("text", { x: 14, y: laneY(agent) + 4 }, agent.length > NAME_CHARACTERS ? `${agent.slice(0, NAME_CHARACTERS - 1)}…` : agent, svg("title", agent));
  const edge = (receipt) => {
    const [x, y] = places.get(receipt.receipt_id);
    const [fromX, fromY] = places.get(receipt.parent_receipt_id) ?? [x - 24, y]; // A stub: its cause is out of view.
    const arch = receipt.link === "correction" ? 20 : 0, middle = (x + fromX) / 2;
    return svg(`path.edge.${receipt.link}`, { d: `M${fromX} ${fromY}C${middle} ${fromY - arch} ${middle} ${y - arch} ${x} ${y}` });
  };
  const node = (receipt) => {
    const [x, y] = places.get(receipt.receipt_id), [label, tone] = mark(receipt);
    return svg(`a.${tone}`, { href: address({ receipt: receipt.receipt_id, at }) },
      svg("title", `#${receipt.sequence} ${receipt.agent}: ${receipt.excerpt || receipt.type}`),
      svg("circle", { cx: x, cy: y, r: label ? 7 : 5 }),
      svg("text", { x, y: y + 21, "text-anchor": "middle" }, label));
  };
  return html("div.card.flush.graph",
    svg("svg", { width: NAMES, height }, lanes.map(name)),
    html("div", svg("svg", { width, height },
      lanes.map((agent) => svg("path.lane", { d: `M0 ${laneY(agent)}H${width}` })),
      receipts.filter((each) => each.parent_receipt_id).map(edge),
      receipts.map(node))));
}
