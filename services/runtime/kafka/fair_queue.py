"""The order in which a worker takes the records that it has fetched, so that a flood holds up no other board."""

from collections import OrderedDict, deque
from collections.abc import Hashable, Iterator
from itertools import count
from typing import Generic, TypeVar

Item = TypeVar("Item")

MOST_IN_A_BATCH = 250
_BATCH_SECONDS = 0.03
"""Of the processor. A record that arrives waits for the batch under way."""


class FairQueue(Generic[Item]):
    """Boards take turns, and each keeps its order. Every batch must be finished before the next is taken."""

    def __init__(self) -> None:
        self._boards: OrderedDict[Hashable, deque[int]] = OrderedDict()
        self._partitions: dict[Hashable, deque[int]] = {}
        self._unacknowledged: dict[int, Item] = {}
        self._taken: set[int] = set()
        self._numbers, self._batch_size = count(), 1

    def __len__(self) -> int:
        """How many have yet to be taken."""
        return len(self._unacknowledged) - len(self._taken)

    def put(self, partition: Hashable, board: Hashable, item: Item) -> None:
        self._unacknowledged[number := next(self._numbers)] = item
        self._boards.setdefault((partition, board), deque()).append(number)
        self._partitions.setdefault(partition, deque()).append(number)

    def take(self) -> list[Item]:
        numbers: list[int] = []
        while self._boards and len(numbers) < self._batch_size:
            board, waiting = self._boards.popitem(last=False)
            numbers.append(waiting.popleft())
            if waiting:
                self._boards[board] = waiting
        self._taken.update(numbers)
        return [self._unacknowledged[each] for each in sorted(numbers)]

    def finish(self, size: int, seconds: float) -> Iterator[Item]:
        """After a batch, those to acknowledge: in each partition's order, so that no commit passes a waiting record."""
        if size:
            self._batch_size = min(int(_BATCH_SECONDS * size / max(seconds, 1e-6)) + 1, MOST_IN_A_BATCH)
        for numbers in self._partitions.values():
            while numbers and numbers[0] in self._taken:
                self._taken.remove(numbers[0])
                yield self._unacknowledged.pop(numbers.popleft())
