"""Settings mean to the gate what they mean to dbt, and only what judges a run follows it."""

import json
import sys
from datetime import date

import pytest
from workshop import ANY_SHARE, KEY, MERGE, REPLACE, TUE, must, numbered, one, rule

from dbt_gate import api

TYPED = "{as_of: 2026-03-02, quoted: '2026-03-02', labels: {1: a - b}, tiny: 1.0e-7}"
READS_TYPES = """
select
    {{ (var('as_of') + modules.datetime.timedelta(days=1)).day }} as day,
    '{{ var('quoted')[:4] }}' as year,
    '{{ var('labels').get(1, 'unknown') }}' as label,
    {{ (var('tiny') * 10000000) | round | int }} as one
"""


def plain_dbt(shop, *arguments):
    from dbt.cli.main import dbtRunner

    with shop.inside() as (out, _):
        assert dbtRunner().invoke(list(arguments)).success, out.getvalue()


def test_vars_keep_their_types_on_every_way_in(duck, monkeypatch):
    duck.model("typed", must("day > {{ var('as_of').day }}"), sql=READS_TYPES, publish=REPLACE)
    assert duck.gate("build", "--vars", TYPED).code == 0
    assert duck.published("typed") == [(3, "2026", "a - b", 1)]

    with duck.inside():
        assert api.build(vars={"as_of": date(2026, 3, 4), "quoted": "2027-01-01", "labels": {1: "gold"}, "tiny": 1e-7}).exit_code == 0
    assert duck.gate("check").code == 0
    assert duck.published("typed") == [(5, "2027", "gold", 1)]

    # Started from Python, dbt records its host's command line.
    arguments = ["build", "--vars", TYPED, "--threads", "1"]
    plain_dbt(duck, *arguments)
    assert duck.gate("enforce", "--dry-run", "--vars", TYPED).code == 0
    refused = duck.gate("enforce")
    assert (refused.code, "Pass --vars with as_of, quoted, labels" in refused.err) == (2, True)

    monkeypatch.setattr(sys, "argv", ["dbt", *arguments])
    plain_dbt(duck, *arguments)
    assert duck.gate("enforce").code == 0
    assert duck.published("typed") == [(3, "2026", "a - b", 1)]


@pytest.fixture(scope="module")
def targets(new_workshop):
    """Published on dev and then on prod, with artifacts that follow the target and the log file turned off."""
    shop = new_workshop("duckdb")
    outputs = {name: shop.warehouse.target | {"schema": schema} for name, schema in (("dev", "laptop"), ("prod", "main_dw"))}
    shop.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    shop.settings(**{"target-path": "out/{{ env_var('SHOP_JOB', 'nightly') }}", "flags": {"log_level_file": "none"}})
    shop.table("orders", numbered(3), KEY)
    shop.on_dev = shop.text("build")
    with shop.inside():
        shop.on_prod = api.build("--target", "prod", "--vars", "{gate_start: 2026-03-02}")
    return shop


def test_a_build_names_its_target_and_goes_by_the_project_s_settings(targets):
    assert (targets.on_dev.code, targets.on_dev.out.splitlines()[-1]) == (0, "Target: dev.")
    assert (targets.on_prod.exit_code, api.as_dict(targets.on_prod)["target"]) == (0, "prod")
    assert json.loads((targets.folder / "out/nightly/run_results.json").read_text())["args"]["target"] == "prod"
    assert not (targets.folder / "logs/dbt.log").exists()


def test_only_what_judges_a_run_follows_it(targets, monkeypatch):
    assert targets.gate("enforce", "--dry-run").json["target"] == "prod"
    assert targets.gate("rollback", "orders", "--reason", "a trial").json["target"] == "dev"
    assert targets.ids("orders") == [1, 2, 3]

    monkeypatch.setenv("DBT_TARGET", "prod")
    assert targets.text("quarantine", "purge", "orders", "--where", "id = 9").out.splitlines()[-1] == "Target: prod."


def test_an_env_file_counts_where_it_does_to_dbt(targets, monkeypatch):
    from dbt.cli import main

    # So that it is taken out of the environment again, whoever sets it.
    monkeypatch.setenv("DBT_TARGET_PATH", "")
    monkeypatch.delenv("DBT_TARGET_PATH")
    targets.write(".env", "DBT_TARGET_PATH=elsewhere\n")
    reply = targets.gate("enforce", "--dry-run")
    (targets.folder / ".env").unlink()
    assert ("elsewhere/run_results.json is missing" in reply.err) == hasattr(main, "load_dotenv")


