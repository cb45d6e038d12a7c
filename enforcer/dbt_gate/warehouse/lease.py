"""The ledger's lock, for a warehouse that has no locks and would not free a dead process's.

Holders take turns, and turn n belongs to whoever creates the view `lock_<n>`. The view gives the time until which its
holder vouches for being alive, and a thread keeps moving that on. Once it has passed, anyone may take the next turn.
"""

import re
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from contextvars import copy_context
from threading import Event, Thread

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.tables import Table
from dbt_gate.warehouse.base import Engine

LEASE_SECONDS = 60.0
WAIT_SECONDS = 1800.0


class ViewEngine(Engine, ABC):
    """An engine that can create or change one view in one step."""

    @abstractmethod
    def create_view(self, view: Table, select: str, seal: str) -> None:
        """It must fail if the name is taken, also when two try at once."""

    @abstractmethod
    def alter_view_sql(self, view: Table, select: str) -> str:
        """One statement that gives a view a new query. No reader may find it missing, and it keeps its seal and grants."""


class Lease:
    def __init__(self, engine: ViewEngine) -> None:
        self.engine = engine
        self.turn = 0
        self.released = Event()

    def __enter__(self) -> "Lease":
        deadline = time.monotonic() + WAIT_SECONDS
        while not self.take():
            if time.monotonic() > deadline:
                raise DatabaseError(f"Another dbt-gate has held the ledger for {WAIT_SECONDS / 60:.0f} minutes. End it, or wait for it.")
            time.sleep(1)
        self.renewer = Thread(target=copy_context().run, args=(self.keep_renewing, self.view(self.turn)), daemon=True)
        self.renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.released.set()
        self.renewer.join()
        with suppress(DatabaseError):
            self.engine.run(self.engine.alter_view_sql(self.view(self.turn), held_for(0)))

    def take(self) -> bool:
        turns = self.turns()
        last = max(turns, default=0)
        try:
            if last and self.engine.rows(f"select held_until from {self.view(last)}")[0][0] > time.time():
                return False
            self.engine.create_view(self.view(last + 1), held_for(LEASE_SECONDS), "dbt_gate_lock")
        except DatabaseError:
            if max(self.turns(), default=0) > last:
                return False
            raise
        self.turn = last + 1
        # A turn that is long over has been dropped, so a slow process can create its view a second time.
        if max(self.turns()) > self.turn:
            return False
        for turn in turns:
            self.engine.run(f"drop view if exists {self.view(turn)}")
        return True

    def confirm(self) -> None:
        """Call it just before a step that cannot be undone. A process that stood still for too long has lost its turn."""
        if max(self.turns(), default=0) != self.turn:
            raise DatabaseError("Another dbt-gate took this one for dead, and has taken over the ledger.")

    def keep_renewing(self, view: Table) -> None:
        """Renew the lease on a connection of its own, since the main one may be busy. `confirm` finds out if this failed."""
        # Most turns are over before then, and are spared a login.
        if self.released.wait(LEASE_SECONDS / 4):
            return
        connection = self.engine.connection
        with connection.opened("dbt_gate_lease"):
            while not self.released.is_set():
                with suppress(Exception):
                    connection.execute(self.engine.alter_view_sql(view, held_for(LEASE_SECONDS)))
                self.released.wait(LEASE_SECONDS / 4)

    def turns(self) -> list[int]:
        return [int(found[1]) for name in self.engine.names_beside(self.view(0)) if (found := re.fullmatch(r"lock_(\d+)", name))]

    def view(self, turn: int) -> Table:
        return self.engine.dialect.gate_table(f"lock_{turn}")


def held_for(seconds: float) -> str:
    return f"select {int(time.time() + seconds) if seconds else 0} as held_until"
