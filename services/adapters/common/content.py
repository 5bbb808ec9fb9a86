"""Extracts the text from a message's content, in any API's format."""

import re

from scorekeeper.events.json_values import dumped, first, mappings, word

_TEXT_TYPES = frozenset({"", "text", "input_text", "output_text", "inputText", "user-prompt", "system-prompt"})
_THINKING = re.compile(r"\A\s*<(think|thinking|reasoning|scratchpad)>.*?(?:</\1>|\Z)", re.DOTALL)


def texts(content: object) -> list[str]:
    """Text blocks alone: reasoning, images and tool calls are left out."""
    if isinstance(content, str):
        return [content]
    found = []
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, str):
            found.append(block)
        elif isinstance(block, dict) and word(block, "type", "part_kind") in _TEXT_TYPES and not block.get("thought"):
            found.append(word(block, "text", "content"))
    return [text for text in found if text]


def spoken(content: object) -> str:
    """A reply's text without its reasoning, which open models put in a tag at the start."""
    return _THINKING.sub("", "\n".join(texts(content))).strip()


def output_text(result: object) -> str:
    """A tool's result as text, from a message or from a hook's `tool_response`."""
    if result is None or isinstance(result, str):
        return result or ""
    while isinstance(result, dict):
        if "stdout" in result:
            return "\n".join(filter(None, (word(result, "stdout"), word(result, "stderr"))))
        if not isinstance(inner := first(result, "file", "content"), dict | list):
            break
        result = inner
    blocks = mappings(result)
    has_media = any(word(block, "type").endswith(("image", "audio", "document")) for block in blocks)
    return "\n".join(texts(result)) or ("" if has_media else dumped(result))
