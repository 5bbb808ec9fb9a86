"""W3C PROV-O, as Turtle: a turn is an activity, and a commitment an entity that it generated."""

import json
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.stages import Receipt

_PREFIXES = """@prefix prov: <http://www.w3.org/ns/prov#> .
@prefix dcterms: <http://purl.org/dc/terms/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix sk: <urn:scorekeeper:> .

sk:human a prov:Agent, prov:Person .
"""


def turtle(receipts: Iterable[Receipt]) -> Iterator[str]:
    yield _PREFIXES
    agents: set[str] = set()
    statuses: dict[str, str] = {}
    for receipt in receipts:
        turn, agent = _name(receipt.receipt_id), _name("agent-" + receipt.agent)
        if agent not in agents:
            agents.add(agent)
            yield f"{agent} a prov:Agent, prov:SoftwareAgent ; rdfs:label {_text(receipt.agent)} .\n"
        cause = f" ; prov:wasInformedBy {_name(receipt.parent_receipt_id)}" if receipt.parent_receipt_id else ""
        yield (
            f'{turn} a prov:Activity ; prov:startedAtTime "{receipt.time}"^^xsd:dateTime ; prov:wasAssociatedWith '
            f"{agent}{cause} .\n"
        )
        if receipt.credential:
            yield f"{turn} sk:credential {_text(receipt.credential)} ; sk:role {_text(receipt.role)} .\n"
        for source in map(_name, receipt.relied_on):
            yield f"{turn} prov:wasInformedBy {source} ; sk:reliedOn {source} .\n"
        for each in receipt.commitments:
            yield from _commitment(each, turn, agent, is_new=each.id not in statuses)
            statuses[each.id] = each.status
    yield from (f"{_name(name)} sk:status {_text(status)} .\n" for name, status in statuses.items())


def _commitment(commitment: Commitment, turn: str, agent: str, *, is_new: bool) -> Iterator[str]:
    entity, source = _name(commitment.id), commitment.entitlement.source
    if is_new:
        author = "sk:human" if source in ("operator", "human", "instructions", "customer") else agent
        yield (
            f"{entity} a prov:Entity ; rdfs:label {_text(commitment.claim)} ; prov:wasGeneratedBy {turn} ; "
            f"prov:wasAttributedTo {author} .\n"
        )
        if source != "agent":  # An agent's bare word derives from nothing.
            words = _name(commitment.id + "-quote")
            yield (
                f"{words} a prov:Entity ; prov:value {_text(commitment.entitlement.quote)} .\n{entity} "
                f"prov:wasDerivedFrom {words} .\n"
            )
        yield from (f"{entity} sk:conflictsWith {_name(each)} .\n" for each in commitment.conflicts_with)
    if commitment.superseded_by:
        yield (
            f"{entity} dcterms:isReplacedBy {_name(commitment.superseded_by)} "
            f".\n{_name(commitment.superseded_by)} dcterms:replaces {entity} .\n"
        )
    if not commitment.live:
        yield f"{entity} prov:wasInvalidatedBy {turn} .\n"


def _name(local: str) -> str:
    return f"<urn:scorekeeper:{quote(local, safe='')}>"


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # JSON's string escapes are all Turtle's too.
