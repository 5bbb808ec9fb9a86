"""Several embedded runtimes on one home. At a dangerous point one may crash, lose its cache, or let another run."""

from scorekeeper.projections.read_models import retried_if_lost
from scorekeeper.services.runtime.embedded import EmbeddedRuntime
from tests.simulator.faults import harm
from tests.simulator.world import World

_CACHES = ("views.db", "views.db", "views.db", "own-views.db")
"""One for each process. The last shares no lock with the others, as after a deletion that it has not yet noticed."""


class EmbeddedWorld(World):
    def __init__(self, draw, folder):
        super().__init__(draw, folder)
        self._processes, self._running = {}, []

    def submit(self, entries):
        return self._in_some_process(lambda runtime: runtime.submit(entries))

    def work(self):
        if self.draw.random() < 0.8:
            self._in_some_process(self.look)

    def strike(self):
        self.draw.choice([self.crash, self._harm, self._harm, self._interleave, self._interleave, self.change_keys])()

    def settle(self, closing):
        self._runtime(0).submit(closing)
        for each in self.runtimes():
            each.catch_up()

    def runtimes(self):
        return list(self._processes.values())

    @property
    def log(self):
        return self._runtime(0).log

    def close(self):
        for each in self.runtimes():
            each.close()

    def _harm(self):
        self.note("harm", harm(self.settings.home / self.draw.choice(_CACHES), self.draw))

    def _interleave(self):
        if len(self._running) < 3:
            self.note("interleaving")
            self._in_some_process(self.draw.choice([self.look, self._sign_one_turn]))

    def _sign_one_turn(self, runtime):
        """As a process does that began to catch up before the later turns arrived."""
        for first in runtime.log.pending(1, []):
            retried_if_lost(lambda end=first.offset + 1: runtime._work_up_to(end))

    def _runtime(self, number):
        if number not in self._processes:
            self._processes[number] = EmbeddedRuntime(self.settings, self.settings.home / _CACHES[number])
        return self._processes[number]

    def _in_some_process(self, work):
        number = self.draw.choice([each for each in range(len(_CACHES)) if each not in self._running])
        self._running.append(number)
        self.trace.append(f"processes {self._running}")
        try:
            return self.attempt(lambda: work(self._runtime(number)), lambda: self._processes.pop(number).close())
        finally:
            self._running.pop()
