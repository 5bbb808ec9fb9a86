import json

import pytest
import rfc8785
from cloudevents.core.bindings.kafka import KafkaMessage, from_kafka_event
from cloudevents.core.formats.json import JSONFormat
from hypothesis import given
from hypothesis import strategies as st

from scorekeeper.events.errors import UnknownVersion
from scorekeeper.events.stages import Receipt
from scorekeeper.events.times import parse_instant
from scorekeeper.events.wire import decode, encode, kafka_headers, structured
from tests.support.turns import drift_story, record, said


def test_stored_bytes_are_rfc_8785_whatever_was_said(service):
    @given(st.text(min_size=1))
    def check(text):
        stored = service.views.history.stored(record(service, said(text)).receipt_id)
        assert stored == rfc8785.dumps(json.loads(stored))

    check()


def test_the_cloudevents_sdk_reads_both_modes(service):
    receipt = record(service, *drift_story())
    binary = from_kafka_event(KafkaMessage(dict(kafka_headers(receipt)), b"default", encode(receipt)))
    for event in (binary, JSONFormat().read(None, structured(receipt, encode(receipt)))):
        assert (event.get_id(), event.get_type()) == (receipt.receipt_id, "scorekeeper.receipt.v1")
        assert event.get_extension("causationid") == receipt.parent_receipt_id
        assert event.get_data()["signature"] == receipt.signature


def test_an_event_from_a_newer_release_says_to_upgrade(service):
    with pytest.raises(UnknownVersion, match="upgrade"):
        decode(Receipt, encode(record(service, said("Hello."))).replace(b'"version":2', b'"version":3'))


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-12-25T10:00:00Z",
        "2026-12-25 10:00:00",
        "2026-12-25t11:00:00+01:00",
        "2026/12/25 10:00:00 UTC",
        "Fri, 25 Dec 2026 10:00:00 GMT",
        1798192800,
        1798192800000,
        "1798192800.0",
    ],
)
def test_times_as_people_spell_them(spelling):
    assert parse_instant(spelling) == "2026-12-25T10:00:00.000000Z"
