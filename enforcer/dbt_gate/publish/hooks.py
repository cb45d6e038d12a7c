"""What dbt does after it has built a model, done once that model is published: a view's grants and docs, and the post-hooks."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from dbt_gate.dbt.hooks import ModelContext
from dbt_gate.errors import GateError, HoldError
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Model, Product
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.tables import Table
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.strategy import Views
from dbt_gate.warehouse.base import Engine


@dataclass
class Finishing:
    """One table's or view's part in that."""

    engine: Engine
    model: Model
    table: Table
    #: The build whose hooks are to run. None where none is: for a pointer, and for a view that is only made again.
    stamp: Stamp | None
    is_view: bool = False
    #: For a view, the privileges that its last publish gave.
    granted_before: Sequence[str] = ()

    @property
    def is_needed(self) -> bool:
        return self._fits_view or self._has_hooks

    @property
    def _fits_view(self) -> bool:
        return self.is_view and (self.model.node.has_grants_or_docs or bool(self.granted_before))

    @property
    def _has_hooks(self) -> bool:
        return self.stamp is not None and self.model.node.has_post_hooks

    @cached_property
    def _context(self) -> ModelContext:
        return self.engine.dialect.model_context(self.model.id, self.stamp)

    def run(self, inside_transaction: bool | None) -> None:
        """The part that belongs on one side of the commit, or with None all of it, after the commit."""
        engine = self.engine
        if self._fits_view and inside_transaction is not False:
            is_pointer = self.table.label.lower() != self.model.node.place
            self._context.finish_view(self.table, self.granted_before, with_docs=not is_pointer)
        hooks = self._context.post_hooks(inside_transaction) if self._has_hooks else []
        if not hooks:
            return
        has_changed = None if self.is_view else engine.watch_rows(self.table, in_transaction=bool(inside_transaction))
        with nullcontext() if self.is_view else engine.marking_hook_made(self.table), engine.with_profiles_settings():
            self._context.run_hooks(hooks)
        if has_changed and has_changed():
            raise HoldError(engine.dialect.call("change_refusal", self.model.id, "a post-hook", bool(inside_transaction)))


@dataclass
class Hooks:
    """Those of one publish, parents first."""

    engine: Engine
    parts: Sequence[Finishing] = field(default_factory=list)

    @cached_property
    def _needed(self) -> list[Finishing]:
        return [part for part in self.parts if part.is_needed]

    @cached_property
    def _share_the_transaction(self) -> bool:
        return self.engine.commits_hooks_with([part.table for part in self._needed])

    def before_commit(self) -> None:
        """Run the hooks that share the publish's transaction. A failure undoes the publish."""
        for part in self._needed if self._share_the_transaction else ():
            part.run(inside_transaction=True)

    def after_commit(self) -> dict[str, str]:
        """Give what went wrong, by the model's label. The publish stands."""
        failures = {}
        for part in self._needed:
            try:
                part.run(inside_transaction=False if self._share_the_transaction else None)
            except GateError as error:
                failures[part.model.label] = str(error)
        return failures


def hooks_of(engine: Engine, product: Product, evidence: Evidence, changes: Sequence[ChangeSet], views: Views) -> Hooks:
    parts = [Finishing(engine, change.model, change.table, change.stamp) for change in changes]
    for change in views.changes:
        last = evidence.publications.get(change.model.id)
        stamp = evidence.views[change.model.id] if change.publication else None
        parts.append(
            Finishing(engine, change.model, change.view.table, stamp, is_view=True, granted_before=list(last.grants if last else ()))
        )
    places = {node: place for place, node in enumerate(product.models)}
    return Hooks(engine, sorted(parts, key=lambda part: places[part.model.id]))
