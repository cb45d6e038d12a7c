"""Which earlier versions outlast a publish."""

from collections.abc import Sequence
from dataclasses import replace

from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication, VersionUndo
from dbt_gate.publish.strategy import RetainedUndo
from dbt_gate.publish.versioned.catalog import Catalog, Journal, Version, digest
from dbt_gate.publish.versioned.pending import rows_of
from dbt_gate.queue.scrubbing import screening_rules


def with_retained_versions(catalog: Catalog, journal: Journal, kept: Sequence[RetainedUndo], made: Sequence[Publication]) -> Journal:
    """`made` are this publish's own publications, which have their `undo`."""
    restorable, retired, screened = dict(journal.restorable), dict(journal.retired), dict(journal.screened)
    undo_of = {(each.model_id, each.run_id): each.undo for each in made}
    for each in kept:
        name = each.table.label
        undos = [undo_of.get((step.model_id, step.run_id), step.undo) for step in each.steps]
        ids = {undo.version for undo in undos if isinstance(undo, VersionUndo) and undo.version} & catalog.kept(name)

        # A prohibited value must not linger from before its test was added. Parts are never changed, so the version goes.
        rules = _digest_of_screening(each.model)
        if rules and screened.get(name) != rules:
            earlier = ids | retired.get(name, {}).keys()
            tainted = {id for id in earlier if _is_tainted(catalog, each.model, catalog.version(name, id))}
            ids -= tainted
            retired[name] = {id: at for id, at in retired.get(name, {}).items() if id not in tainted}
        screened[name] = rules
        restorable[name] = tuple(sorted(ids))
    return replace(journal, restorable=restorable, retired=retired, screened=screened)


def _digest_of_screening(model: Model) -> str:
    fingerprints = sorted(rule.fingerprint for rule in screening_rules(model))
    return digest(fingerprints) if fingerprints else ""


def _is_tainted(catalog: Catalog, model: Model, version: Version) -> bool:
    parts = [part for each in version.parts.values() for part in each]
    return bool(catalog.engine.dialect.call("screen", model.id, rows_of(catalog.engine, version, parts)))
