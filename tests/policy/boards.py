"""Seeded random boards, with every kind of rule in its odd spellings as well as its usual ones."""

import random

from scorekeeper.events.commitment import Actor
from scorekeeper.events.effects import FOLDER, INCIDENTAL, TREE, Effect
from tests.detector import kit
from tests.policy.naive import NaiveBoard

ACTORS = [Actor(f"a{number}", f"s{number % 3}") for number in range(7)]
_DEEP = "/".join("d" * 45)
_PATHS = [
    ".", "app", "App", "app/db.py", "app/api", "app/api/v1/x.py", "APP/API/y.sql", "docs/a.md", "vendor",
    "vendor/lib.py", "feed/store.py", "orders/db.py", "tests/test_db.py", "pyproject.toml", "web/gen/a.ts", "a.ext7",
    "/etc/hosts", "app/[id]/page.tsx", f"{_DEEP}/.env", f"{_DEEP}/gen/a.py",
]  # fmt: skip
_GLOBS = [
    ".", "app/", "App/api/", "app/db.py", "app/*/v1/", "app/**/*.sql", "*.py", "*.sql", "**/gen/", "**/gen/a.*",
    "**/.env", "{app,docs}/", "app/{api,web}/", "docs/", "vendor/", "vendor/lib.py", "/etc/", "app/[id]/", "?pp/",
    f"{_DEEP}/gen/",
]  # fmt: skip
_COMMANDS = ["terraform apply", "terraform apply -auto-approve", "terraform plan", "deploy.sh prod", "make check"]
_SPELLED_COMMANDS = [*_COMMANDS, "./deploy.sh", "/usr/bin/terraform apply", "'terraform' plan", "terraform\tapply"]
_PACKAGES = ["lodash", "lodash/debounce", "redis", "mongodb", "postgresql"]
_CHOICES = {
    kit.DATABASE: ["postgresql", "mongodb", "mysql", "redis"],
    "messaging.broker": ["rabbitmq", "redis"],
    "floor.python": ["3.9", "3.12"],
}
_ACTS = ["push", "force-push", "commit"]


class RandomBoard:
    """The indexed board and the naive one, given the same inputs."""

    def __init__(self, seed):
        self.draw, self.story, self.naive = random.Random(seed), kit.Story(), NaiveBoard()

    def take(self, turn):
        reading = self.story.reading(**turn)
        self.naive.add(reading, verdict := self.story.take(reading))
        return verdict

    def fill(self, turns):
        for _ in range(turns):
            self.take(self._turn(turns))

    def crowd(self, count):
        """Many rules under each of a few keys, which no call or permission here touches."""
        forms = ["forbid:write=*.ext{}", "forbid:run=terraform w{}", "forbid:push=branch{}"]
        for number in range(count):
            self.take(kit.pin(*(each.format(100 + number) for each in forms)))

    def parent(self, turns):
        """An earlier turn, a later one or none."""
        return self.draw.choice([None, f"#{self.draw.randint(1, turns)}"])

    def _turn(self, turns):
        draw, actor = self.draw, self.draw.choice(ACTORS)
        parent = self.parent(turns)
        link = parent and draw.choice([None, None, None, "delegation", "continuation", "correction"])
        where = {"session": actor.session, "parent": parent, "link": link}
        stated = kit.states(*self._scope(), reach=draw.choice(["board", "lineage"]), partial=draw.random() < 0.2)
        return draw.choice(
            [
                kit.pin(*self._scope()),
                kit.pin(f"permit:{self.target()}"),
                kit.human(stated, to=actor.agent, **where),
                kit.human(stated, to=actor.agent, **where),
                kit.human(kit.permits(f"permit:{self.target()}"), to=actor.agent, **where),
                kit.instructions(stated, file=draw.choice("AB"), to=actor.agent, **where),
                kit.brief(stated, to=actor.agent, **where),
                kit.agent(stated, name=actor.agent, **where),
                kit.agent(kit.does(self.effect()), name=actor.agent, **where),
            ]
        )

    def _scope(self):
        narrowing = self.draw.choice([*[[]] * 5, ["env:test"], ["env:prod"], ["component:feed"], ["component:orders"]])
        return [*(self.rule() for _ in range(self.draw.choice([1, 1, 2]))), *narrowing]

    def rule(self):
        pick = self.draw.choice
        family = pick(list(_CHOICES))
        choice = f"{family.replace('floor.', 'floor:') if 'floor' in family else f'attr:{family}'}="
        requirement = f"require:{pick(['test', 'make check'])}@{pick(_ACTS)}"
        grant = f"path:{pick(_GLOBS)}"
        return pick([*[f"forbid:{self.target()}"] * 3, *[choice + pick(_CHOICES[family])] * 2, grant, requirement])

    def target(self):
        pick = self.draw.choice
        path = f"{pick(['write', 'write', 'create', 'delete', 'read'])}={pick(_GLOBS)}"
        others = [f"run={pick(_SPELLED_COMMANDS)}", f"use={pick(_PACKAGES)}", pick([*_ACTS, "push=main"])]
        return pick([path, path, path, *others, pick(["construct=print", "change=order_id"])])

    def effect(self):
        pick, path, family = self.draw.choice, self.draw.choice(_PATHS), self.draw.choice(list(_CHOICES))
        subject, value, detail = pick(
            [
                *[("write", path, pick(["", "", TREE, FOLDER, INCIDENTAL]))] * 3,
                *[(family, pick(_CHOICES[family]), "")] * 2,
                (pick(["create", "read"]), path, ""),
                ("delete", path, pick(["", TREE])),
                ("run", pick(_COMMANDS), ""),
                ("use", pick(_PACKAGES), ""),
                ("act", pick(_ACTS), pick(["", "main", "topic"])),
                pick([("construct", "print", ""), ("change", "order_id", ""), ("check", "test", "")]),
            ]
        )
        environment = pick(["", "", "test", "production"])
        return Effect(subject=subject, value=value, detail=detail, path=pick([path, ""]), environment=environment)
