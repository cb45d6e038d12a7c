"""Find the tables that a model's columns point at."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from dbt_gate.dbt.declared import call_of
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError
from dbt_gate.facts.graph import Graph, Node
from dbt_gate.facts.tables import Column
from dbt_gate.features.init import names
from dbt_gate.features.init.draft import DraftTest
from dbt_gate.features.init.grain import NEARLY
from dbt_gate.features.init.profile import Profiler
from dbt_gate.features.init.quoting import column_sql

MOST_COLUMNS = 10
MOST_TABLES = 3


def suggest_references(project: Project, profiler: Profiler, node: Node, columns: Sequence[Column], gated: bool) -> Iterator[DraftTest]:
    graph = project.graph
    pointing = [(column, tables) for column in columns if (tables := tables_named(graph, node, column))]
    for column, tables in pointing[:MOST_COLUMNS]:
        found = (
            test for table in tables[:MOST_TABLES] if (test := tried(project, profiler, column, table, gated and table.id in node.parents))
        )
        yield from islice(found, 1)


def tables_named(graph: Graph, node: Node, column: Column) -> list[Node]:
    """Its parents first, then its other ancestors. What is built from it would agree with it whatever it held."""
    if names.names_table(column.name, node.label):
        return []
    ancestors, below = graph.with_ancestors([node.id]), graph.with_descendants([node.id], set(graph.nodes))
    tables = [
        each for each in graph.nodes.values() if each.id not in below and each.relation and names.names_table(column.name, each.label)
    ]
    return sorted(tables, key=lambda each: (each.id not in node.parents, each.id not in ancestors, len(each.parents), each.label))


def tried(project: Project, profiler: Profiler, column: Column, table: Node, as_row_rule: bool) -> DraftTest | None:
    # A table that is not built, or that this role may not read, is no reason to stop.
    with suppress(GateError):
        words = names.words_of(column.name)
        fields = {tuple(names.words_of(each.name)): each for each in profiler.engine.dialect.columns_of(str(table.relation))}
        field = next((fields[name] for name in map(tuple, (words, words[-2:], words[-1:])) if name in fields), None)
        counted = profiler.orphans(column, str(table.relation), field) if field and field.kind == column.kind else None
        if not field or not counted:
            return None
        filled, orphans, repeats = counted
        if repeats or not filled or filled - orphans < NEARLY * filled:
            return None
        found = f"{orphans:,} of {filled:,} values are not" if orphans else f"All {filled:,} values are"
        effect = "A row that breaks this is quarantined." if as_row_rule else "A row that breaks this holds the batch."
        call = call_of(project, table.id)
        return DraftTest(
            "relationships",
            f"{found} in {table.label}.{field.name}, which is unique. {effect}",
            {"column_name": column_sql(column.name), "to": call, "field": column_sql(field.name)},
            {"meta": {"gate_on_fail": "quarantine"}} if as_row_rule else {},
            active=not orphans,
        )
    return None
