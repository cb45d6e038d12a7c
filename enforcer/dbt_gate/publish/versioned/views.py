"""The views that readers use. One changes only when its table's columns do."""

from collections.abc import Sequence
from contextlib import suppress

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.tables import Column, names_of, without
from dbt_gate.publish.versioned.catalog import Catalog, Version
from dbt_gate.warehouse.versioning import PART, VersioningEngine


def select_list(wanted: Sequence[Column], present: Sequence[Column]) -> list[str]:
    """`wanted`, from rows that may lack a column or have it in another type."""
    types = {column.name: column.type for column in present}
    return [
        column.sql
        if types.get(column.name) == column.type
        else f"cast({column.sql if column.name in types else 'null'} as {column.type}) as {column.sql}"
        for column in wanted
    ]


def stored_rows(engine: VersioningEngine, holder: str, columns: Sequence[Column], where: str, with_part: bool = False) -> str:
    table = engine.dialect.gate_table(holder)
    values = select_list(columns, engine.dialect.columns_of(table)) + [PART] * with_part
    return f"select {', '.join(values)}\nfrom {table}\nwhere {where}"


def show(catalog: Catalog, *versions: Version) -> None:
    """Make the table's view fit whichever of these versions the pointer names. The first is the current one, if there is one."""
    engine, first = catalog.engine, versions[0]
    columns = first.columns if len(versions) == 1 else columns_for_both(engine, *versions)
    is_current = catalog.is_current(first.name, [version.layout for version in versions])
    holders = sorted({holder for version in versions for holder in version.parts})
    select = "\nunion all\n".join(stored_rows(engine, holder, columns, is_current) for holder in holders)
    if not engine.exists(first.view):
        engine.create_view(first.view, select, first.mark)
    elif engine.seal_on(first.view) == first.mark:
        engine.run(engine.alter_view_sql(first.view, select))


def columns_for_both(engine: VersioningEngine, old: Version, new: Version) -> tuple[Column, ...]:
    """A view cannot change in the same step as the pointer, so around the switch it has columns that lose nothing of either."""
    after = {column.name: column for column in new.columns}
    kept = [
        column if after.get(column.name, column).type == column.type else holding_both(engine, old, column, after[column.name])
        for column in old.columns
    ]
    return (*kept, *without(new.columns, names_of(old.columns)))


def holding_both(engine: VersioningEngine, version: Version, old: Column, new: Column) -> Column:
    # The engine refuses even to try a cast between some types.
    with suppress(DatabaseError):
        if not engine.count(f"{version.view} where {engine.loses_value(old.sql, old, new)}"):
            return new
    return Column(new.name, new.sql, engine.types["text"], "text")
