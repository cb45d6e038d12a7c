# Each target sets up what it needs in .venv. It needs only Python 3.10 or later.
PYTHON ?= python3
UV := .venv-tools/bin/uv
OLDER_DBT := 1.10.8 1.11.17
MUTMUT := ../$(UV) run --quiet --no-sync --with 'mutmut>=3.10,<4' mutmut
export DO_NOT_TRACK := 1
export DBT_SEND_ANONYMOUS_USAGE_STATS := false
export DAGSTER_DISABLE_TELEMETRY := 1
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION := true

.PHONY: demo test test-long test-adapter test-older test-dbt2 test-spark test-snowflake test-orchestration mutants lint bench bench-snowflake bench-spark install install-spark install-snowflake postgres

demo: $(UV)
	$(UV) sync --quiet --frozen --compile-bytecode --inexact --no-dev --extra demo
	.venv/bin/dbt-gate demo

test: install postgres
	.venv/bin/pytest -n 2 --dist loadfile -m 'not long' $(ARGS)

test-long: install postgres
	.venv/bin/pytest -m long $(ARGS)

# dbt's own suite for adapters, with every model flagged.
test-adapter: install postgres
	.venv/bin/pytest tests/adapter $(ARGS)

# The lock file has dbt 1.12. These are the oldest release that is supported, and the last of the line between.
test-older: $(UV)
	for version in $(OLDER_DBT); do \
		$(UV) venv --quiet --allow-existing .venv-dbt-$$version && \
		$(UV) pip install --quiet --compile-bytecode --python .venv-dbt-$$version --editable '.[duckdb]' pytest dbt-core==$$version && \
		.venv-dbt-$$version/bin/pytest tests/older $(ARGS) || exit 1; \
	done

# On a preview of dbt 2, which the enforcer runs as an outside dbt. It needs npm, which fetches the DuckDB driver.
test-dbt2: install .venv-dbt2/dbt
	.venv/bin/pytest tests/dbt2 $(ARGS)

.venv-dbt2/dbt: tests/dbt2/install.sh | $(UV)
	tests/dbt2/install.sh $(UV)

test-spark: install-spark
	.venv-spark/bin/pytest tests/spark $(ARGS)

# On an emulator, which the tests start and stop. It needs Python 3.11 or later.
test-snowflake: install-snowflake postgres
	.venv-snowflake/bin/pytest tests/snowflake $(ARGS)

# The Dagster and Cosmos examples. Airflow has an environment of its own, as it has in production.
test-orchestration: $(UV)
	UV_PROJECT_ENVIRONMENT=.venv-dagster $(UV) sync --quiet --frozen --compile-bytecode --extra dagster --extra demo
	$(UV) venv --quiet --allow-existing .venv-airflow
	$(UV) pip install --quiet --compile-bytecode --python .venv-airflow --requirement tests/orchestration/airflow.txt
	PATH="$(CURDIR)/.venv-dagster/bin:$$PATH" pytest tests/orchestration $(ARGS)

# mutmut names a module by its path below src/, so it works on a copy that is laid out that way.
mutants: install
	rm -rf .mutants && mkdir -p .mutants/src .mutants/tests
	cp -R enforcer/dbt_gate .mutants/src && cp tests/unit/night.py tests/unit/test_decide_*.py tests/unit/test_stale_followers.py .mutants/tests && cp tests/unit/mutmut.cfg .mutants/setup.cfg
	cd .mutants && $(MUTMUT) run $(ARGS) && $(MUTMUT) results

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache --no-logo
	.venv/bin/pytest --quiet --noconftest tests/unit/test_macro_calls.py

# Unless scenarios or sizes are named, the count of Snowflake's statements follows.
bench: install postgres
	.venv/bin/python -m benchmarks $(ARGS)
	$(if $(filter-out --record,$(ARGS)),,$(MAKE) bench-snowflake)

bench-snowflake: install-snowflake
	.venv-snowflake/bin/python -m benchmarks.snowflake $(ARGS)

bench-spark: install-spark
	.venv-spark/bin/python -m benchmarks.spark $(ARGS)

install: $(UV)
	$(UV) sync --quiet --frozen --compile-bytecode --inexact --extra postgres --extra demo

install-spark: $(UV)
	UV_PROJECT_ENVIRONMENT=.venv-spark $(UV) sync --quiet --frozen --compile-bytecode --extra spark --extra postgres --extra duckdb

install-snowflake: $(UV)
	UV_PROJECT_ENVIRONMENT=.venv-snowflake $(UV) sync --quiet --frozen --compile-bytecode --extra snowflake --extra postgres --extra duckdb
	$(UV) venv --quiet --allow-existing .venv-fakesnow
	$(UV) pip install --quiet --compile-bytecode --python .venv-fakesnow --requirement tests/snowflake/emulator/requirements.txt

postgres:
	$(PYTHON) tests/postgres_server.py

$(UV):
	$(PYTHON) -m venv .venv-tools
	.venv-tools/bin/pip install --quiet uv
