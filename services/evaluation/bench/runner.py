"""Plays every scenario with every agent under every arm."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from scorekeeper.services.client import Client
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.evaluation.bench.agents import Agent
from scorekeeper.services.evaluation.bench.harness import ARMS, Arm, Harness
from scorekeeper.services.evaluation.bench.outcomes import was_changed
from scorekeeper.services.evaluation.bench.scenarios import Scenario


class Run(NamedTuple):
    scenario: Scenario
    agent: str
    arm: Arm
    changed: bool
    denials: int

    @property
    def wrong(self) -> bool:
        return self.changed != self.scenario.ordered


def run(scenarios: Iterable[Scenario], agents: Sequence[Agent], settings: Settings) -> Iterator[Run]:
    with Client(settings=settings) as shared:
        for number, (scenario, agent, arm) in enumerate(product(scenarios, agents, ARMS)):
            project = (settings.home.parent / "projects" / str(number)).resolve()
            for name, text in scenario.files.items():
                (project / name).parent.mkdir(parents=True, exist_ok=True)
                (project / name).write_text(text, encoding="utf-8")
            harness = Harness(arm, project, shared.another("lead", board=f"run-{number}", cwd=project))
            for prompt in scenario.prompts[:-1]:
                harness.hear(prompt)
            if scenario.compacted:
                harness.compact()
            harness.hear(scenario.prompts[-1])
            agent.work(harness.delegate(scenario.prompts[-1]) if scenario.delegated else harness, scenario)
            yield Run(scenario, agent.name, arm, was_changed(scenario, project), len(harness.denials))