PLACEHOLDERS = """
{% macro get_where_subquery(relation) %}
    {% if not config.get('where') %}{{ return(relation) }}{% endif %}
    {% set filter = config.get('where') | replace('__first__', '2') | replace('__sample__', '1 = 1 limit 2') %}
    {{ return('(select * from ' ~ relation ~ ' where ' ~ filter ~ ') dbt_subquery') }}
{% endmacro %}
"""
#: So that these cases need no copy of dbt-utils.
EXPRESSION_IS_TRUE = "{% test expression_is_true(model, expression) %}select 1 from {{ model }} where not ({{ expression }}){% endtest %}"
#: Model: a promoted test's expression and `where`, and the ids that it leaves of 1 to 4, whose amounts are 0, 10, 0 and 50.
EXPRESSIONS = {
    "placeholder": ("amount > 0", "id >= __first__", [1, 2, 4]),
    "subquery_alias": ("dbt_subquery.amount > 0", "subquery_alias.id > 1", [1, 2, 4]),
    "own_name": ("own_name.amount > 0 and 'own_name.id' <> 'id'", None, [2, 4]),
    "own_ref": ("{{ ref('own_ref') }}.amount < 50", None, [1, 2, 3]),
    "correlated": ("exists (select 1 from raw.known where known.id = correlated.id)", None, [1, 3]),
    "twice": ("not exists (select 1 from {{ ref('twice') }} o where o.amount = twice.amount and o.id < twice.id)", None, [1, 2, 4]),
    "inner_name": ("inner_name.id <= (select min(inner_name.id) + 1 from {{ ref('inner_name') }})", None, [1, 2]),
}
AMOUNTS = one(1, amount=0) + one(2) + one(3, amount=0) + one(4, amount=50)


def promoted(expression, where=None):
    config = {"meta": {"gate_on_fail": "quarantine"}} | ({"where": where} if where else {})
    return {"dbt_utils.expression_is_true": {"arguments": {"expression": expression}, "config": config}}


@pytest.fixture(scope="module")
def unusual(new_workshop):
    """One night of a project whose profile, names and macros are not the usual ones."""
    shop = new_workshop("postgres")
    shop.profile(autocommit=True, schema="Main_DW")
    shop.settings(quoting={"schema": False, "identifier": False})
    shop.write("macros/where.sql", PLACEHOLDERS)
    shop.write("utils/dbt_project.yml", {"name": "dbt_utils"})
    shop.write("utils/macros/test.sql", EXPRESSION_IS_TRUE)
    shop.install("dbt_utils", shop.folder / "utils")
    shop.load("known", numbered(1, 3))
    shop.load("amounts", AMOUNTS)
    common = {"sql": "select * from raw.amounts", "publish": REPLACE}
    for name, (expression, where, _) in EXPRESSIONS.items():
        shop.model(name, ANY_SHARE, promoted(expression, where), **common)
    shop.model("own_rule", ANY_SHARE, must("amount > 0", config={"where": "id >= __first__"}), **common)
    shop.model("sampled", ANY_SHARE, promoted("amount > 0", "__sample__"), **common)
    in_tree = {"relationships": {"arguments": {"to": "ref('tree')", "field": "id"}, "config": {"meta": {"gate_on_fail": "quarantine"}}}}
    shop.table("tree", one(1, parent=1) + one(2, parent=1), KEY, ANY_SHARE, columns={"parent": [in_tree]}, publish=MERGE)
    shop.verdicts = shop.night()
    return shop


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_a_promoted_test_means_what_it_does_to_dbt(unusual, name):
    assert unusual.verdicts[name].decision == "publish", unusual.verdicts[name]
    assert published_ids(unusual, name) == EXPRESSIONS[name][2]


def test_its_own_table_has_its_history(unusual):
    unusual.load("tree", one(3, parent=2) + one(4, parent=3) + one(5, parent=9))
    assert unusual.night(TUE, "--select", "tree").code == 0
    assert published_ids(unusual, "tree") == [1, 2, 3, 4]


def test_the_gate_s_own_tests_take_the_project_s_placeholders(unusual):
    assert published_ids(unusual, "own_rule") == [1, 2, 4]


def test_a_subquery_that_is_no_filter_cannot_be_promoted(unusual):
    assert unusual.verdicts["sampled"].decision == "hold"
    assert "does more than filter rows" in unusual.verdicts["sampled"]["problems"][0]


def published_ids(shop, name):
    return [id for (id,) in shop.sql(f"select id from main_dw_curated.{name} order by id")]


#: Rules that read the var `least`, and the last, which reads only the night.
RULES = {
    "column": "amount > {{ var('least') }} and aggregate_end > 0 and invocation_id > 0",
    "beside_the_night": "amount > {{ var('least') }} and '{{ var('gate_end') }}' > '2000'",
    "within_one_tag": "'{{ var('gate_end') ~ var('least') }}' > '2000'",
    "the_night": "'{{ var('gate_end') }}' > '2000'",
}


def test_a_changed_var_is_a_changed_rule_and_another_night_is_not(duck):
    for name, expression in RULES.items():
        sql = "select 10 as amount, 1 as aggregate_end, 1 as invocation_id"
        duck.model(f"by_{name}", rule("row_rules", rules=[{"reason": "bad", "expression": expression}]), sql=sql)
    duck.dbt("run", least=0)
    duck.dbt("test", days=2, least=5)
    statuses = {name: each["status"] for each in duck.dbt_results() for name in RULES if f"_by_{name}_" in each["unique_id"]}
    assert statuses == dict.fromkeys(RULES, "fail") | {"the_night": "pass"}


def test_a_duckdb_file_may_be_called_main(duck):
    """DuckDB gives it another name than dbt does, so dbt's listings find nothing in it."""
    duck.warehouse.target["path"] = str(duck.folder / "main.duckdb")
    duck.profile()
    duck.model("staged", KEY, sql="select {{ var('id') }} as id", product="orders")
    duck.model("orders", sql="select * from {{ ref('staged') }}", publish=REPLACE)
    assert [duck.night(id=id).code for id in (1, 2)] == [0, 0]
    assert duck.sql("select id from main.main_dw_curated.orders") == [(2,)]
