// A rule: what it says, whose it is, what the gate does about it, and how often it fired.
import { actionButton } from "../dialog.js";
import { html } from "../dom.js";
import { clock, counted, ENFORCEMENTS, sentence, STANDINGS } from "../words.js";
import { badge, link, meta } from "./layout.js";

const FIRINGS = { DENY: "Stopped", WARN: "Warned", "BRANCH-CONFLICT": "Broken", CHALLENGE: "Challenged" };

function state({ commitment, enforcement }) {
  if (!["active", "conflicted"].includes(commitment.status)) return [`Ended: ${commitment.status}`, "hollow"];
  if (commitment.conflicts_with.length) return ["Challenges a rule", "bad"];
  return commitment.challenged ? ["Unbacked", "warn"] : ENFORCEMENTS[enforcement];
}

function firings(fired) {
  const counts = Object.entries(FIRINGS).filter(([op]) => fired[op]).map(([op, verb]) => `${verb} ${counted(fired[op], "time")}`);
  return counts.join(" · ") || "Never fired";
}

/** `at` keeps the moment in links. `isListed` adds what only a list of rules has room for. */
export function ruleRow(rule, { actions = [], at, isListed = false } = {}) {
  const { commitment } = rule, { settled, policy, note } = commitment;
  const source = policy ? { view: "policy", name: policy.name } : { receipt: commitment.receipt_id, at };
  return html(rule.enforcement === "none" ? "div.rule.unenforced" : "div.rule", { "data-key": commitment.id },
    html("div",
      html("p", badge(state(rule)), " ", html("span.claim", commitment.claim)),
      meta(["From ", link(source, rule.source)], STANDINGS[commitment.standing], isListed && firings(rule.fired),
        settled && link({ receipt: settled.receipt_id, at }, `Settled by ${settled.by}, ${clock(settled.at)}`)),
      rule.doubt && html("p.dim.small", `It asks because ${rule.doubt}.`),
      isListed && note && html("p.dim.small", sentence(note)),
      isListed && commitment.scope.length > 0 && html("p.tags", commitment.scope.map((each) => html("code", each)))),
    html("div.actions", actions.map(actionButton)));
}
