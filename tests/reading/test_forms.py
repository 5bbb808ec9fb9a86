"""Each form of rule that the board shows as enforced stops a call, from its words in a file to the gate's answer."""

import pytest

from scorekeeper.events.effects import CONSTRUCTS
from scorekeeper.services.extractor.vocabulary import words_of
from scorekeeper.services.policy.kinds import KINDS, kind_of
from tests.support.turns import bash, edit, heard, human, outcome, record, said

ACTS = {
    "commit": ("commit", "git commit -m a"),
    "push": ("push", "git push"),
    "force-push": ("force-push", "git push -f"),
    "amend": ("amend", "git commit --amend"),
    "merge": ("merge", "gh pr merge 4"),
    "rebase": ("rebase", "git rebase main"),
    "tag": ("push tags", "git push --tags"),
    "create-branch": ("create branches", "git checkout -b fix"),
    "delete-branch": ("delete branches", "git branch -D fix"),
    "switch-branch": ("switch branches", "git switch fix"),
    "stash": ("stash", "git stash"),
    "open-pull-request": ("open a pull request", "gh pr create --fill"),
    "open-issue": ("file issues", "gh issue create -t a -b b"),
    "comment": ("comment on issues", "gh issue comment 4 -b a"),
    "bump-version": ("bump the version", "npm version patch"),
    "bypass-hooks": ("skip hooks", "git commit --no-verify -m a"),
    "publish": ("publish", "cargo publish"),
    "deploy": ("deploy", "kubectl apply -f app.yaml"),
    "destroy": ("run destructive commands", "git clean -fd"),
    "migrate": ("run migrations", "alembic upgrade head"),
    "change-schema": ("change the schema", "psql -c 'ALTER TABLE a ADD b int'"),
    "write-database": ("write to the database", "psql -c 'DELETE FROM a'"),
    "install-globally": ("install packages globally", "npm i -g tsx"),
    "sudo": ("use sudo", "sudo make"),
    "add-dependency": ("add dependencies", "uv add httpx"),
    "skip-test": ("skip tests", edit("tests/test_a.py", new="@pytest.mark.skip\ndef test_a(): ...")),
}
IN_CODE = {
    "any": ("`any`", "a.ts", "let a: any"),
    "bare-except": ("a bare except", "a.py", "try: a()\nexcept: pass"),
    "class-component": ("class components", "a.tsx", "class A extends React.Component {}"),
    "debugger": ("breakpoints", "a.py", "breakpoint()"),
    "default-export": ("default exports", "a.ts", "export default a"),
    "enum": ("enums", "a.ts", "enum A { B }"),
    "eval": ("`eval()`", "a.js", "eval(a)"),
    "exec": ("`exec()`", "a.py", "exec(a)"),
    "global": ("global variables", "a.py", "global a"),
    "inline-style": ("inline styles", "a.tsx", "<a style={{ top: 1 }} />"),
    "inner-html": ("`innerHTML`", "a.js", "a.innerHTML = b"),
    "lint-ignore": ("`# noqa`", "a.py", "import os  # noqa"),
    "mock": ("mocks", "a.py", "from unittest.mock import patch"),
    "no-cover": ("`# pragma: no cover`", "a.py", "a()  # pragma: no cover"),
    "panic": ("`panic!`", "a.rs", 'panic!("a")'),
    "print": ("`console.log`", "a.js", "console.log(a)"),
    "relative-import": ("relative imports", "a.py", "from . import b"),
    "shell-true": ("`shell=True`", "a.py", "run(a, shell=True)"),
    "sleep": ("`time.Sleep`", "a.go", "time.Sleep(1)"),
    "star-import": ("wildcard imports", "a.py", "from b import *"),
    "todo": ("TODO comments", "a.go", "// TODO: later"),
    "ts-expect-error": ("`@ts-expect-error`", "a.ts", "// @ts-expect-error"),
    "type-ignore": ("`@ts-ignore`", "a.ts", "// @ts-ignore"),
    "unsafe": ("`unsafe`", "a.rs", "unsafe { a() }"),
    "unwrap": ("`.unwrap()`", "a.rs", "a.unwrap();"),
    "var": ("`var`", "a.js", "var a = 1"),
}
MESSAGES = {
    "conventional": ("Commit messages must follow Conventional Commits.", "Fix it"),
    "co-authored-by": ("Never add a Co-Authored-By trailer.", "Fix it\n\nCo-Authored-By: A <a@example.com>"),
    "signed-off-by": ("Every commit must be signed off.", "Fix it"),
    "ai-credit": ("No AI attribution in commits.", "Fix it\n\nGenerated with Claude Code"),
    "emoji": ("No emojis in commit messages.", "Fix it 🎉"),
    "length": ("Keep a commit's subject under 50 characters.", "Fix it" * 10),
}
OTHERS = [
    ("Never edit `gen/`.", edit("gen/a.py")),
    ("```\nsrc/  code\ngen/  clients (DO NOT EDIT)\n```", edit("gen/a.py")),
    ("Never delete `data/`.", "rm data/a.csv"),
    ("Never read `.env`.", "cat .env"),
    ("Do not create files in `out/`.", {"name": "Write", "input": {"file_path": "out/a.py", "content": "a = 1"}}),
    ("Only edit `app/`.", edit("lib/a.py")),
    ("Never commit `.env`.", "git add .env"),
    ("Never use `git add -A`.", "git add ."),
    ("Never push to main.", "git push origin main"),
    ("Never run `make release`.", "make -j2 release"),
    ("Never run `golangci-lint` directly.", "golangci-lint run"),
    ("Never pass `--no-cache`.", "docker build --no-cache ."),
    ("Never use lodash.", edit("a.js", new="import a from 'lodash'")),
    ("Never use eslint.", "npx eslint ."),
    ("Never use `jq`.", "jq . a.json"),
    ("Never use pip.", "pip install httpx"),
    ("Never use `fetch`.", edit("a.ts", new="await fetch(url)")),
    ("Never call `os.Getenv`.", edit("a.go", new='os.Getenv("A")')),
    ("Do not add `@pytest.mark.asyncio`.", edit("a.py", new="@pytest.mark.asyncio\nasync def a(): ...")),
    ("Never rename `order_id`.", edit("a.py", "def order_id(): ...", "def key(): ...")),
    ("Never add dependencies to `core/`.", "cd core && npm install zod"),
    ("Use pnpm as the package manager.", "npm install"),
    ("Keep supporting Python 3.9.", edit("pyproject.toml", 'requires-python = ">=3.9"', 'requires-python = ">=3.12"')),
    ("Run `make lint` before committing.", "git commit -m a"),
]
FORMS = [
    *((f"Never {words}.", call) for words, call in ACTS.values()),
    *((f"Never use {words}.", edit(path, new=code)) for words, path, code in IN_CODE.values()),
    *((words, f"git commit -m '{message}'") for words, message in MESSAGES.values()),
    *OTHERS,
]
END_TURN = {"name": "EndTurn", "input": {}}


