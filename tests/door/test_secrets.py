import json
import random

import pytest

from scorekeeper.events.inputs import Pin
from scorekeeper.events.turn import Caller, ToolCall, Turn
from scorekeeper.events.wire import encode
from scorekeeper.services import door
from scorekeeper.services.adapters.common.content import output_text
from scorekeeper.services.adapters.otlp.spans import Span
from scorekeeper.services.door import cleaning
from scorekeeper.services.door.limits import MAX_SECRET_CHARACTERS, Caps
from scorekeeper.services.door.secrets.redaction import all_rules
from scorekeeper.services.gateway.spool import SpanSpool
from tests.support.secrets import BEGIN_KEY, END_KEY, KEY_LINES, PASSWORD, PIECES, PRIVATE_KEY, TOKENS, made_up
from tests.support.turns import human, record, said

GITHUB = TOKENS["GitHub"]
LISTING = "keys:\n" + "\n".join([*TOKENS.values(), f'password = "{PASSWORD}"', PRIVATE_KEY]) + "\n"


def leaks(stored):
    text = stored.decode(errors="replace") if isinstance(stored, bytes) else stored
    secrets = [*TOKENS.values(), PASSWORD, *KEY_LINES]
    return [each[:12] for each in secrets if each[:10] in text or each[-10:] in text]


def admitted(**fields):
    return door.admit(door.validate(Turn, said("", **fields)), "harness")


@pytest.mark.parametrize("vendor", TOKENS)
@pytest.mark.parametrize("text", ["{}", "use {}, please", "({})", "<b>{}</b>", "/x?a={}&b=1", "\x1b[31m{}\x1b[0m"])
def test_a_token_is_redacted_whatever_surrounds_it(vendor, text):
    assert door.redact(text.format(TOKENS[vendor])) == text.format("[REDACTED]")


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        *(
            (text, PASSWORD)
            for text in [
                'password  = "{}"',
                "password\t: {}",
                "'api_key' => '{}',",
                'clientSecret := "{}"',
                'token: str = "{}"',
                'os.environ["DB_PASS"] = "{}"',
                "the password is `{}`",
                "Server=db;Pwd={};Encrypt=yes",
                "GET /items?access_token={}&page=2",
                "<password>{}</password>",
                '<add key="ApiKey" value="{}"/>',
                "- name: DB_PASSWORD\n  value: {}",
                "mysql --password {} shop",
                "deploy --api-key={} --yes",
                "vault login --token '{}'",
                "mysql -u root -p{} shop",
                "sshpass -p '{}' ssh host",
                "docker login -u me -p {}",
                "redis-cli -h cache -a {} ping",
                "curl -s -u me:{} localhost",
                "aws configure set aws_secret_access_key {}",
                "CREATE USER app IDENTIFIED BY '{}';",
                "machine example.com login me password {}",
                "postgres://app:{}@db/shop",
                "Authorization: Basic {}",
            ]
        ),
        ("export PGPASSWORD={}", "correcthorse"),
        ("mysql --password {}", "supersecret"),
        ('password = "{}"', "correct horse battery"),
        ('password = "{}"', 'quote\\"inside'),
        ("password: {}", "Pa$$w0rd"),
        ("password: {}", "hunter32"),
        ("token={} next", made_up(3000)),
        ("Authorization: Bearer {}", made_up(24)),
        ("Cookie: {}", "sid=" + made_up(20) + "; theme=dark"),
        ("DATADOG_KEY={}", made_up(40, "0123456789abcdef")),
        ("key:\n{}\nend", PRIVATE_KEY),
        ("KEY={} next", PRIVATE_KEY.replace("\n", " ")),
    ],
    ids=lambda value: value[:30],
)
def test_only_the_secret_is_replaced_at_any_level_of_escaping(text, secret):
    given, expected = text.format(secret), text.format("[REDACTED]")
    for _ in range(4):
        assert door.redact(given) == expected
        given, expected = json.dumps({"out": given, "n": 1}), json.dumps({"out": expected, "n": 1})


