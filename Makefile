PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint demo-kafka bench

demo: .venv/run
	@$(BIN)/scorekeeper demo

test: .venv/dev
	$(BIN)/pytest -q -n 2 --dist worksteal -m "not (slow or integration or kafka)" $(TESTS)

test-slow: .venv/dev
	$(BIN)/pytest -q -n 2 --dist loadgroup -m "slow or integration or kafka" $(TESTS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo-kafka: .venv/run
	@! deploy/postgres/local check || $(BIN)/pip install --quiet --constraint constraints.txt 'psycopg[binary]'
	@PATH="$(CURDIR)/$(BIN):$$PATH" deploy/kafka/demo

bench: .venv/dev
	$(BIN)/python -m tests.benchmarks $(BENCH)

.venv/run: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/dev: .venv/run
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
