import os
import shutil
import signal

import pytest

from scorekeeper.events.errors import Unavailable
from scorekeeper.events.inputs import Erase
from scorekeeper.events.log.board_keys import BoardKeys
from scorekeeper.events.stages import Reading
from scorekeeper.events.turn import Caller, Turn
from scorekeeper.events.wire import Topic, decode, encode
from scorekeeper.services import door
from tests.erasure.kit import call, files_with, lines, planted
from tests.support import kafka
from tests.support.processes import eventually
from tests.support.turns import decision, human, record, said


def test_a_key_is_destroyed_for_every_process_and_a_lost_one_is_not_taken_for_that(tmp_path):
    writer, reader = BoardKeys(tmp_path), BoardKeys(tmp_path)
    sealed, other = writer.seal("shop", b"a word"), writer.seal("kept", b"another")
    assert b"a word" not in sealed
    assert reader.open(sealed) == (b"a word", 0)
    assert reader.open(altered := sealed[:-1] + bytes([sealed[-1] ^ 1])).value == altered
    [key] = writer.earlier("shop", 5)
    os.link(key, tmp_path / "same-blocks")
    writer.destroy("shop", 5)
    assert (reader.open(sealed), writer.seal("shop", b"late", 4), reader.open(other).value) == (None, None, b"another")
    assert (tmp_path / "same-blocks").read_bytes() == b""
    writer.earlier("kept", 1)[0].unlink()
    with pytest.raises(Unavailable, match="missing or damaged"):
        reader.open(other)


@pytest.mark.kafka
def test_plain_topics_keep_the_records_and_erase_says_so(broker, fleet, board):
    word = f"plain{os.urandom(4).hex()}"
    with fleet.service() as service:
        record(service, *planted(board, word))
        root = fleet.run("checkpoint", "--board", board).stdout.splitlines()[2]
        claims = [(decode(Reading, each.value), each.value) for each in service.log.read(Topic.CLAIMS, board=board)]
        answer = fleet.json("erase", "--board", board, "--yes")
        assert answer["receipt"]["erased"]["root"] == root
        assert all(kafka.topic(fleet, each) in answer["remains"][0] for each in Topic)
        assert files_with(word, broker.folder)
        service.log.append(Topic.CLAIMS, claims)  # As if Kafka delivered them again.
        assert record(service, human("Never push.", board=board, turn_id="order")).sequence == 6
        eventually(lambda: not files_with(word, fleet.home))
        service.replay()
        assert (files_with(word, fleet.home), service.views.halts().get(board)) == ([], None)
        assert decision(service, "git push", board=board) == "deny"
    assert "board keys need new ones" in fleet.run("init", "--board-keys", status=2).stderr


@pytest.mark.kafka
def test_with_keys_no_segment_and_no_home_yields_the_word(broker, tmp_path):
    word = f"sealed{os.urandom(4).hex()}"
    with kafka.fleet(broker, tmp_path, 2, flags=["--board-keys"]) as fleet, fleet.service() as service:
        with fleet.service(KAFKA="") as embedded:  # A board that was erased before it moved to Kafka.
            record(embedded, *planted("moved", word))
            embedded.command(Caller(board="moved", agent="operator"), Erase())
            record(embedded, human("Never rebase.", board="moved"))
        fleet.run("migrate")
        workers, second = kafka.start_workers(fleet), {"HOME": tmp_path / "second"}
        assert "SCOREKEEPER_BOARD_KEYS" in fleet.run("boards", status=2, **second).stderr
        gateway = fleet.serve(BOARD_KEYS=fleet.home / "keys/boards", **second)
        gateway("/v1/turns?wait=true&timeout=120", [*planted("shop", word), human("Never push.", board="kept")])
        service.log.add_dead_letters([door.dead_letter("a file", "bad", word.encode(), "agent", "shop")])
        other, homes = lines(fleet, "kept"), (fleet.home, second["HOME"])
        assert word in lines(fleet, "shop")
        assert all(files_with(word, each) for each in homes)

        # A turn that gets the old key and lands behind the erasure must outlive it.
        workers["extractor"].send_signal(signal.SIGSTOP)
        order = service.send(Caller(board="shop", agent="operator"), Erase(), "operator")
        behind = door.admit(Turn(**human("Never deploy.", board="shop")), "harness")
        service.log.append(Topic.TURNS, [(behind, encode(behind))])
        workers["extractor"].send_signal(signal.SIGCONT)
        erasure, _ = service.receipts([order, behind], 120)
        eventually(lambda: not service.log.is_erasing("shop", erasure.sequence) and not files_with(word, *homes))

        def readable():
            values = [each.value for topic in Topic for each in service.log.read(topic)]
            return b"".join(values).decode() + repr(list(service.log.dead_letters()))

        assert (files_with(word, broker.folder), word in readable()) == ([], False)
        assert gateway.gate("git push", "kept")["decision"] == "deny"
        assert [each["claim"] for each in gateway("/v1/boards/shop")["commitments"]] == ["Never deploy."]

        for each in workers.values():  # The workers start again from what can still be read.
            each.kill()
            each.wait()
        shutil.rmtree(fleet.home / "state")
        kafka.start_workers(fleet)
        gateway("/v1/turns?wait=true&timeout=120", said(f"Back, {word}.", board="shop"))
        root = fleet.run("checkpoint", "--board", "shop").stdout.splitlines()[2]
        answer = call(fleet, "erase", board="shop")
        assert answer["receipt"]["erased"]["root"] == root
        assert ["before `migrate`" in each for each in answer["remains"]] == [True]
        assert gateway.gate("git rebase main", "moved")["decision"] == "deny"
        fleet.run("replay")
        eventually(lambda: not files_with(word, *homes))
        assert (files_with(word, broker.folder), word in readable()) == ([], False)
        assert lines(fleet, "kept").startswith(other)
        assert sorted(each["size"] for each in fleet.json("verify")["erasures"]) == [4, 4, 7]
