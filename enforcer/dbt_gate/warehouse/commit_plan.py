"""A commit in three parts, for a warehouse where one transaction cannot hold all of a publish.

Snowflake commits at any DDL statement, and DuckDB lets a transaction write one database. Callers say which part a statement is in,
by the method of the engine that they call. The journal, `gate_journal`, lets the next run finish after a kill.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.tables import Table
from dbt_gate.warehouse.base import Engine


@dataclass(frozen=True)
class Statement:
    """One that is journalled must do no harm when it runs twice in a row."""

    table: Table | str
    sql: str
    #: The statement that reverses it, whether or not it has run.
    undo: str | None = None


@dataclass
class CommitPlan:
    #: DDL that the new rows need.
    before: list[Statement] = field(default_factory=list)
    #: One transaction.
    writes: list[Statement] = field(default_factory=list)
    #: DDL that the old rows would not survive.
    after: list[Statement] = field(default_factory=list)


class Journal:
    """Each row is a numbered step.

    Negative steps undo the DDL before the commit. The commit deletes them, and adds positive steps for the DDL after it.
    Step 0 has the turn of the lease's holder, on an engine that has a lease.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.turn = 0
        self.table = engine.dialect.gate_table("gate_journal")

    def is_unfinished(self) -> bool:
        return self.engine.exists(self.table) and self.engine.has_rows(f"{self.table} where step <> 0")

    def create(self) -> None:
        numbers = f"cast(0 as bigint) as step, cast({self.turn} as bigint) as turn"
        texts = "cast(null as text) as relation, cast(null as text) as statement"
        self.engine.run(f"create table {self.table} as select {numbers}, {texts}")

    def note(self, steps: Iterable[tuple[int, Statement]]) -> None:
        rows = [{"step": number, "turn": self.turn, "relation": str(each.table), "statement": each.sql} for number, each in steps]
        if rows:
            self.engine.run(self.engine.insert_sql(self.table, rows))

    def finish(self, run: Callable[[Statement], None], which: str = "step <> 0") -> None:
        """Run the steps of this turn and of earlier ones. A process that has lost its turn leaves those of the next alone."""
        mine = f"{which} and turn <= {self.turn}"
        for number, relation, sql in self.engine.rows(f"select step, relation, statement from {self.table} where {mine} order by step"):
            try:
                run(Statement(relation, sql))
            except DatabaseError as error:
                raise DatabaseError(f"{error} It is step {number} of {self.table.label}: mend the cause, or delete that row.") from None
            self.engine.run(f"delete from {self.table} where step = {number} and {mine}")
