"""Tables that nothing needs, and that would do harm."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.graph import Graph
from dbt_gate.facts.product import Model
from dbt_gate.facts.tables import names_of
from dbt_gate.ledger.publications import current_publications
from dbt_gate.ledger.store import Store
from dbt_gate.warehouse.base import Engine


def drop_scratch_of(engine: Engine, failed: Iterable[Model]) -> None:
    """Where a build is no transaction, a failed one leaves its scratch tables. They hold the raw input, which no rule may have screened."""
    for model in failed:
        input = engine.dialect.gate_table("tmp_input", model)
        prefix = input.name.lower().removesuffix("input")
        for name in engine.names_beside(input):
            if name.startswith(prefix):
                engine.drop_table(engine.dialect.table(input.database, input.schema, name))


def drop_empty_tables(store: Store, graph: Graph, model_of: Callable[[str], Model]) -> None:
    """dbt takes any table at an incremental model's name for history, also the empty one that a rollback of its first publish leaves."""
    engine = store.engine
    incremental = [node.id for node in graph.nodes.values() if node.published and node.incremental]
    standing = {node for node, publication in current_publications(store, incremental).items() if publication.version}
    models = [model_of(node) for node in incremental if node not in standing]
    tables = {model.publish.table: model for model in models if model.publish}
    for table in engine.existing(tables):
        node = tables[table].node
        if not engine.dialect.call("state_of", engine.dialect.call("node_of", node.id))["is_leftover"]:
            continue
        readers = engine.views_on(table, names_of(engine.dialect.columns_of(table)), [], [])
        if all(view.lower() in graph.rebuildable_views for view in readers):
            # A view that names none of its columns is in the way too. The build then says so.
            with suppress(DatabaseError), store.locked():
                engine.drop_views(readers)
                engine.drop_published(table)
                if node.next_version and engine.exists(node.next_version):
                    engine.drop_view(node.next_version)
