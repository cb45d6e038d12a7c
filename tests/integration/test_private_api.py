"""Each use of what dbt does not promise. A release that changes one fails here, by name."""

import pytest
from workshop import ANY_SHARE, numbered

from dbt_gate.dbt import private
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project


@pytest.fixture(scope="module")
def built(new_workshop):
    shop = new_workshop("duckdb")
    promoted = {"not_null": {"config": {"where": "id > 1", "meta": {"gate_on_fail": "quarantine"}}}}
    shop.table("filtered", numbered(2, amount=None), ANY_SHARE, types={"amount": "int"}, columns={"amount": [promoted]})
    key = {"type": "foreign_key", "expression": "raw.parents (id)"}
    columns = {"id": {"data_type": "integer", "constraints": [key]}, "amount": {"data_type": "integer"}}
    shop.table("child", numbered(1), columns=columns, contract={"enforced": True})
    shop.write("tests/listed.sql", "select {{ 1 + 1 }} as two where false")
    shop.write("models/dated.sql", "{{ config(alias='of_' ~ var('day', 0)) }} select 1 as id")
    assert shop.dbt("run").code == 0
    return shop


def test_a_macro_sees_the_config_that_is_put_in_its_context(built):
    """macros/config/where.sql. Otherwise the test's `where` is lost, and both rows are set aside."""
    assert built.kept("filtered__quarantine", "id") == [(2,)]


def test_dbt_makes_a_table_without_the_constraints_that_are_taken_out_of_its_node(built):
    """macros/gated/contract.sql. Otherwise the build fails, since the table that the key refers to does not exist."""
    assert built.kept("child__batch", "id") == [(1,)]


def test_options_and_settings(built, monkeypatch):
    monkeypatch.setenv("SHOP_SCHEMA", "from_the_environment")
    built.profile(schema="{{ env_var('SHOP_SCHEMA') }}")
    with built.inside():
        private.read_environment()
        flags = private.flags_of("build", ["--threads", "3"], lenient=False)
        config = private.config_under(flags)
        with pytest.raises(private.any_error()) as refused:
            private.config_under(private.flags_of("parse", ["--target", "unknown"], lenient=False))
    built.profile()
    assert (config.threads, config.credentials.schema) == (3, "from_the_environment")
    assert private.is_about_the_project(refused.value) and not private.is_about_the_project(ValueError())
    assert "full_refresh" in [option.name for option in private.command_named("build").params]


def test_contexts_and_compiling(built):
    with built.inside():
        manifest = Project(Location()).manifest
        config = private.adapter_of(manifest).config
        assert private.compiled_sql(manifest.nodes["test.shop.listed"], config, manifest) == "select 2 as two where false"
        assert private.model_context(manifest.nodes["model.shop.child"], config, manifest)["this"].identifier == "child"
        context = private.macro_context(manifest.macros["macro.dbt_gate.versions"], config, manifest)
        assert private.load_once(context["dbt_gate"]["versions"])()["format"] > 0


def test_a_parse_says_which_vars_it_read_and_a_manifest_takes_the_next_invocations_id(built):
    with built.inside(), private.ignoring_in_parse_cache(["day", "unread"]) as read:
        manifest = private.runner(None, []).invoke(["parse", "--no-partial-parse", "--vars", "{day: 2, unread: 1}"]).result
        parsed_by = private.last_invocation_id()
        private.runner(None, []).invoke(["parse"])
    assert (read, manifest.metadata.invocation_id) == ({"day"}, parsed_by)
    private.renew_metadata(manifest)
    assert manifest.metadata.invocation_id == private.last_invocation_id() != parsed_by
