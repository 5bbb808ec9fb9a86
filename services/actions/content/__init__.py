"""What a change to a file's text adds. Comments, documents and whatever was already there decide nothing."""

from collections.abc import Iterator

from scorekeeper.services.actions.content import code, config, manifests
from scorekeeper.services.actions.content.signs import Sign

__all__ = ["Sign", "added_signs"]


def added_signs(path: str, before: str, after: str, *, new: bool) -> Iterator[Sign]:
    before, after = (text.lstrip("\ufeff").replace("\r\n", "\n") for text in (before, after))
    for read in (manifests.signs, config.signs):
        if found := list(read(path, after)):
            earlier = set(read(path, before))
            yield from (sign for sign in dict.fromkeys(found) if sign not in earlier)
    yield from config.disarming(path, before, after)
    yield from code.added_signs(path, before, after, new=new)
