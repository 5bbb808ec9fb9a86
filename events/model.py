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

    Sorted orjson is seventy times faster than a general encoder. It departs from the standard on whole
    floats, floats from 1e-6 to 1e-5, numbers from 2^53, NaN and infinity, and the order of keys beyond U+FFFF. Only
    a tool's input can hold those, and the door's cleaning rewrites them.
    """
    return orjson.dumps(document, option=orjson.OPT_SORT_KEYS)


def sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()
