"""The TOML files that lie beside the code."""

import tomllib
from functools import cache
from importlib import resources
from typing import Any


@cache
def read_table(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads(resources.files(package).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
