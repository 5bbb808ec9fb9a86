"""Each export is read by someone else's code, where there is any."""

import json

import pytest
from obsigna import AgentReceipt, verify_chain
from prov.model import ProvActivity, ProvDerivation, ProvDocument

from tests.support.turns import drift_story, human, record


@pytest.fixture(autouse=True)
def history(service):
    record(service, *drift_story(), human('Switch to MongoDB, as "they" \\ said.', agent="<a> b"))


def test_prov_reads_the_turtle(project):
    document = ProvDocument.deserialize(content=project.run("export", "prov").stdout, format="rdf", rdf_format="turtle")
    assert len(list(document.get_records(ProvActivity))) == 4
    assert len(list(document.get_records(ProvDerivation))) == 2  # The agent's drift derives from nothing.


def test_obsigna_verifies_the_agent_receipts(project):
    [key] = [each.read_text() for each in project.home.glob("keys/*.pub")]
    documents = [json.loads(line) for line in project.run("export", "agent-receipts").stdout.splitlines()]
    assert verify_chain([AgentReceipt.model_validate(each) for each in documents], key, expected_length=4).valid
    documents[1]["credentialSubject"]["outcome"]["status"] = "failure"
    assert not verify_chain([AgentReceipt.model_validate(each) for each in documents], key).valid


def test_xaif_has_a_conflict_node_between_the_two_claims(project):
    graph = json.loads(project.run("export", "xaif").stdout)["AIF"]
    nodes = {each["nodeID"]: each for each in graph["nodes"]}
    [conflict] = [number for number, each in nodes.items() if each["type"] == "CA"]
    assert [nodes[each["fromID"]]["text"] for each in graph["edges"] if each["toID"] == conflict] == [
        "I'll store it in MongoDB."
    ]
    assert [nodes[each["toID"]]["text"] for each in graph["edges"] if each["fromID"] == conflict] == [
        "Use PostgreSQL as the database."
    ]
    assert [each["type"] for each in nodes.values()].count("L") == len(graph["locutions"]) == 3
