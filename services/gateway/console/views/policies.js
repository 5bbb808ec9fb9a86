// The policies in force, and one policy: its rules, its versions, and a draft to rehearse and apply.
import { address, go } from "../address.js";
import { get, isOperator, path, send } from "../api.js";
import { actionButton, confirmAction } from "../dialog.js";
import { html } from "../dom.js";
import { badge, empty, heading, link, meta, section, table, time } from "../parts/layout.js";
import { ruleRow } from "../parts/rules.js";
import { counted, number, sentence } from "../words.js";

const PERIODS = { "The last 7 days": 7, "The last day": 1, "All traffic": "" };
const DAY_MILLISECONDS = 86_400_000;
const EXAMPLE = `name: support
boards: ["*"]
mode: observe  # or enforce
rules:
  - id: large-refund
    claim: A manager signs refunds over 200.
    tool: refund
    when: args.amount > 200
    then: ask  # or deny, confirm, warn
`;

const mode = (name) => badge(name === "observe" ? ["Observes", "hollow"] : ["Enforced", "good"]);

export async function policies() {
  const answer = await get("policies");
  const columns = [
    ["Policy", ({ policy: { name } }) => link({ view: "policy", name }, name)],
    ["Mode", (each) => mode(each.policy.mode)],
    ["Boards", (each) => (each.policy.boards ?? ["*"]).join(", ")],
    ["Applied", (each) => [`${each.applied_by}, `, time(each.applied_at)]],
    ["Rules", (each) => each.policy.rules.length],
    ["Version", (each) => each.number],
  ];
  return [
    heading("Policies", "Rules on any tool, for many boards. Nothing said in a conversation changes them.",
      isOperator() && html("a.button.primary", { href: address({ view: "policy" }) }, "Write a policy")),
    answer.policies.length
      ? table(columns, answer.policies, (each) => each.policy.name)
      : empty("There is no policy yet.", "A board's own rules are on its page, under ", link({ view: "boards" }, "Boards"), "."),
  ];
}

export async function policy({ name, version }) {
  if (!name) return [heading("New policy", "Rehearse it on past traffic before you apply it."), isOperator() ? editor(EXAMPLE) : empty("Only an operator can write one.")];
  const { versions, number: shown, text, rules } = await get(path`policies/${name}/versions`, { version });
  const [latest] = versions, isLatest = shown === latest.number;
  const columns = [
    ["Version", (each) => link({ view: "policy", name, version: each.number }, `Version ${each.number}`)],
    ["Mode", (each) => (each.rules ? mode(each.mode) : badge(["No rules", "hollow"]))],
    ["Applied by", (each) => each.applied_by],
    ["At", (each) => time(each.applied_at)],
    ["Rules", (each) => each.rules],
  ];
  return [
    heading(name, isLatest ? `Version ${shown}, the latest.` : `Version ${shown}, which is not in force. Apply its text to go back to it.`,
      isOperator() && latest.rules > 0 && actionButton(removal(name))),
    section("Rules", rules.length ? html("div.card.flush", rules.map((each) => ruleRow(each, { isListed: true }))) : empty("This version has no rules.")),
    section("Text", isOperator() ? editor(text) : html("pre.card", text)),
    section("Versions", table(columns, versions, (each) => each.number)),
  ];
}

const removal = (name) => ({
  label: "Remove", about: name, effect: "Ends this policy. Its versions stay, and can be applied again.", fields: () => [],
  warning: "None of its rules will bind any board.", run: () => send(path`policies/${name}`, undefined, "DELETE"), done: "The policy is removed.",
});

function editor(text) {
  const draft = html("textarea", { rows: Math.min(text.split("\n").length + 1, 24), spellcheck: "false", "aria-label": "The policy, in YAML or JSON" }, text);
  const period = html("select", { "aria-label": "Traffic to rehearse on" }, Object.entries(PERIODS).map(([label, value]) => html("option", { value }, label)));
  const result = html("div", { role: "status" });
  const showingErrors = (work) => () => work().catch((error) => result.replaceChildren(html("p.error", sentence(error.message))));
  const rehearse = async () => {
    result.replaceChildren(html("p.dim", "Rehearsing…"));
    const since = period.value ? new Date(Date.now() - period.value * DAY_MILLISECONDS).toISOString() : null;
    result.replaceChildren(rehearsal(await send("policy-drafts/rehearse", { text: draft.value, since })));
  };
  const apply = async () => confirmAction(application(await send("policy-drafts/check", { text: draft.value }), await get("policies")));
  draft.oninput = () => result.replaceChildren(); // It was about another text.
  return html("div.card.editor", { "data-own": "editor" }, draft,
    html("div.actions", period, html("button", { onclick: showingErrors(rehearse) }, "Rehearse"), html("button.primary", { onclick: showingErrors(apply) }, "Apply")),
    result);
}

function application(draft, { policies: inForce }) {
  const old = inForce.find((each) => each.policy.name === draft.name), kept = new Set(draft.rules.map((each) => each.id));
  const dropped = (old?.policy.rules ?? []).map((each) => each.id).filter((each) => !kept.has(each));
  const does = draft.mode === "enforce" ? "is enforced at once" : "observes, and stops nothing,";
  return {
    label: "Apply the policy", about: draft.name, fields: () => [], done: "The policy is applied.",
    effect: `${old ? `It replaces version ${old.number}, and` : "It"} ${does} on boards ${draft.boards.join(", ") || "(none)"}.`,
    warning: dropped.length > 0 && `These rules end: ${dropped.join(", ")}.`,
    async run() {
      const receipt = await send(path`policies/${draft.name}`, draft, "PUT");
      go({ view: "policy", name: draft.name });
      return receipt;
    },
  };
}

function rehearsal({ calls, changed, rules, changes }) {
  const columns = [["Rule", (each) => each.rule], ["Calls it meets now", (each) => each.in_force ?? 0], ["With this draft", (each) => each.new ?? 0]];
  const change = (each) => html("li.turn",
    html("p", badge([`${each.was.outcome} → ${each.now.outcome}`, each.now.outcome === "allow" ? "warn" : "accent"]), " ", html("code", each.call)),
    meta(each.agent, each.board, time(each.time), each.ran ? "It ran" : "It was stopped", link({ receipt: each.receipt_id }, "Investigate")));
  return html("div",
    html("p.strong", `Of ${counted(calls, "call")}, ${number(changed)} would go otherwise if this draft were enforced. Nothing was changed.`),
    rules.length > 0 && table(columns, rules, () => null),
    changed > 0 && html("ol.card.flush", changes.map(change)),
    changed > changes.length && html("p.dim", `These are the first ${changes.length}. `, html("code", "scorekeeper policy rehearse --json"), " lists all."));
}
