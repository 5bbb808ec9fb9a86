// An agent's calls to a gateway, typed from its OpenAPI document: npm install && npm run generate && npm run build
import createClient from "openapi-fetch";
import type { paths } from "./scorekeeper.js";

const gateway = createClient<paths>({
  baseUrl: process.env.SCOREKEEPER_URL,
  headers: { Authorization: `Bearer ${process.env.SCOREKEEPER_TOKEN}` },
});
const board = "shop";
const actor = { agent: "coder", session: "c-17", cwd: process.cwd() };

// A 202 means that the turn is stored, but the gate cannot see it yet.
const heard = await gateway.POST("/v1/turns", {
  params: { query: { wait: "true" } },
  body: { board, ...actor, prompt: { from: "human", text: "Fix the typo. Don't push." } },
});
if (heard.response.status !== 200) throw new Error(heard.error?.error ?? "the board is behind");

const briefing = await gateway.GET("/v1/boards/{board}/digest", { params: { path: { board }, query: actor } });
console.log(briefing.data?.digest);

for (const command of ["git status", "git push"]) {
  const { data, error } = await gateway.POST("/v1/boards/{board}/gate", {
    params: { path: { board } },
    body: { ...actor, tool: { name: "Bash", input: { command } } },
    signal: AbortSignal.timeout(10_000),
  });
  if (!data) throw new Error(error.error);
  console.log(`${command}: ${data.decision}`, data.approval_id ?? data.commitment_ids.join());
}
