"""Snowflake's functions that fakesnow lacks or gets wrong, as DuckDB macros."""

import re

from documented import QUOTED
from fakesnow import macros, transforms
from sqlglot import exp

MACROS = {
    "_sf_epoch_second": "(value) as floor(epoch(value))::bigint",
    "_sf_nanosecond": "(value) as microsecond(value) % 1000000 * 1000",
    "_sf_day": "(days, value date) as value + days::integer, (days, value) as value + to_days(days::integer)",
    "_sf_octet_length": "(value) as strlen(value)",
    "_sf_collate": '(value, specification) as cast(value as text) collate "C"',
    "_sf_get": "(document, name) as document ->> ('/' || name)",
    "_sf_try_to_number": "(digits, model) as try_cast('0x' || digits as bigint)",
    "_sf_regexp_instr": "(subject, pattern, place, nth, side, flags) as regexp_matches(subject, pattern, flags)::integer",
    "_sf_regexp_replace": """
        (subject, pattern, words) as regexp_replace(subject, pattern, words, 'g'),
        (subject, pattern, words, place, nth, flags) as regexp_replace(subject, pattern, words, 'g' || flags)""",
    "_sf_regexp_substr": """(subject, pattern, place, nth, flags, number) as
        case when regexp_matches(subject, pattern, flags[1]) then regexp_extract(subject, pattern, number, flags[1]) end""",
    "_sf_only_text": "(value) as case when typeof(value) in ('VARCHAR', 'JSON') then value else error('TRY_CAST takes only text') end",
    "_sf_date": "(value) as strftime(value, '%Y-%m-%d')",
    "_sf_time": "(value) as strftime(date '2000-01-01' + value, '%H:%M:%S.%f000')",
    "_sf_timestamp": "(value) as strftime(value, '%Y-%m-%d %H:%M:%S.%f000')",
    "_sf_figure": "(value) as format('{:,}', value::bigint)",
    "_sf_float": "(value) as format('{:.16E}', value)",
    # fakesnow's own numbers the elements of all rows together.
    "_fs_flatten": """(input) as table
        select 0 as SEQ, unnest(names) as KEY, '' as PATH, generate_subscripts(items, 1) - 1 as INDEX, unnest(items) as VALUE, 0 as THIS
        from (
            select
                case when json_type(whole) = 'OBJECT' then json_keys(whole) end as names,
                case when json_type(whole) = 'OBJECT' then json_extract(whole, '$.*') else json_extract(whole, '$[*]') end as items
            from (select to_json(input) as whole)
        )""",
}
FORMATS = {
    "YYYY-MM-DD": "_sf_date",
    "HH24:MI:SS.FF9": "_sf_time",
    "YYYY-MM-DD HH24:MI:SS.FF9": "_sf_timestamp",
    "FM999,999,999,999,999,990": "_sf_figure",
    "FM0.0000000000000000EEEEE": "_sf_float",
}
_OURS = "collate|get|octet_length|to_char|try_to_number|regexp_instr|regexp_replace|regexp_substr"
_CALLS = re.compile(rf"{QUOTED.pattern}|\b(?:date_part|dateadd)[(](epoch_second|nanosecond|day), |\b({_OURS})[(]")


def add_functions():
    theirs = macros.creation_sql
    ours = "".join(f"create or replace macro CATALOG.{name}{definition};" for name, definition in MACROS.items())
    macros.creation_sql = lambda catalog: theirs(catalog) + ours.replace("CATALOG", catalog)
    # The first makes every sum a float, and the second forgets which characters to trim.
    transforms.numeric_agg_implicit_cast = transforms.trim_cast_varchar = lambda node: node


def renamed(sql):
    """The statement, calling our macros."""
    return _CALLS.sub(lambda found: f"_sf_{found[1] or found[2]}(" if found[1] or found[2] else found[0], sql)


def translate(statement):
    for node in reversed(list(statement.walk())):
        match node:
            case exp.Anonymous() if node.name.lower() == "_sf_to_char":
                value, model = node.expressions
                node.replace(exp.Anonymous(this=FORMATS[model.name], expressions=[value]))
            case exp.Anonymous() if node.name.lower() == "hash":
                # Snowflake's ignores a collation.
                texts = [exp.Encode(this=exp.cast(each, "text")) for each in node.expressions]
                halved = exp.BitwiseRightShift(this=exp.Anonymous(this="hash", expressions=texts), expression=exp.Literal.number(1))
                node.replace(exp.cast(halved, "bigint", copy=False))
            case exp.CollateColumnConstraint():
                node.set("this", exp.var("nocase"))
            case exp.Cast() if node.to.is_type("array"):
                node.replace(exp.Anonymous(this="to_json", expressions=[node.this]))
            case exp.DataType() if node.is_type("vector"):
                node.replace(exp.DataType(this=exp.DataType.Type.USERDEFINED, kind="float[3]"))
            case exp.Clone():
                node.parent.set("expression", exp.select("*").from_(node.this))
                node.pop()
            case exp.Typeof(this=exp.Cast()):
                node.set("this", node.this.this)
            case exp.TryCast():
                node.set("this", exp.Anonymous(this="_sf_only_text", expressions=[node.this]))
            case exp.Cast() if node.to.is_type("variant") and not isinstance(node.parent, exp.Typeof):
                node.replace(exp.Anonymous(this="to_json", expressions=[node.this]))
    return statement
