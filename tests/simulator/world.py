"""What the two worlds share: they take a scenario's entries through faults, and keep what is needed to judge them."""

from collections import Counter

from scorekeeper.events.errors import Unavailable
from tests.simulator import homes
from tests.simulator.faults import Crash, dangerous_points
from tests.simulator.scenario import BOARDS


class World:
    def __init__(self, draw, folder):
        self.draw, self.settings = draw, homes.new_home(folder)
        self.fault_rate = draw.choice([0.01, 0.03, 0.08])
        self.trace, self.counts = [], Counter()
        self.acknowledged = set()
        self.seen = []
        """(board, sequence, commitments) as a reader saw them during the run."""

    def run(self, entries, closing):
        """A caller sends an entry until it is acknowledged, and sometimes again after that."""
        with dangerous_points(self.reached):
            done = 0
            while done < len(entries):
                batch = entries[done : done + self.draw.randint(1, 4)]
                repeats = self.draw.sample(entries[:done], min(done, self.draw.choice([0, 0, 2])))
                if self.submit([*repeats, *batch]):
                    self.acknowledged |= {each.receipt_id for each in batch}
                    done += len(batch)
                self.work()
        self.fault_rate = 0
        homes.restore_keys(self.settings)
        self.settle(closing)

    def reached(self, point, weight):
        if self.draw.random() < self.fault_rate * weight:
            self.trace.append(f"{point}:")
            self.strike()

    def note(self, kind, detail=""):
        self.counts[kind] += 1
        self.trace.append(f"  {kind} {detail}")

    def crash(self):
        self.note("crash")
        raise Crash

    def change_keys(self):
        if self.draw.random() < 0.5:
            self.note("lost key")
            homes.lose_key(self.settings, self.draw)
        else:
            homes.restore_keys(self.settings)

    def look(self, runtime):
        runtime.catch_up()
        board = runtime.views.board(self.draw.choice(BOARDS))
        with runtime.views.cache.snapshot():
            seen = (board.name, board.sequence, list(board.commitments()))
        self.seen.append(seen)

    def attempt(self, work, on_crash):
        """Whether the work was done. Being unavailable for now is the only failure that a caller may get."""
        try:
            work()
        except Crash:
            on_crash()
        except Unavailable as error:
            self.note("unavailable", str(error))
        else:
            return True
        return False