@pytest.mark.parametrize(
    "text",
    [
        "\n".join([BEGIN_KEY, *KEY_LINES]),
        "\n".join([*KEY_LINES, END_KEY]),
        "\n".join(f"{number:6}→{line}" for number, line in enumerate(PRIVATE_KEY.splitlines())),
        " +\n".join(f'"{line}\\n"' for line in PRIVATE_KEY.splitlines()),
        json.dumps(PRIVATE_KEY.splitlines()),
        json.dumps(LISTING).replace("/", "\\/").replace("=", "\\u003d").replace("g", "\\u0067"),
        f'{{"user": "a", "password": "{PASSWORD}',
    ],
    ids=["no end", "no start", "numbered", "concatenated", "list", "needless escapes", "cut short"],
)
def test_a_secret_that_is_partial_or_oddly_written_is_redacted(text):
    assert not leaks(door.redact(text))


@pytest.mark.parametrize(
    "text",
    [
        "token = read_token(path)",
        'password = os.environ["PASSWORD"]',
        "secret = base64.b64decode(raw)",
        "token := oauth2.Token{}",
        "Token:    config.oauth2Token,",
        "private_key: Ed25519PrivateKey",
        'API_KEY = "OPENAI_API_KEY"',
        'url = "/x?token="+token+"&page=1"',
        'input("Password: ") or fail("none given")',
        'password_label, password = "Enter your password", None',
        "postgres://app:${PASS}@db",
        "mysql --password $DB_PASSWORD",
        "psql --no-password inventory",
        "docker login --password-stdin registry1",
        "Pass the --token option.",
        "mkdir -p build123",
        "export GH_TOKEN=$(gh auth token)",
        "TOKEN=/run/secrets/token1",
        '{"token": "${{ secrets.TOKEN }}", "password": null, "credentials": "include"}',
        '{"page_token": "CiAKGjBpNDd2", "nextToken": "abc123def", "max_tokens": 100000}',
        '{"jsonwebtoken": "9", "cookie": "^0.7.2", "registry-auth-token": "5.0.2"}',
        '{"required": ["password", "email"], "password": {"type": "string"}}',
        "sourcegraph: fixed in " + made_up(40, "0123456789abcdef"),
        "integrity sha512-" + made_up(86) + "==",
        f'if line.startswith("{BEGIN_KEY}"):',
    ],
)
def test_code_that_holds_no_secret_is_left_alone(text):
    assert door.redact(text) == text
    assert door.redact(json.dumps([text])) == json.dumps([text])


@pytest.mark.parametrize(
    "command",
    [
        f"echo {BEGIN_KEY}; git push; echo {END_KEY}",
        f"echo {BEGIN_KEY}\ngit push\n",
        'PASSWORD="abcdef$(git push)" make',
        "TOKEN=abc123def$(git push) make",
        "TOKEN=abc123def&&git push",
        """echo '"token": "'; git push; echo '",'""",
    ],
)
def test_redaction_hides_no_command_from_the_gate(command):
    assert "git push" in door.clean_call(ToolCall(name="Bash", input={"command": command})).input["command"]


STRUCTURES = {
    "text": {"stdout": LISTING},
    "JSON in a string": {"body": json.dumps({"inner": json.dumps({"text": LISTING})})},
    "key": {GITHUB: "read"},
    "string": {"password": f"a; {PASSWORD} `b`"},
    "number": {"password": 7345901234},
    "list": {"api_keys": [PASSWORD, 7345901234]},
    "object": {"credentials": {"primary": {"text": PASSWORD}}},
    "header": {"http.request.header.authorization": [PASSWORD]},
    "name and value": {"env": [{"name": "DB_PASSWORD", "kind": "plain", "value": PASSWORD}]},
    "value and name": {"env": [{"Value": PASSWORD, "Name": "/prod/db/password"}]},
    "attribute": {"attributes": [{"key": "api_key", "value": {"stringValue": PASSWORD}}]},
    "pairs": {"headers": [["Accept", "*/*"], ["X-Api-Key", PASSWORD]]},
    "arguments": {"argv": ["mysql", "--password", PASSWORD]},
}


@pytest.mark.parametrize("value", STRUCTURES.values(), ids=STRUCTURES)
def test_a_secret_in_a_structure_is_redacted_by_every_route(value, tmp_path):
    pretty = json.dumps(value, indent=2).replace("a; ", "").replace(" `b`", "")
    calls = [
        {"name": "T", "input": value, "output": value},
        {"name": "T", "input": {"body": pretty}, "output": output_text(value)},
    ]
    entry = admitted(tools=calls)
    letter = door.dead_letter("test", "a reason", json.dumps(said("", tools=calls)).encode(), "agent")
    spool = SpanSpool(tmp_path / "spans.db")
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.result": json.dumps(value), **value}
    spool.keep([("shop", Span("t", "s", "", f"GET /?key={GITHUB}", "", "", attributes))])
    spool.close()
    for stored in (encode(entry), letter.payload.encode(), (tmp_path / "spans.db").read_bytes()):
        assert b"[REDACTED]" in stored
        assert not leaks(stored)
        assert b"7345901234" not in stored
    assert json.loads(entry.body.tools[0].output) == entry.body.tools[0].input
    assert door.validate(Turn, json.loads(letter.payload)).tools[0] == entry.body.tools[0]


