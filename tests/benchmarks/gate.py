"""The gate in process, as a board grows, and on the worst inputs."""

from functools import partial
from string import ascii_lowercase

from scorekeeper.events.turn import GateRequest
from tests.benchmarks.timing import interleaved, percentile, seconds
from tests.support.processes import Project
from tests.support.turns import human, record

FUNCTION = (
    'def total_{0}(order):\n    """Sum the lines."""\n    return sum(line.price * line.count for line in '
    'order.lines if line.kind != "note")\n\n\n'
)
RULES = (
    "Never edit archive{number}/.",
    "The part{letters} service uses MySQL.",
    "Never use `pkg{number}x`.",
    "Don't rename `field_{number}`.",
)


def _order(number):
    letters = "".join(ascii_lowercase[int(digit)] for digit in str(number))  # A component's name has no digits.
    return RULES[number % len(RULES)].format(number=number, letters=letters)


def _request(project, name, **given):
    return GateRequest(agent="main", cwd=str(project.folder), tool={"name": name, "input": given})


def measure(folder):
    code = "import psycopg\n" + "".join(map(FUNCTION.format, range(38)))
    with Project(folder) as project, project.service() as service:
        project.write("app/orders.py", "import os\nPLACE = 1\n")
        edit = _request(project, "Edit", file_path="app/orders.py", old_string="PLACE = 1\n", new_string=code)
        works = {}
        for size in (10, 10_000):
            orders = ["Use PostgreSQL.", *map(_order, range(1, size))]
            record(service, *(human(each, board=str(size)) for each in orders))
            assert service.board(str(size)).count(live=True) == size
            works[size] = partial(service.judge, edit.model_copy(update={"board": str(size)}))
        interleaved(works, 50)
        for size, samples in interleaved(works, 3000).items():
            yield (
                f"a {len(code)}-byte edit, {size} commitments: p50 {1000 * percentile(samples, 0.5):.2f} ms, p99 "
                f"{1000 * percentile(samples, 0.99):.2f} ms"
            )
        late = _request(
            project, "Edit", file_path="app/orders.py", old_string="PLACE = 1\n", new_string=code + "print(1)\n"
        )
        [samples] = interleaved({"": lambda: service.judge(late)}, 1000).values()
        yield (
            "the same with a construct at its end, so that all of it is scanned: p99 "
            f"{1000 * percentile(samples, 0.99):.2f} ms"
        )
        worst = {
            "a 5 MB write": _request(project, "Write", file_path="a.py", content=code * 1000),
            "a 5 MB write of broken code": _request(
                project, "Write", file_path="a.ts", content="import a from 'b' ((( <a {[ `" * 170_000
            ),
            "a command nested 50,000 deep": _request(project, "Bash", command="$(" * 50_000 + "ls" + ")" * 50_000),
            "a 5 MB command": _request(project, "Bash", command="echo x > a.py && " * 300_000),
        }
        for name, request in worst.items():
            yield f"{name}: {seconds(lambda request=request: service.judge(request)):.2f} s"
