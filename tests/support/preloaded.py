"""What the fork server loads, once, for all the commands that the tests run."""

import gc
import importlib

from scorekeeper.events.model import Frozen
from scorekeeper.services.cli.main import scorekeeper
from scorekeeper.services.policy.catalogue import Catalogue

for name in scorekeeper.list_commands(None):
    scorekeeper.get_command(None, name)
for name in ("adapters.hooks.projects", "gateway.server", "runtime.embedded", "runtime.pipeline"):
    importlib.import_module(f"scorekeeper.services.{name}")

models = [Frozen]
for model in models:
    model.model_rebuild(raise_errors=False)
    models.extend(model.__subclasses__())
Catalogue.load()
gc.freeze()
