"""The Kafka stages, in the cases that a random run meets too seldom."""

from contextlib import closing

import pytest

from scorekeeper.events.inputs import KeyRotation, Pin
from scorekeeper.events.proof.signing import PrivateKey
from scorekeeper.events.turn import Caller
from scorekeeper.events.wire import Topic, encode
from scorekeeper.services import door
from scorekeeper.services.app import proofs
from scorekeeper.services.config.keyring import Keyring
from tests.simulator import homes
from tests.simulator.kafka import INPUTS, MemoryLog, Worker

NOTE = Pin(claim="Keep it simple.")


class Fleet:
    """Each step starts its workers afresh, with their snapshots."""

    def __init__(self, folder):
        self.settings, self.log, self._done = homes.new_home(folder), MemoryLog(), {}
        self.log.partitions, self.keys = 1, Keyring(self.settings).folder

    def send(self, *commands, board="shop"):
        """Returns how many receipts there are then."""
        for each in commands:
            entry = door.admit_command(Caller(board=board, agent="operator"), each, "operator")
            self.log.send(Topic.TURNS, board, encode(entry))
        for name, topic in INPUTS.items():
            with closing(Worker(name, self.settings, self.log)) as worker:
                records = list(self.log.read(topic))
                worker.poll(records[self._done.get(name, 0) :], generation=0)
                self._done[name] = len(records)
        return len(list(self.log.read(Topic.RECEIPTS)))

    def lose_snapshots(self):
        for each in (self.settings.home / "state").iterdir():
            each.unlink()

    def assert_sound(self):
        homes.restore_keys(self.settings)
        stored = (each.value for each in self.log.read(Topic.RECEIPTS))
        assert proofs.verify(stored, Keyring(self.settings).trust()).fault is None
        self.send()  # The notary clears its mark in the round after the last one that signs.
        assert not list(self.log.dead_letters())


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)


def rotation(key):
    return KeyRotation(public_key=key.public.raw.hex())


def test_a_notary_with_another_key_and_no_snapshot_does_not_sign_a_board_afresh(fleet):
    assert fleet.send(NOTE) == 1
    for each in fleet.keys.iterdir():
        each.unlink()
    (fleet.keys / "signing.pem").write_text(PrivateKey().pem())
    fleet.lose_snapshots()
    assert fleet.send(NOTE) == 1
    homes.restore_keys(fleet.settings)
    assert fleet.send(NOTE) == 3
    fleet.assert_sound()


def test_a_notary_that_has_only_its_private_keys_recovers_a_board_that_changed_key(fleet):
    assert fleet.send(NOTE, rotation(homes.SECOND_KEY), NOTE) == 3
    for each in fleet.keys.glob("*.pub"):
        each.unlink()
    fleet.lose_snapshots()
    assert fleet.send(NOTE) == 4
    fleet.assert_sound()


def test_receipts_signed_before_a_further_key_is_found_missing_are_still_sent(fleet):
    third = PrivateKey()
    assert fleet.send(rotation(homes.SECOND_KEY)) == 1
    (fleet.keys / "second.retired").unlink()
    assert fleet.send(NOTE, rotation(third)) == 1
    assert fleet.send(NOTE, board="blog") == 2
    homes.restore_keys(fleet.settings)
    assert fleet.send(NOTE) == 4
    (fleet.keys / "third.retired").write_text(third.pem())
    assert fleet.send(NOTE) == 6
    fleet.assert_sound()
