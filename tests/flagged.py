"""Two nights of flagged models beside a twin under plain dbt. Every engine's tests play the cases that its adapter has."""

from twins import NEW, PLAIN, events, new_rows, ref
from workshop import raw, select_from

ALL = select_from(raw("facts"))
PAST_MARK = new_rows("facts")
MERGED = {"unique_key": "id", "incremental_strategy": "merge"}
LOOKS_FOR_ITSELF = ALL + " {% if execute and load_relation(this) %} where seq > (select max(seq) from {{ this }}) {% endif %}"
OWN_STRATEGY = """{% macro get_incremental_adding_sql(given) %}
insert into {{ given.target_relation }} (id, seq, amount, kind)
select id, seq, amount + (select sum(amount) from {{ given.target_relation }}), kind from {{ given.temp_relation }}
{% endmacro %}"""


def columns(*nights):
    """SQL whose columns are those of the night that the var `night` names."""
    return f"select id, seq, {{{{ {list(nights)}[var('night', 0)] }}}} from {{{{ {raw('facts')} }}}}"


def changing(on_schema_change, *nights):
    return columns(*nights) + NEW, "incremental", {"unique_key": "id", "on_schema_change": on_schema_change}


#: By name: the SQL, the materialization and the config.
CASES = {
    "leftover_filter": (PAST_MARK, "table", {"unique_key": "id"}),
    "no_filter": (ALL, "incremental", {}),
    "looks_for_itself": (LOOKS_FOR_ITSELF, "incremental", {}),
    "no_rows": (ALL + " where 1 = 0", "incremental", {}),
    "by_key": (PAST_MARK, "incremental", {"unique_key": "id"}),
    "some_columns": (PAST_MARK, "incremental", MERGED | {"merge_update_columns": ["seq"]}),
    "predicates": (PAST_MARK, "incremental", MERGED | {"incremental_predicates": ["DBT_INTERNAL_DEST.seq > 5"]}),
    "own_strategy": (PAST_MARK, "incremental", {"incremental_strategy": "adding"}),
    "ignores": changing("ignore", "amount", "kind, amount"),
    "appends": changing("append_new_columns", "amount", "kind, amount"),
    "widens": changing("sync_all_columns", "amount", "cast(amount as bigint) as amount"),
    "mid_list": (columns("100 as net", "19 as tax, 100 as net"), "table", {}),
    "a_view": (ref("by_key"), "view", {}),
    "below_a_view": (ref("middle"), "table", {}),
}
ONLY_ON = {
    "duckdb": {"conditional": (PAST_MARK, "incremental", MERGED | {"merge_update_condition": "DBT_INTERNAL_SOURCE.amount < 50"})},
    "postgres": {"key_expression": (PAST_MARK, "incremental", {"unique_key": "lower(kind)"})},
}


def write_cases(twins, cases):
    twins.write("macros/adding.sql", OWN_STRATEGY)
    for name, (sql, materialized, config) in cases.items():
        twins.model(name, sql, materialized, product="shop", **config)
    twins.model("middle", ref("by_key"), "view", product="shop", flag=False)
    twins.follower("on_middle", ref("middle"))
    twins.follower("united", ref("mid_list") + " union all select 0, 0, {{ ['1', '2, 1'][var('night', 0)] }}")


def play_night(twins, night):
    """Give the verdict, after checking that readers have what the twin has."""
    if night:
        twins.sql("insert into raw.facts values (1, 9, 99, 'A'), (7, 7, 10, 'c')")
    else:
        twins.load("facts", events(1, kind="a") + events(2, kind="b"))
    variables = f"{{night: {night}}}"
    reply = twins.shop.gate("build", "--vars", variables)
    assert reply.code == 0, reply
    assert twins.run_plain(night=night) == set()
    ours, theirs = twins.relations(), twins.relations(PLAIN)
    assert {name: ours.get(name) for name in theirs} == theirs
    return reply["shop"]
