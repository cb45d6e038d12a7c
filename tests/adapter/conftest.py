"""dbt's own adapter suite on PostgreSQL, with every model flagged. `dbt-gate enforce` follows each run."""

from pathlib import Path

import dbt.tests.util
import pytest
import yaml
from dbt.tests.fixtures.project import *  # noqa: F403
from workshop import ROOT, Postgres

from dbt_gate.api import enforce

run_plain_dbt = dbt.tests.util.run_dbt


def run_dbt_and_enforce(args=None, expect_pass=True, **options):
    """The suite drops columns and empties tables on purpose, so the guards against that are lifted."""
    results = run_plain_dbt(args, expect_pass, **options)
    built = [result for result in results if result.node.resource_type == "model"] if (args or ["run"])[0] in ("run", "build") else []
    if built and all(result.status == "success" for result in built):
        assert all(result.adapter_response.get("code") == "GATED" or result.batch_results for result in built)
        products = [result.node.config.meta["gate_product"] for result in built]
        outcome = enforce(products=products, allow=["schema-change", "shrink"], reason="the suite")
        assert outcome.publish, (outcome.error, [verdict.objections for verdict in outcome.verdicts])
    return results


# The suite's modules take it as they are imported.
dbt.tests.util.run_dbt = run_dbt_and_enforce


@pytest.fixture(scope="class")
def dbt_profile_target(postgres_port):
    return Postgres(postgres_port).target | {"threads": 2}


@pytest.fixture(scope="class", autouse=True)
def flagged(project_files, project_root):
    """Each model is a product, since the suite builds a few at a time."""
    root = Path(project_root)
    (root / "macros/dbt_gate.sql").write_text((ROOT / "starter/dbt_gate.sql").read_text())
    (root / "packages.yml").write_text(yaml.safe_dump({"packages": [{"local": str(ROOT)}]}))
    (root / "dbt_packages").mkdir()
    (root / "dbt_packages/dbt_gate").symlink_to(ROOT)

    config = yaml.safe_load((root / "dbt_project.yml").read_text())
    for model in root.glob("models/**/*.sql"):
        own = config
        for level in ("models", config["name"], *model.relative_to(root / "models").with_suffix("").parts):
            own = own.setdefault(level, {})
        own["+meta"] = {"gate_product": model.stem, "gate_publish": True}
    (root / "dbt_project.yml").write_text(yaml.safe_dump(config))
