PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quickstart test test-slow test-wheel lint

demo: .venv/with-science
	$(BIN)/evolve run name=demo documents=examples/sample_corpus models=simulated

quickstart: .venv/with-local
	$(BIN)/evolve run name=quickstart documents=examples/sample_corpus models=local

test: .venv/with-test
	$(BIN)/pytest -q -n 2

test-slow: .venv/with-test .venv/with-slow
	$(BIN)/pytest -q -m slow

test-wheel:
	.ci/wheel

# mypy reads the types of the optional libraries too.
lint: .venv/with-test .venv/with-slow .venv/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

# .venv/with-NAME marks that the extra NAME is installed.
.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
