# Copy to .github/workflows/. It expects dbt-gate and your adapter in requirements.txt, and a profiles.yml
# whose `ci` target reads DBT_ENV_SECRET_PASSWORD, and takes its schema from DBT_CI_SCHEMA.
name: Pull request

on: pull_request

permissions:
  contents: read

concurrency:
  group: pull-request-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      DBT_TARGET: ci
      DBT_CI_SCHEMA: ci_${{ github.event.pull_request.number }}
      DBT_ENV_SECRET_PASSWORD: ${{ secrets.CI_WAREHOUSE_PASSWORD }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install -r requirements.txt
      - run: dbt deps
      - name: Build without rows
        id: build
        run: dbt build --empty
      - name: Check the gate's config and the tests
        if: ${{ !cancelled() && steps.build.outcome != 'skipped' }}
        run: dbt-gate check
