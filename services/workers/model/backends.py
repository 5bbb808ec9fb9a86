"""The three ways to ask a model. Each is used only when the user has named it."""

import json
import os
import subprocess
import tempfile
import urllib.error
import urllib.request
from typing import Literal, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel, Field, ValidationError

from scorekeeper.events.errors import BadConfig, ScorekeeperError
from scorekeeper.events.json_values import mapping, mappings, word
from scorekeeper.services.config.markers import INSIDE_MODEL
from scorekeeper.services.config.settings import Settings

Shape = TypeVar("Shape", bound=BaseModel)

MAX_ANSWER_TOKENS = 2000
_PASSING_TROUBLE = frozenset({401, 402, 403, 404, 408, 409, 429})
"""A wrong key or model name is among them, so that it can be mended without losing turns."""


class Outage(ScorekeeperError):
    """The model could not be asked. Asking later may work."""


class Unusable(ScorekeeperError):
    """The model answered, but not with a reading. Its tokens were spent all the same."""

    def __init__(self, message: str, tokens: tuple[int, int] = (0, 0)) -> None:
        super().__init__(message)
        self.tokens = tokens


class Completion(NamedTuple):
    text: str
    tokens: tuple[int, int]
    """In and out."""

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


def _failure(status: int) -> ScorekeeperError:
    return (Outage if status in _PASSING_TROUBLE or status >= 500 else Unusable)(
        f"the model's server answered {status}"
    )


class Anthropic:
    def __init__(self, config: ModelConfig) -> None:
        import anthropic

        self.name = config.model or "claude-haiku-5-5"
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
                max_tokens=MAX_ANSWER_TOKENS,
                system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
                messages=[{"role": "user", "content": question}],
                output_config={"format": {"type": "json_schema", "schema": anthropic.transform_schema(schema)}},
            )
        except anthropic.APIConnectionError as error:
            raise Outage(f"the model's server did not answer: {type(error).__name__}") from None
        except anthropic.APIStatusError as error:
            raise _failure(error.status_code) from None
        tokens = (
            message.usage.input_tokens + (message.usage.cache_read_input_tokens or 0),
            message.usage.output_tokens,
        )
        if message.stop_reason != "end_turn":
            raise Unusable(f"the model stopped with {message.stop_reason}", tokens)
        return Completion("".join(block.text for block in message.content if block.type == "text"), tokens)


class OpenAiCompatible:
    def __init__(self, config: ModelConfig) -> None:
        self.name, self._config = config.model or "qwen3:8b", config

    def ask(self, system: str, question: str, schema: type[BaseModel]) -> Completion:
        body = {
            "model": self.name,
            "max_tokens": MAX_ANSWER_TOKENS,
            "temperature": 0,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": question}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reading", "schema": schema.model_json_schema()},
            },
        }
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
            raise _failure(error.code) from None
        except (OSError, ValueError) as error:
            raise Outage(f"the model's server did not answer: {type(error).__name__}") from None
        choice, tokens = (
            next(iter(mappings(answer.get("choices"))), {}),
            _tokens(answer, "prompt_tokens", "completion_tokens"),
        )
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
            with tempfile.TemporaryDirectory() as empty:  # Or it would read the project's instructions.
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
        return Completion(word(answer, "result"), _tokens(answer, "input_tokens", "output_tokens"))


def _tokens(answer: dict[str, object], inward: str, outward: str) -> tuple[int, int]:
    counts = [word(mapping(answer.get("usage")), name) for name in (inward, outward)]
    first, second = (int(each) if each.isdecimal() else 0 for each in counts)
    return first, second
