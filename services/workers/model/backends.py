"""The three model backends. Each is used only when the user has configured it."""

import json
import os
import re
import subprocess
import tempfile
import urllib.error
import urllib.request
from collections.abc import Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel, Field, ValidationError

from scorekeeper.events.errors import BadConfig, ScorekeeperError
from scorekeeper.events.json_values import mapping, mappings, word
from scorekeeper.services.config.markers import INSIDE_MODEL
from scorekeeper.services.config.settings import Settings

Shape = TypeVar("Shape", bound=BaseModel)

_DEFAULT_CLAUDE = "claude-haiku-5-5"
_HOSTED_CONTEXT_TOKENS = 32_000
_LOCAL_CONTEXT_TOKENS = 4096
"""Ollama's default on most machines. It cuts a longer prompt without saying so, and no request can raise it."""
_RETRIED_STATUSES = frozenset({401, 402, 403, 404, 408, 409, 429})
"""A wrong key or model name is among them, so that it can be corrected without losing turns."""
_SPEND_LIMIT = re.compile(r"API usage limits|credit balance is too low")
"""Anthropic reports these with status 400, like a malformed request."""
_SPEND_LIMIT_WAIT_SECONDS = 600
_CLAUDE_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_LONGEST_WAIT_SECONDS = 3600


class Outage(ScorekeeperError):
    """The model could not be asked. Asking later may work."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = min(retry_after, _LONGEST_WAIT_SECONDS)


class Unusable(ScorekeeperError):
    """The model answered, but not with a reading. Its tokens were spent all the same."""

    def __init__(self, message: str, tokens: tuple[int, int] = (0, 0)) -> None:
        super().__init__(message)
        self.tokens = tokens


class Completion(NamedTuple):
    text: str
    tokens: tuple[int, int]
    """Input and output."""

    def parsed(self, shape: type[Shape]) -> Shape:
        """Small models think aloud first, and wrap their JSON in prose or a fence."""
        text = self.text.rpartition("</think>")[2]
        try:
            return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError:
            raise Unusable("the model's answer does not have the shape asked for", self.tokens) from None


class Backend(Protocol):
    name: str

    def ask(self, system: str, question: str, schema: type[BaseModel]) -> Completion: ...


class ModelConfig(BaseModel):
    kind: Literal["openai_compat", "anthropic_api", "claude_cli"] | None = None
    url: str | None = None
    model: str | None = None
    api_key: str | None = Field(default=None, repr=False)
    program: str = "claude"
    timeout_seconds: float = Field(default=60, gt=0)
    concurrency: int = Field(default=4, ge=1, le=32)
    daily_tokens: int = Field(default=2_000_000, ge=0)
    context_tokens: int | None = Field(default=None, ge=_LOCAL_CONTEXT_TOKENS)
    effort: str | None = None

    @property
    def answer_tokens(self) -> int:
        """A model's thinking counts against this too."""
        return self._context_tokens // 4

    @property
    def prompt_tokens(self) -> int:
        return self._context_tokens - self.answer_tokens

    @property
    def _context_tokens(self) -> int:
        is_hosted = self.kind in ("anthropic_api", "claude_cli")
        return self.context_tokens or (_HOSTED_CONTEXT_TOKENS if is_hosted else _LOCAL_CONTEXT_TOKENS)


def model_config(settings: Settings) -> ModelConfig:
    variables = {
        "kind": "MODEL_BACKEND",
        "url": "MODEL_URL",
        "model": "MODEL",
        "api_key": "MODEL_API_KEY",
        "daily_tokens": "MODEL_DAILY_TOKENS",
    }
    return settings.section("backend", ModelConfig, {field: settings.get(name) for field, name in variables.items()})


def open_backend(config: ModelConfig) -> Backend:
    if config.kind == "anthropic_api":
        return Anthropic(config)
    if config.kind == "claude_cli":
        return ClaudeProgram(config)
    if not (config.url or "").startswith(("http://", "https://")):
        raise BadConfig(
            "no model is configured: set SCOREKEEPER_MODEL_URL, or SCOREKEEPER_MODEL_BACKEND to "
            "anthropic_api or claude_cli"
        )
    return OpenAiCompatible(config)


def _failure(status: int, retry_after: str | None, message: str = "") -> ScorekeeperError:
    if _SPEND_LIMIT.search(message):
        return Outage("the account has reached its spend limit, or has no credit", _SPEND_LIMIT_WAIT_SECONDS)
    reason = f"the model's server answered {status}"
    return (
        Outage(reason, _seconds(retry_after or ""))
        if status in _RETRIED_STATUSES or status >= 500
        else Unusable(reason)
    )


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0


