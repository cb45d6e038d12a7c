# Each target sets up what it needs in .venv. It needs only Python 3.10 or later.
PYTHON ?= python3
UV := .venv-tools/bin/uv
export DO_NOT_TRACK := 1
export DBT_SEND_ANONYMOUS_USAGE_STATS := false

.PHONY: demo test test-spark lint bench bench-spark install install-spark postgres

demo: $(UV)
	$(UV) sync --quiet --frozen --compile-bytecode --inexact --no-dev --extra demo
	.venv/bin/dbt-gate demo

test: install postgres
	.venv/bin/pytest -n 2 --dist loadfile $(ARGS)

test-spark: install-spark
	.venv-spark/bin/pytest tests/spark $(ARGS)

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache --no-logo

bench: install postgres
	.venv/bin/python -m benchmarks $(ARGS)

bench-spark: install-spark
	.venv-spark/bin/python -m benchmarks.spark $(ARGS)

install: $(UV)
	$(UV) sync --quiet --frozen --compile-bytecode --inexact --extra postgres --extra demo

install-spark: $(UV)
	UV_PROJECT_ENVIRONMENT=.venv-spark $(UV) sync --quiet --frozen --compile-bytecode --extra spark --extra postgres --extra duckdb

postgres:
	$(PYTHON) tests/postgres_server.py

$(UV):
	$(PYTHON) -m venv .venv-tools
	.venv-tools/bin/pip install --quiet uv
