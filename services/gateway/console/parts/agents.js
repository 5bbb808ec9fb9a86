// Each agent's record.
import { html } from "../dom.js";
import { link, table } from "./layout.js";

const COUNTS = ["Turns", "Commitments", "Conflicts", "Unbacked", "Denials", "Reports", "Supported", "Contradicted"];

export const agentTable = (agents, board) => [
  table([
    ["Agent", ({ agent }) => link({ view: "inbox", agent, board }, agent)],
    ...COUNTS.map((label) => [label, (each) => each[label.toLowerCase()]]),
  ], agents, (each) => each.agent),
  html("p.dim.small", "Those with the most findings come first. These count every repeat, so they may add up to more than the findings."),
];
