"""Tokens, made and revoked in this process as `scorekeeper token` does."""

from scorekeeper.services.cli.options import ask


class Tokens:
    def __init__(self, settings):
        self._settings = settings

    def create(self, name, role, boards=(), **limits):
        return ask(self._settings, "create_token", {"name": name, "role": role, "boards": boards, **limits})["token"]

    def revoke(self, name):
        return ask(self._settings, "revoke_token", name=name)

    def listed(self):
        return ask(self._settings, "tokens")["tokens"]
