"""`scorekeeper-mcp`: the board, as tools for an agent.

Every call has an agent's authority, whatever its `source` says. A change that needs more is put to the human.
"""

from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import AcceptedElicitation, Context, Elicit, ElicitationResult, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

from scorekeeper.events.commitment import Commitment, Kind
from scorekeeper.events.errors import ScorekeeperError
from scorekeeper.events.json_values import Json, mapping, word
from scorekeeper.projections import scoreboard
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.projections.text import one_line
from scorekeeper.services.adapters.claude_code.speakers import MAIN_AGENT
from scorekeeper.services.client.transport import Transport, open_transport
from scorekeeper.services.config.settings import Settings


class Approval(BaseModel):
    approve: bool = Field(description="Make this change to the board")


class Connection:
    """The server's connection to the board, opened at the first call."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _transport(self) -> Transport:
        return open_transport(self._settings)

    def call(self, operation: str, body: Any = None, /, **parameters: str) -> Any:
        try:
            return self._transport.call(operation, body, board=self._settings.board, **parameters)
        except ScorekeeperError as error:
            raise ToolError(str(error)) from None

    def actor(self, context: Context) -> Json:
        """Sub-agents share one server, so the pre-tool-use hook notes who is making each call."""
        call_id = word(mapping(context.request_context.meta), "claudecode/toolUseId")
        if call_id and (path := self._settings.home / "hooks.db").exists():
            with closing(HookState(path)) as state:
                if noted := state.recall("caller", call_id):
                    return dict(noted)
        session = self._settings.get("SESSION") or self._settings.environment.get("CLAUDE_CODE_SESSION_ID", "")
        return {"agent": self._settings.get("AGENT") or (MAIN_AGENT if session else "mcp"), "session": session}

    def act(self, operation: str, context: Context, body: Json, **parameters: str) -> Json:
        """Call an operation as the calling actor, and sum up its receipt."""
        return _outcome(self.call(operation, self.actor(context) | body, **parameters))

    def commitments(self) -> list[Commitment]:
        return [Commitment.model_validate(each) for each in self.call("board")["commitments"]]

    def commitment(self, commitment_id: str) -> Commitment:
        found = next((each for each in self.commitments() if each.id == commitment_id and each.live), None)
        if found is None:
            raise ToolError(f"no standing commitment has the id {commitment_id!r}")
        return found


def build(settings: Settings) -> MCPServer:
    instructions = "The commitments that bind you. Only the human can change or lift one."
    server, connection = MCPServer("scorekeeper", instructions=instructions), Connection(settings)
    for tool in (*_reading_tools(connection), *_writing_tools(connection)):
        server.tool()(tool)
    return server


def _reading_tools(connection: Connection) -> list[Callable[..., Any]]:
    def get_scoreboard() -> str:
        """Every commitment, with its id, backing and status."""
        return "\n".join(scoreboard.markdown_sections(connection.commitments())).strip() or "The board is empty."

    def get_digest(context: Context) -> str:
        """The commitments that bind you, most pressing first."""
        return str(connection.call("digest", **connection.actor(context))["digest"]) or "The board is empty."

    def check_compatibility(claim: str, context: Context, scope: list[str] | None = None) -> Json:
        """Whether a claim would conflict with the board. Nothing is recorded."""
        outcome = connection.act("rehearse", context, {"claim": claim, "scope": scope or []})
        return outcome | {"compatible": not outcome["conflicts"]}

    def get_chain(receipt_id: str) -> Json:
        """What caused a receipt, and what it caused, across agents."""
        chain = connection.call("chain", id=receipt_id)
        shown = ("receipt_id", "parent_receipt_id", "agent", "excerpt", "rulings")
        return {
            side: [{name: each[name] for name in shown} for each in chain[side][cut]]
            for side, cut in (("ancestors", slice(-50, None)), ("descendants", slice(50)))
        }

    return [get_scoreboard, get_digest, check_compatibility, get_chain]


def _writing_tools(connection: Connection) -> list[Callable[..., Any]]:
    def may_supersede(
        old_id: str, claim: str, context: Context, scope: list[str] | None = None
    ) -> Elicit[Approval] | Approval:
        enforced = f" It would be enforced as: {one_line(' '.join(scope))}." if scope else ""
        return _ask(
            context,
            (
                f'The agent asks to replace "{one_line(connection.commitment(old_id).claim)}" with '
                f'"{one_line(claim)}".{enforced}'
            ),
        )

    def may_retract(commitment_id: str, reason: str, context: Context) -> Elicit[Approval] | Approval:
        old = connection.commitment(commitment_id)
        if old.is_own_word(**connection.actor(context)):
            return Approval(approve=False)
        return _ask(context, f'The agent asks to drop "{one_line(old.claim)}". Its reason: {one_line(reason, 300)}')

    def assert_commitment(
        claim: str,
        context: Context,
        kind: Kind = "decision",
        scope: list[str] | None = None,
        source: str = "",
        note: str = "",
        consequences: list[str] | None = None,
    ) -> Json:
        """Record a commitment of your own. Scope tags: topic:WORD, attr:KEY=VALUE, path:GLOB.

        `source` gives no authority.
        """
        return connection.act("pin", context, {"claim": claim, "kind": kind, "scope": scope or []}, role="agent")

    def supersede(
        old_id: str,
        claim: str,
        context: Context,
        answer: Annotated[ElicitationResult[Approval], Resolve(may_supersede)],
        source: str = "",
        note: str = "",
        scope: list[str] | None = None,
    ) -> Json:
        """Ask the human to replace a commitment. Without their approval nothing changes."""
        _require(answer, old_id)
        topics = [tag for tag in connection.commitment(old_id).scope if tag.startswith("topic:")]
        return connection.act("pin", context, {"claim": claim, "scope": scope or topics, "replaces": old_id})

    def challenge(commitment_id: str, reason: str, context: Context) -> Json:
        """Ask what backs a commitment. A rule goes on binding meanwhile."""
        return connection.act("challenge", context, {"reason": reason}, id=commitment_id, role="agent")

    def retract(
        commitment_id: str,
        reason: str,
        context: Context,
        answer: Annotated[ElicitationResult[Approval], Resolve(may_retract)],
    ) -> Json:
        """Take back a claim of your own, or ask the human to drop any other commitment."""
        own = connection.commitment(commitment_id).is_own_word(**connection.actor(context))
        if not own:
            _require(answer, commitment_id)
        return connection.act("withdraw" if own else "retract", context, {"reason": reason}, id=commitment_id)

    return [assert_commitment, supersede, challenge, retract]


def _ask(context: Context, question: str) -> Elicit[Approval] | Approval:
    capabilities = context.client_capabilities
    return (
        Elicit(question, Approval) if capabilities and capabilities.elicitation is not None else Approval(approve=False)
    )


def _require(answer: ElicitationResult[Approval], commitment_id: str) -> None:
    if not (isinstance(answer, AcceptedElicitation) and answer.data.approve):
        raise ToolError(f"The human did not approve, so {commitment_id} stands. Ask them in your reply.")


def _outcome(receipt: Json) -> Json:
    if receipt["problem"]:
        raise ToolError(receipt["problem"])
    rulings = receipt["rulings"]
    made = next((each["commitment_id"] for each in rulings), None)
    return {
        "id": made,
        "receipt_id": receipt.get("receipt_id"),
        "rulings": rulings,
        "conflicts": [old for each in rulings if each["op"] == "BRANCH-CONFLICT" for old in each["against"]],
    }


def main() -> None:
    here = Settings.load()
    root = here.get("ROOT") or here.environment.get("CLAUDE_PROJECT_DIR")
    build(Settings.load(Path(root)) if root else here).run()
