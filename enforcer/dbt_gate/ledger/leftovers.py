"""What a failed build leaves where it has no transaction."""

from collections.abc import Iterable

from dbt_gate.facts.product import Model
from dbt_gate.warehouse.base import Engine


def drop_scratch_of(engine: Engine, failed: Iterable[Model]) -> None:
    """Its scratch tables hold the raw input, which no rule may have screened and no purge would find."""
    for model in failed:
        input = engine.dialect.gate_table("tmp_input", model)
        prefix = input.name.lower().removesuffix("input")
        for name in engine.names_beside(input):
            if name.startswith(prefix):
                engine.run(f"drop table if exists {engine.dialect.table(input.database, input.schema, name)}")
