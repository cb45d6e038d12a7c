"""Run a published model's post-hooks in dbt's own context for that model, as its build would have."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dbt_gate.dbt import private
from dbt_gate.dbt.invoke import safe_text
from dbt_gate.errors import HoldError
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.tables import Table


class ModelContext:
    def __init__(self, manifest: Any, config: Any, node_id: str, stamp: Stamp | None) -> None:
        self._node, self._adapter = manifest.nodes[node_id], private.adapter_of(manifest)
        self._context = private.model_context(self._node, config, manifest)
        # The package's `route` then gives the published tables.
        self._context["dbt_gate_has_published"] = True
        if stamp:
            plan = stamp.plan
            self._context["invocation_id"] = stamp.invocation_id
            self._context["run_started_at"] = stamp.run_started_at or stamp.started_at
            self._context["is_incremental"] = lambda: plan.incremental
            self._context["should_full_refresh"] = lambda: plan.full_refresh

    def post_hooks(self, inside_transaction: bool | None) -> list[str]:
        """All of them, or those of one side of the commit."""
        hooks = sorted(self._node.config.post_hook, key=lambda hook: not hook.transaction)
        return [hook.sql for hook in hooks if inside_transaction in (None, hook.transaction)]

    def run_hooks(self, hooks: Sequence[str]) -> None:
        with self._on_our_connection("A post-hook of"):
            self._context["run_hooks"]([{"sql": sql, "transaction": True} for sql in hooks])

    def finish_view(self, view: Table, revoked: Sequence[str], with_docs: bool) -> None:
        """Apply the model's grants and docs."""
        relation = self._context["this"].incorporate(path={"identifier": view.name}, type="view")
        with self._on_our_connection("The grants or docs of"):
            self._context["dbt_gate"]["finish_view"](relation, list(revoked), with_docs)

    @contextmanager
    def _on_our_connection(self, subject: str) -> Iterator[None]:
        """Transactions are the enforcer's to begin and end. dbt's cache knows nothing of what has been published."""
        connection = self._adapter.connections.get_thread_connection()
        was_open, connection.transaction_open = connection.transaction_open, True
        self._adapter.cache.clear()
        try:
            yield
        except Exception as error:
            raise HoldError(f"{subject} {self._node.name} failed. {safe_text(error)}") from None
        finally:
            connection.transaction_open = was_open
