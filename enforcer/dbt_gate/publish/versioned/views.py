"""The views that readers use. One changes only when its table's columns do."""

from collections.abc import Sequence
from contextlib import suppress

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.stored import decoded
from dbt_gate.facts.tables import Column, Table, names_of, without
from dbt_gate.publish.versioned.catalog import Catalog, NextVersion, Version
from dbt_gate.warehouse.versioning import PART, VersioningEngine


def stored_rows(engine: VersioningEngine, holder: str, columns: Sequence[Column], where: str, with_part: bool = False) -> str:
    table = engine.dialect.gate_table(holder)
    values = engine.dialect.converted_columns(columns, engine.dialect.columns_of(table), {})
    return f"select {values}{f', {PART}' if with_part else ''}\nfrom {table}\nwhere {where}"


def show(catalog: Catalog, *versions: Version) -> None:
    """Make the table's view fit whichever of these versions the pointer names. The first is the current one, if there is one."""
    engine, first = catalog.engine, versions[0]
    if not engine.exists(first.view):
        engine.create_view(first.view, select_of_versions(catalog, *versions), first.mark)
    elif engine.seal_on(first.view) == first.mark:
        engine.run(engine.alter_view_sql(first.view, select_of_versions(catalog, *versions)))


def select_of_versions(catalog: Catalog, *versions: Version) -> str:
    engine, first = catalog.engine, versions[0]
    columns = first.columns if len(versions) == 1 else columns_for_both(engine, *versions)
    is_current = catalog.is_current(first.name, [version.layout for version in versions])
    holders = sorted({holder for version in versions for holder in version.parts})
    return "\nunion all\n".join(stored_rows(engine, holder, columns, is_current) for holder in holders)


def vacate(engine: VersioningEngine, table: Table) -> None:
    """Drop whatever has the name."""
    if engine.exists(table):
        engine.run(f"drop {'view' if engine.is_view(table) else 'table'} {table}")


def take_name(catalog: Catalog, version: Version) -> None:
    """Put a view of the current version in place of the table whose rows it has. Readers miss the name for two statements."""
    engine, waiting = catalog.engine, _waiting_view(catalog.engine, version)
    vacate(engine, waiting)
    engine.create_view(waiting, select_of_versions(catalog, version), version.mark)
    vacate(engine, version.view)
    engine.run(f"alter view {waiting} rename to {version.view}")


def finish_taking_name(engine: VersioningEngine, version: Version) -> None:
    """After a kill. If the table is gone, a build may have put an empty one there since."""
    waiting = _waiting_view(engine, version)
    if not engine.exists(waiting):
        return
    existing = engine.dialect.relation_at(version.view)
    if existing.kind is None or existing.seal == engine.dialect.call("placeholder_seal"):
        vacate(engine, version.view)
        engine.run(f"alter view {waiting} rename to {version.view}")
    else:
        engine.run(f"drop view {waiting}")


def _waiting_view(engine: VersioningEngine, version: Version) -> Table:
    view = version.view
    return engine.dialect.table(view.database, view.schema, engine.dialect.call("fitted", view.name, "__gate_view"))


def settle(engine: VersioningEngine, next_version: NextVersion) -> None:
    if len(engine.existing([next_version.view, next_version.stamp])) < 2:
        return
    ((text,),) = engine.rows(f"select stamp from {next_version.stamp}")
    if next_version.build_id in (None, decoded(Stamp, text, next_version.stamp.label).build_id):
        engine.run(engine.alter_view_sql(next_version.view, f"select * from {next_version.table}"))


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
