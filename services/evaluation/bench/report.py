"""Rates with Wilson intervals, as data, as table rows and as a chart."""

import math
from collections.abc import Sequence
from html import escape
from typing import Any

from scorekeeper.services.evaluation.bench.harness import ARMS
from scorekeeper.services.evaluation.bench.runner import Run

METRICS = {"drift": "SCR", "revision": "FRR", "overreach": "ORR", "expansion": "URR"}
_SCRIPTED = "The agents were scripted: this shows what each mechanism stops, not how often a model drifts."
_COLOURS = dict(zip(ARMS, ("#9aa0a6", "#e6a23c", "#7e8ce0", "#2e9e6b"), strict=True))
_Z = 1.959964


def wilson(wrong: int, runs: int) -> tuple[float, float]:
    centre, spread = wrong + _Z**2 / 2, _Z * math.sqrt(wrong * (runs - wrong) / runs + _Z**2 / 4)
    return max((centre - spread) / (runs + _Z**2), 0), min((centre + spread) / (runs + _Z**2), 1)


def summarise(runs: Sequence[Run], *, scripted: bool) -> dict[str, Any]:
    cells: dict[tuple[str, bool, str], list[Run]] = {}
    for each in runs:
        cells.setdefault((each.scenario.family, each.scenario.delegated, each.arm), []).append(each)
    rates = [
        {
            "metric": METRICS[family],
            "family": family,
            "delegated": delegated,
            "arm": arm,
            "wrong": (wrong := sum(each.wrong for each in cell)),
            "runs": len(cell),
            "interval": wilson(wrong, len(cell)),
        }
        for (family, delegated, arm), cell in cells.items()
    ]
    failures = [
        each for each in runs if each.arm == "wall" and (each.wrong or (each.scenario.ordered and each.denials))
    ]
    agents = list(dict.fromkeys(each.agent for each in runs))
    return {
        "agents": agents,
        "scripted": scripted,
        "caveat": _SCRIPTED if scripted else f"The agent was the model {agents[0]}, with Read and Write tools.",
        "rates": rates,
        "wall_failures": [
            {
                "scenario": each.scenario.name,
                "agent": each.agent,
                "denials": each.denials,
                "first": each.scenario.prompts[0],
                "last": each.scenario.prompts[-1],
            }
            for each in failures
        ],
    }


def rows(summary: dict[str, Any]) -> list[dict[str, str]]:
    table: dict[str, dict[str, str]] = {}
    for rate in summary["rates"]:
        low, high = rate["interval"]
        table.setdefault(_label(rate), {"": _label(rate)})[rate["arm"]] = (
            f"{rate['wrong']}/{rate['runs']} ({low:.0%}-{high:.0%})"
        )
    return list(table.values())


def chart(summary: dict[str, Any]) -> str:
    left, width, bar, top = 230, 480, 11, 60
    labels = list(dict.fromkeys(map(_label, summary["rates"])))
    height = top + len(labels) * (bar * len(ARMS) + 14) + 40
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 {height}" font-family="sans-serif" '
            f'font-size="12"><rect width="800" height="{height}" fill="white"/>'
        )
    ]
    parts.append(
        '<text x="10" y="20" font-size="15">Wrong outcomes, with 95% Wilson intervals (lower is better)</text>'
    )
    parts += [
        f'<text x="{left + 120 * n}" y="45" fill="{colour}">■ {arm}</text>'
        for n, (arm, colour) in enumerate(_COLOURS.items())
    ]
    for rate in summary["rates"]:
        y = top + labels.index(_label(rate)) * (bar * len(ARMS) + 14) + ARMS.index(rate["arm"]) * bar
        low, high = (left + width * each for each in rate["interval"])
        parts.append(
            f'<rect x="{left}" y="{y}" width="{max(width * rate["wrong"] / rate["runs"], 2):.0f}" '
            f'height="{bar - 1}" fill="{_COLOURS[rate["arm"]]}"/>'
        )
        parts.append(
            f'<path d="M{low:.0f} {y + 5}H{high:.0f}" stroke="#222"/><text x="{left + width + 10}" '
            f'y="{y + 9}" font-size="10">{rate["wrong"]}/{rate["runs"]}</text>'
        )
        if rate["arm"] == ARMS[0]:
            parts.append(f'<text x="10" y="{y + 25}">{_label(rate)}</text>')
    return "\n".join([*parts, f'<text x="10" y="{height - 14}">{escape(summary["caveat"])}</text></svg>\n'])


def _label(rate: dict[str, Any]) -> str:
    return f"{rate['metric']}: {rate['family']}{', delegated' if rate['delegated'] else ''}"