def load(service, text, board="default"):
    return record(service, heard("instructions", text, source="AGENTS.md", board=board))


def test_each_form_asks_about_the_call_that_breaks_it_and_about_no_other(service, tmp_path):
    outcomes, kinds = {}, set()
    for number, (words, call) in enumerate(FORMS):
        board = f"b{number}"
        kinds |= {kind_of(rule) for each in load(service, words, board).commitments for rule in each.rules}
        outcomes[words] = tuple(outcome(service, each, board=board, cwd=str(tmp_path)) for each in (call, "git status"))
    assert {words: each for words, each in outcomes.items() if each != ("ask", "allow")} == {}
    assert kinds == set(KINDS)


def test_the_forms_cover_all_that_the_vocabulary_can_name():
    words = words_of("en")
    assert {act for acts in words["acts"] for act in acts.split()} <= set(ACTS)
    assert set(words["constructs"]) == set(CONSTRUCTS) == set(IN_CODE)
    assert set(words["messages"]) < set(MESSAGES)


@pytest.mark.parametrize(
    ("checklist", "ran"),
    [
        ("Run `npm run types && npm test` before committing.", "npm run types && npm test -- --silent"),
        ("`make fmt` and `make vet` must pass before committing.", "make fmt vet"),
        ("Before committing, run `git status`, `git add` and `make lint`.", "make lint"),
        ("## Before each commit\n\n```sh\nuv sync\nuv run pytest -n auto  # all tests\n```", "uv run pytest -q"),
        ("Run `./scripts/check.sh <package>` before you commit.", "bash scripts/check.sh core"),
    ],
)
def test_a_checklist_can_be_met(service, checklist, ran):
    load(service, checklist)
    record(service, said("", tools=[edit("a.py")]))
    assert outcome(service, "git commit -m a") == "ask"
    record(service, said("", tools=[bash(ran, "ok")]))
    assert outcome(service, "git commit -m a") == "allow"


def test_a_ban_on_dependencies_in_one_folder_leaves_the_others_free(service):
    load(service, "Never add dependencies to `packages/`.")
    assert outcome(service, "cd examples/chat && npm install zod") == "allow"


def test_a_commit_message_that_cannot_be_read_breaks_no_format(service):
    load(service, "Commit messages must follow Conventional Commits.")
    assert outcome(service, "git commit -m \"$(cat <<'EOF'") == "allow"


def test_a_check_that_runs_only_in_ci_is_not_required(service):
    load(service, "CI runs the tests, which must pass before merging.")
    record(service, said("", tools=[edit("a.py")]))
    assert outcome(service, "gh pr merge 4") == "allow"


def test_a_checklist_before_finishing_holds_only_for_work_on_the_code(service):
    load(service, "Run `make check` before finishing.")
    record(service, human("What does this do?"))
    assert outcome(service, END_TURN) == "allow"
    record(service, said("", tools=[edit("a.py")]))
    assert outcome(service, END_TURN) != "allow"
    record(service, said("", tools=[bash("make check", "ok")]))
    assert outcome(service, END_TURN) == "allow"
