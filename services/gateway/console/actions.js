// All that a person can do to a finding or a rule, each with its effect in words. The gateway checks the role again.
import { isOperator, path, send, session } from "./api.js";
import { html } from "./dom.js";

const SCOPE_EXAMPLES = ["forbid:push", "forbid:write=vendor/", "forbid:use=lodash", "path:app/**", "attr:database=postgres", "require:test@commit"];

const listed = (lead, rules) => [html("p", lead), html("ul", rules.map(({ commitment }) => html("li", commitment.claim)))];
const resolve = (board, keep, once) => ({ reason }) => send(path`boards/${board}/resolve`, { keep, once, reason });
const command = (board, id, verb) => ({ reason }) => send(path`boards/${board}/commitments/${id}/${verb}`, { reason });

export function itemActions(item) {
  if (item.closing) return [];
  if (item.kind === "ask") return answers(item);
  if (!isOperator()) return [];
  return item.kind === "conflict" ? challengerActions(item.board, item.said, item.rules) : item.kind === "claim" ? [dismiss(item.board, item.said)] : [];
}

function answers({ approval, rules }) {
  if (!["operator", "approver", approval.approver === "user" && "harness"].includes(session.role)) return [];
  const answer = (approve, rule) => ({ reason }) => send(path`approvals/${approval.id}`, { approve, rule, reason });
  const fromWords = rules.filter(({ commitment }) => !commitment.policy), about = `${approval.agent}: ${approval.summary}`;
  const once = [
    { label: "Approve once", isPrimary: true, about, effect: "Lets this agent make this call once. No rule changes.", run: answer(true), done: "Approved once." },
    { label: "Decline", about, effect: "The call stays stopped. No rule changes.", run: answer(false), done: "Declined." },
  ];
  return !fromWords.length ? once : [...once,
    { label: "Decline and confirm the rule", about, effect: "The rule refuses from now on, and asks no more.", run: answer(false, "keep"), done: "Declined. The rule is confirmed." },
    {
      label: "Approve and end the rule", about, effect: "Lets the call run, and ends the rule for good.", run: answer(true, "drop"), done: "Approved. The rule has ended.",
      warning: listed("This ends, for every agent that it binds:", fromWords),
    },
  ];
}

function challengerActions(board, said, rules) {
  const about = `${said.agent}: ${said.entitlement.quote}`;
  const accept = {
    label: "Accept once", about, effect: "Closes this finding alone. Every rule goes on binding.",
    run: resolve(board, said.id, true), done: "Accepted once. The rules still bind.",
  };
  return !said.rules.length ? [accept] : [accept, {
    label: "Make this the rule", about, effect: "This choice binds from now on, in place of what it contradicts.",
    warning: listed("Whatever contradicts it in these rules ends:", rules), run: resolve(board, said.id, false), done: "It is now the rule.",
  }];
}

const dismiss = (board, said) => ({
  label: "Dismiss", about: `${said.agent}: ${said.claim}`, effect: "Takes the claim off the board. It stays in the agent's record.",
  run: command(board, said.id, "retract"), done: "Dismissed.",
});

export const keepRule = (board, { commitment }) => ({
  label: "Keep the rule", isPrimary: true, about: commitment.claim, effect: "Confirms the rule, and closes every conflict with it on its board.",
  run: resolve(board, commitment.id, false), done: "The rule is kept, and its conflicts are closed.",
});

export const isContested = ({ commitment }) => commitment.status === "conflicted" && !commitment.conflicts_with.length;

export function ruleActions(board, rule) {
  const { commitment } = rule, about = commitment.claim;
  if (!["active", "conflicted"].includes(commitment.status) || commitment.policy) return [];
  const mayVouch = ["operator", "harness"].includes(session.role) && commitment.rules.length && commitment.standing !== "confirmed";
  const confirm = mayVouch && {
    label: "Confirm", about, effect: "The gate refuses any call that breaks this rule, and asks nobody.", run: command(board, commitment.id, "confirm"), done: "Confirmed.",
  };
  if (commitment.conflicts_with.length || commitment.challenged) return isOperator() ? [dismiss(board, commitment)] : [];
  const retract = {
    label: "Retract", about, effect: "Ends this rule, and closes any conflict with it.", run: command(board, commitment.id, "retract"), done: "The rule has ended.",
    warning: rule.enforcement === "permit" ? "The calls that it permits will be stopped again." : "It stops binding every agent. To have it back, you must add it again.",
  };
  return [isContested(rule) ? isOperator() && keepRule(board, rule) : confirm, ...(isOperator() ? [narrow(board, commitment), retract] : [])].filter(Boolean);
}

function narrow(board, old) {
  const holder = old.reach === "lineage" ? { reach: "lineage", agent: old.agent, session: old.session } : {};
  return {
    label: "Narrow", effect: `Replaces the rule with the one below, which is confirmed and binds ${holder.agent ? `${holder.agent} and its delegates` : "the whole board"}.`,
    warning: "The old rule ends. Whatever the new tags leave out is no longer stopped.",
    fields: () => ruleFields(old), run: (values) => pin(board, values, { replaces: old.id, ...holder }), done: "The rule is replaced.",
  };
}

export const addRule = (board) => ({
  label: "Add a rule", isPrimary: true, effect: "It binds every agent on the board at once.",
  fields: () => [!board && html("label", "Board", html("input", { name: "board", value: "default", required: true })), ruleFields()],
  run: (values) => pin(board ?? values.board, values), done: "The rule is added.",
});

function pin(board, { claim, scope, locked }, more = {}) {
  const tags = scope.split("\n").map((each) => each.trim()).filter(Boolean);
  return send(path`boards/${board}/commitments`, { claim, scope: tags, locked: Boolean(locked), ...more });
}

const ruleFields = (old) => [
  html("label", "The rule, as agents will read it", html("input", { name: "claim", value: old?.claim, required: true, maxlength: 500, autocomplete: "off" })),
  html("label", "Scope tags that the gate enforces, one on a line", html("textarea", { name: "scope", rows: 3, spellcheck: "false" }, old?.scope.join("\n"))),
  html("p.dim.small", "With no tag, the rule is not enforced. For example: ", SCOPE_EXAMPLES.map((each) => [html("code", each), " "])),
  html("label.check", html("input", { type: "checkbox", name: "locked", checked: old?.entitlement.source === "operator" }), "Lock it, so that nothing said in a conversation can change it"),
];
