// The fleet at a glance: findings over time, budgets, and each agent's record.
import { get } from "../api.js";
import { html, svg } from "../dom.js";
import { agentTable } from "../parts/agents.js";
import { empty, heading, link, pager, section, table } from "../parts/layout.js";
import { counted, number } from "../words.js";

const DAYS = 30, DAY_MILLISECONDS = 86_400_000;
const SERIES = { "BRANCH-CONFLICT": ["Conflicts", "bad"], CHALLENGE: ["Unbacked claims", "warn"], DENY: ["Stopped calls", "accent"], WARN: ["Warnings", "plain"] };

const total = (rows) => rows.reduce((sum, each) => sum + each.findings, 0);

export async function fleet(place) {
  const answer = await get("fleet", { page: place.page });
  return [
    heading("Fleet", "All boards together."),
    section("Findings by day", answer.days.length ? chart(answer.days) : empty("There are no findings.")),
    answer.budgets.length > 0 && section("Budgets", html("div.stats.budgets", answer.budgets.map(budget))),
    section("Agents", answer.agents.length ? agentTable(answer.agents) : empty("No agent has taken a turn.")),
    pager(place, answer, "agents"),
  ];
}

function chart(rows) {
  const last = Date.parse(rows.at(-1).day);
  const days = Array.from({ length: DAYS }, (_, index) => new Date(last - (DAYS - 1 - index) * DAY_MILLISECONDS).toISOString().slice(0, 10));
  const on = (day, op) => total(rows.filter((each) => each.day === day && (!op || each.op === op))), peak = Math.max(...days.map((day) => on(day)));
  const bar = (day, index) => {
    let y = peak;
    return Object.entries(SERIES).filter(([op]) => on(day, op)).map(([op, [label, tone]]) =>
      svg(`rect.${tone}`, { x: index + 0.12, y: (y -= on(day, op)), width: 0.76, height: on(day, op) }, svg("title", `${day}: ${label} ${number(on(day, op))}`)));
  };
  const columns = [["Day", (day) => day], ...Object.entries(SERIES).map(([op, [label]]) => [label, (day) => on(day, op)])];
  return html("div.card.chart",
    html("p.legend", Object.entries(SERIES).map(([op, [label, tone]]) => html("span", html(`i.${tone}`), `${label} `, html("b", number(total(rows.filter((each) => each.op === op))))))),
    html("p.dim.small", number(peak)),
    svg("svg", { viewBox: `0 0 ${DAYS} ${peak}`, preserveAspectRatio: "none", role: "img", "aria-label": `${counted(total(rows), "finding")} in ${DAYS} days` }, days.map(bar)),
    html("p.axis.dim.small", html("span", days[0]), html("span", days.at(-1))),
    html("details.small", html("summary", "As a table"), table(columns, days.filter((day) => on(day)), () => null)));
}

const budget = ({ policy, rule, claim, used, limit, per, by }) =>
  html("div.card.stat",
    html("p", html("b", number(used)), `of ${number(limit)}${per ? ` in the last ${per}` : ""}`),
    html("meter", { value: used, max: limit, high: limit * 0.8, optimum: 0, "aria-label": `Budget ${rule}` }),
    html("p", claim || rule),
    html("p.dim.small", link({ view: "policy", name: policy }, `${policy}: ${rule}`), by && [" · the fullest count by ", html("code", by)]));
