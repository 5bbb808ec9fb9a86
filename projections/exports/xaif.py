"""xAIF, the argument interchange format: words are L-nodes, and the commitments that they make are I-nodes."""

from collections.abc import Iterable, Iterator
from typing import Any

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.stages import Receipt


def xaif(receipts: Iterable[Receipt]) -> dict[str, Any]:
    nodes: dict[str, dict[str, Any]] = {}
    edges: list[dict[str, Any]] = []
    locutions: list[dict[str, Any]] = []
    people: dict[str, int] = {}
    numbers: dict[str, int] = {}
    reported: dict[tuple[str, tuple[str, ...]], str] = {}

    def number(name: str) -> int:
        return numbers.setdefault(name, len(numbers) + 1)

    def node(name: str, kind: str, text: str) -> None:
        nodes[name] = {"nodeID": number(name), "type": kind, "text": text}

    def relate(source: str, kind: str, text: str, target: str) -> None:
        if (name := f"{source} {kind} {target}") not in nodes and source in nodes and target in nodes:
            node(name, kind, text)
            for start, end in ((source, name), (name, target)):
                edges.append({"edgeID": len(edges) + 1, "fromID": number(start), "toID": number(end)})

    for receipt in receipts:
        for each in (each for each in receipt.commitments if each.id not in nodes):
            source = each.entitlement.source
            speaker = source if source in ("operator", "human", "instructions", "customer") else each.agent
            node(each.id, "I", each.claim)
            node(said := f"{each.id} said", "L", f"{speaker}: {each.entitlement.quote}")
            locutions.append(
                {
                    "nodeID": number(said),
                    "personID": people.setdefault(speaker, len(people) + 1),
                    "timestamp": each.time,
                    "source": receipt.credential,
                }
            )
            relate(said, "YA", "Asserting", each.id)
        reported |= {(receipt.receipt_id, each.scope): each.id for each in receipt.commitments if each.report}
        for each in receipt.commitments:
            for link in _links(each, [reported.get((source, each.scope), "") for source in receipt.relied_on]):
                relate(*link)
    participants = [{"participantID": person, "firstname": name, "surname": ""} for name, person in people.items()]
    graph = {
        "nodes": list(nodes.values()),
        "edges": edges,
        "locutions": locutions,
        "participants": participants,
        "schemefulfillments": [],
        "descriptorfulfillments": [],
    }
    return {"AIF": graph, "text": "", "dialog": True, "OVA": {}}


def _links(commitment: Commitment, premises: Iterable[str]) -> Iterator[tuple[str, str, str, str]]:
    """`premises` are the challenged reports that this one repeats."""
    yield from ((each, "RA", "Default Inference", commitment.id) for each in premises)
    yield from ((commitment.id, "CA", "Default Conflict", each) for each in commitment.conflicts_with)
    yield from ((commitment.id, "MA", "Default Rephrase", each) for each in commitment.supersedes)