class Anthropic:
    def __init__(self, config: ModelConfig) -> None:
        import anthropic

        self.name, self._config = config.model or _DEFAULT_CLAUDE, config
        # Older models reject the parameter, so it is sent unasked only to the one that we know.
        effort = config.effort or ("low" if self.name == _DEFAULT_CLAUDE else None)
        self._effort: Any = {"effort": effort} if effort else {}
        # The worker does its own backing off, so that one reading never holds up another.
        self._client = anthropic.Anthropic(
            api_key=config.api_key, base_url=config.url, timeout=config.timeout_seconds, max_retries=0
        )
        if not (self._client.api_key or self._client.auth_token):
            raise BadConfig("the anthropic_api backend needs ANTHROPIC_API_KEY or SCOREKEEPER_MODEL_API_KEY")

    def ask(self, system: str, question: str, schema: type[BaseModel]) -> Completion:
        import anthropic

        try:
            # Not `parse`, which raises on a cut answer before its stop reason can be read.
            message = self._client.messages.create(
                model=self.name,
                max_tokens=self._config.answer_tokens,
                system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
                messages=[{"role": "user", "content": question}],
                output_config={"format": {"type": "json_schema", "schema": anthropic.transform_schema(schema)}}
                | self._effort,
            )
        except anthropic.APIConnectionError as error:
            raise Outage(f"the model's server did not answer: {type(error).__name__}") from None
        except anthropic.APIStatusError as error:
            raise _failure(error.status_code, error.response.headers.get("retry-after"), error.message) from None
        tokens = _tokens(message.usage.model_dump(), _CLAUDE_INPUT, "output_tokens")
        if message.stop_reason != "end_turn":
            raise Unusable(f"the model stopped with {message.stop_reason}", tokens)
        return Completion("".join(block.text for block in message.content if block.type == "text"), tokens)


class OpenAiCompatible:
    def __init__(self, config: ModelConfig) -> None:
        self.name, self._config = config.model or "qwen3:8b", config

    def ask(self, system: str, question: str, schema: type[BaseModel]) -> Completion:
        body = {
            "model": self.name,
            "max_tokens": self._config.answer_tokens,
            "temperature": 0,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": question}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reading", "schema": schema.model_json_schema()},
            },
        } | ({"reasoning_effort": self._config.effort} if self._config.effort else {})
        url = (self._config.url or "").rstrip("/").removesuffix("/chat/completions")
        request = urllib.request.Request(
            f"{url if url.count('/') > 2 else url + '/v1'}/chat/completions",
            json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        if self._config.api_key:
            request.add_unredirected_header("Authorization", f"Bearer {self._config.api_key}")
        try:
            with urllib.request.urlopen(request, timeout=self._config.timeout_seconds) as response:
                answer = mapping(json.load(response))
        except urllib.error.HTTPError as error:
            raise _failure(error.code, error.headers.get("retry-after")) from None
        except (OSError, ValueError) as error:
            raise Outage(f"the model's server did not answer: {type(error).__name__}") from None
        choice = next(iter(mappings(answer.get("choices"))), {})
        tokens = _tokens(answer.get("usage"), ["prompt_tokens"], "completion_tokens")
        if (reason := word(choice, "finish_reason")) not in ("stop", ""):
            raise Unusable(f"the model stopped with {reason}", tokens)
        return Completion(word(mapping(choice.get("message")), "content"), tokens)


class ClaudeProgram:
    def __init__(self, config: ModelConfig) -> None:
        self.name, self._config = config.model or "haiku", config

    def ask(self, system: str, question: str, schema: type[BaseModel]) -> Completion:
        system += (
            "\n\nAnswer with one JSON object of this schema, and nothing "
            f"else:\n{json.dumps(schema.model_json_schema())}"
        )
        bare = [
            "--tools",
            "",
            "--strict-mcp-config",
            "--no-session-persistence",
            "--settings",
            '{"disableAllHooks": true}',
        ]
        command = [
            self._config.program,
            "-p",
            "--model",
            self.name,
            "--output-format",
            "json",
            "--system-prompt",
            system,
            *bare,
        ]
        try:
            with tempfile.TemporaryDirectory() as empty:  # So that it loads no project's instructions.
                done = subprocess.run(
                    command,
                    input=question.encode(),
                    capture_output=True,
                    cwd=empty,
                    env=os.environ | {INSIDE_MODEL: "1"},
                    timeout=self._config.timeout_seconds,
                    check=True,
                )
            answer = mapping(json.loads(done.stdout))
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            raise Outage(f"{self._config.program} did not answer: {type(error).__name__}") from None
        if answer.get("is_error"):
            raise Outage(f"{self._config.program} reported an error")
        return Completion(word(answer, "result"), _tokens(answer.get("usage"), _CLAUDE_INPUT, "output_tokens"))


def _tokens(usage: object, input_fields: Sequence[str], output_field: str) -> tuple[int, int]:
    counts = {name: count for name, count in mapping(usage).items() if isinstance(count, int)}
    return sum(counts.get(name, 0) for name in input_fields), counts.get(output_field, 0)