def test_paging_fields_and_counts_are_not_secrets():
    given = {"page_token": "a1b2c3d4", "NextToken": "a1b2c3d4", "max_tokens": 4096, "has_password": True, "pwd": "/a"}
    assert door.clean_call(ToolCall(name="T", input=given)).input == given


def test_keys_that_redaction_makes_equal_keep_their_values():
    cleaned = door.clean_call(ToolCall(name="T", input={GITHUB: 1, TOKENS["AWS"]: 2}))
    assert cleaned.input == {"[REDACTED]": 1, "[REDACTED] (2)": 2}


def test_secrets_never_reach_the_disk(project, service):
    call = {"name": "Bash", "input": {"command": LISTING}, "output": {"stdout": LISTING}}
    place = {"cwd": f"/tmp/{GITHUB}/app", "root": f"/tmp/{GITHUB}", "traceparent": GITHUB}
    record(service, human(LISTING, reply=LISTING, tools=[call], **place))
    record(service, said("", prompt={"from": "instructions", "text": "Never push.", "source": f"/a?t={GITHUB}"}))
    service.command(Caller(agent="operator", **place), Pin(claim=f"Deploy with {GITHUB}."))
    letter = door.dead_letter(GITHUB, GITHUB, json.dumps({"x": LISTING}).encode("utf-16"), "agent", GITHUB)
    service.log.add_dead_letters([letter])
    stored = b"".join(each.read_bytes() for each in project.home.glob("*.db*"))
    assert b"[REDACTED]" in stored
    assert not leaks(stored.replace(b"\0", b""))


def test_a_mark_longer_than_its_secret_does_not_push_a_claim_past_its_limit():
    claim = "password=abc123 ".ljust(500, "x")
    assert door.admit_command(Caller(agent="a"), Pin(claim=claim), "agent").body.claim.endswith("x…")


@pytest.mark.parametrize("secret", [GITHUB, TOKENS["JWT"], PRIVATE_KEY, f'"password": "{PASSWORD}",'], ids=len)
@pytest.mark.parametrize("shrinks", [False, True])
def test_no_part_of_a_secret_is_left_at_a_cut(secret, shrinks):
    """A redacted long token pulls later text, and so the edge of what was read, into the part that is kept."""
    cap = Caps().tool_input
    lead = "token=" + "b2" * 20_000 + " " if shrinks else ""
    for edge in (cap // 2, cap // 2 + MAX_SECRET_CHARACTERS):
        for inside in (12, len(secret) // 2, len(secret) - 12):
            head, tail = lead.ljust(edge - inside) + secret, secret + f" {lead}".rjust(edge - inside)
            cleaned = cleaning.clean(head + " " * cap + tail, cap)
            assert "[cut: " in cleaned
            assert not leaks(cleaned)


def test_only_the_ends_of_a_huge_text_are_read(monkeypatch):
    read = []
    monkeypatch.setattr(cleaning, "redact", lambda text: read.append(len(text)) or door.redact(text))
    entry = admitted(tools=[{"name": "T", "output": "x" * door.MAX_INPUT_BYTES}])
    assert f"[cut: {door.MAX_INPUT_BYTES - 16_000} characters]" in entry.body.tools[0].output
    assert sum(read) < 300_000


def test_redaction_is_idempotent_and_keeps_json_valid():
    draw = random.Random(0)
    for _ in range(2000):
        texts = ["".join(draw.choices(PIECES, k=draw.randint(1, 8))) for _ in range(3)]
        redacted = door.redact(f"start {texts[0]}")
        assert redacted.startswith("start ")
        assert door.redact(redacted) == redacted
        document = door.redact(json.dumps({texts[0]: texts[1], "list": texts, "inner": json.dumps(texts)}))
        assert len(json.loads(document)["list"]) == 3
        assert door.redact(document) == document


def test_every_rule_compiles():
    rules = all_rules().rules
    assert len(rules) > 200
    assert not [secret for rule in rules for secret in rule.find("Nothing to hide.")]
