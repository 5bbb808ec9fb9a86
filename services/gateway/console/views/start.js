// What a gateway with no receipts shows.
import { addRule } from "../actions.js";
import { isOperator, session } from "../api.js";
import { actionButton } from "../dialog.js";
import { html } from "../dom.js";
import { heading, link } from "../parts/layout.js";

const step = (title, words, more) => html("section.card", html("h2", title), html("p.dim", words), more);

export function gettingStarted() {
  const turn = JSON.stringify({ agent: "main", prompt: { from: "human", text: "Never push." } });
  const token = session.token && ' \\\n  -H "Authorization: Bearer $SCOREKEEPER_TOKEN"';
  return [
    heading("No turns yet", "Begin in any of these ways. This page fills in as turns arrive."),
    step("Send a turn", "Any program can post its agents' prompts, replies and tool calls.", html("pre", `curl ${new URL("v1/turns", location.href)}${token} \\\n  -d '${turn}'`)),
    step("Read a history", "Import the sessions of Claude Code, Codex, Gemini CLI and others.", html("pre", "scorekeeper ingest PATH")),
    step("Follow a coding agent", "Run this in your project, to install the hooks.", html("pre", "scorekeeper init")),
    isOperator() && step("Set the rules first", "A rule binds one board, and a policy binds many.",
      html("div.actions", actionButton(addRule()), link({ view: "policy" }, "Write a policy"))),
  ];
}
