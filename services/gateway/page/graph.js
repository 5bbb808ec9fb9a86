// The causal graph: a lane for each agent, and a column for each receipt.

const TONES = { "BRANCH-CONFLICT": "bad", DENY: "bad", CHALLENGE: "warn", WARN: "warn", SUPERSEDE: "change", RETRACT: "change" };
const LABELS = { "BRANCH-CONFLICT": "conflict" };
const LANE = 52, COLUMN = 74, NAMES = 130;

export const toneOf = (op) => TONES[op] ?? "good";

function svg(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

export function drawGraph(holder, receipts, chosen, linkTo) {
  const lanes = [...new Set(receipts.map((each) => each.agent))];
  const height = lanes.length * LANE + 16, width = receipts.length * COLUMN + 20;
  const laneY = (agent) => lanes.indexOf(agent) * LANE + 28;
  const places = new Map(receipts.map((each, index) => [each.receipt_id, [index * COLUMN + 40, laneY(each.agent)]]));
  const names = lanes.map((agent) => svg("text", { x: 14, y: laneY(agent) + 4 }, agent.slice(0, 17), svg("title", {}, agent)));
  const drawing = svg("svg", { width, height }, ...lanes.map((agent) => svg("path", { class: "lane", d: `M0 ${laneY(agent)}H${width}` })));
  for (const receipt of receipts.filter((each) => each.parent_receipt_id)) {
    const [x, y] = places.get(receipt.receipt_id);
    const [fromX, fromY] = places.get(receipt.parent_receipt_id) ?? [x - 24, y]; // A stub: its cause is out of view.
    const arch = receipt.link === "correction" ? 26 : 0, middle = (x + fromX) / 2;
    drawing.append(svg("path", { class: `link ${receipt.link}`, d: `M${fromX} ${fromY}C${middle} ${fromY - arch} ${middle} ${y - arch} ${x} ${y}` }));
  }
  for (const receipt of receipts) {
    const [x, y] = places.get(receipt.receipt_id), ops = receipt.rulings.map((each) => each.op);
    const op = ops.find((each) => TONES[each]) ?? ops[0];
    const tone = op ? toneOf(op) : receipt.prompt_from === "human" ? "human" : "plain";
    const label = op ? LABELS[op] ?? op.toLowerCase() : { human: "human", agent: "brief" }[receipt.prompt_from] ?? "";
    drawing.append(svg("a", { href: linkTo(receipt.receipt_id), class: `${tone} ${receipt.receipt_id === chosen ? "chosen" : ""}` },
      svg("circle", { cx: x, cy: y, r: op ? 8 : 5 }),
      svg("text", { x, y: y + 24, "text-anchor": "middle" }, label),
      svg("title", {}, receipt.excerpt || receipt.type)));
  }
  const scroller = document.createElement("div");
  scroller.append(drawing);
  holder.replaceChildren(svg("svg", { width: NAMES, height }, ...names), scroller);
  scroller.scrollLeft = (places.get(chosen)?.[0] ?? width) - scroller.clientWidth / 2;
}
