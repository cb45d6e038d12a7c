# Copy to .github/workflows/. It expects dbt-gate and your adapter in requirements.txt,
# and a profiles.yml whose `prod` target reads DBT_ENV_SECRET_PASSWORD.
name: Nightly

on:
  schedule:
    - cron: "0 5 * * *"
  workflow_dispatch:
    inputs:
      day:
        description: The day to build, such as 2026-03-02. Empty means yesterday.
        type: string

permissions:
  contents: read

# Two builds of one project would overwrite each other's batches.
concurrency: nightly

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    outputs:
      publish: ${{ steps.gate.outputs.publish }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install -r requirements.txt
      - run: dbt deps
      - name: Build and enforce
        id: gate
        env:
          DAY: ${{ inputs.day }}
          DBT_ENV_SECRET_PASSWORD: ${{ secrets.WAREHOUSE_PASSWORD }}
          DBT_GATE_ALERT_URLS: ${{ secrets.ALERT_URLS }}
        run: dbt-gate build --target prod ${DAY:+--day "$DAY"}

  refresh:
    needs: build
    # To follow one product whatever the others did, pass on its `publish_<product>` output and test that.
    if: ${{ !cancelled() && needs.build.outputs.publish == 'true' }}
    runs-on: ubuntu-latest
    steps:
      - run: echo "Refresh what reads the published tables here."
