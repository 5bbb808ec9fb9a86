"""The base of every stored model, and its canonical bytes."""

import hashlib
from typing import Any

import orjson
from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        serialize_by_alias=True,
        validate_by_name=True,
        defer_build=True,  # Most processes are short-lived and use few of the models.
    )


def canonical(document: Any) -> bytes:
    """RFC 8785 bytes.

    Sorted orjson is seventy times faster than a general encoder. It departs from the standard only on
    floats, integers from 2^53 and keys beyond U+FFFF, and no signed model can hold those.
    """
    return orjson.dumps(document, option=orjson.OPT_SORT_KEYS)


def sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()
