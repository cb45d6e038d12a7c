"""Parse the project with dbt, as little of it as can be."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dbt_gate.dbt import private, variables
from dbt_gate.dbt.invoke import SILENTLY, flags_of, invoke
from dbt_gate.dbt.location import Location
from dbt_gate.facts import Json

CACHE = "partial_parse.msgpack"
#: The options of `dbt build` that bear on its parse.
PARSE_OPTIONS = ("partial_parse", "static_parser", "version_check", "warn_error", "warn_error_options")


def parse(location: Location, build_options: Json | None = None) -> Any:
    """Give dbt's manifest. With `build_options` it is for a build that is about to start, and the parse cache is brought up to date."""
    is_for_build = build_options is not None
    usual = vars(flags_of("parse", location.dbt_options())) if build_options else {}
    options = {name: value for name, value in (build_options or {}).items() if name in PARSE_OPTIONS and value != usual[name]}
    of_this_run = {name: value for name, value in location.vars.items() if name in variables.OF_ONE_RUN}
    own_caches = location.artifacts / "dbt_gate" / "parsed"
    # An outside dbt may be of another release, and each would discard the other's cache.
    if location.dbt or (of_this_run and (is_for_build or own_caches.is_dir())):
        return _parse_for_any_run(location, options, of_this_run, own_caches)
    cache = location.artifacts / CACHE
    return _parse_aside(location, options, cache, cache if is_for_build else None)


def _parse_for_any_run(location: Location, options: Json, of_this_run: Json, caches: Path) -> Any:
    """dbt discards its cache when a var changes. Ours serves every day, unless the project reads the day as it is parsed."""
    for_any_run = caches / "any"
    for_this_run = caches / hashlib.sha256(variables.as_option(of_this_run).encode()).hexdigest()[:16]
    source = for_this_run if for_this_run.is_file() else for_any_run
    with TemporaryDirectory(prefix="dbt-gate-") as folder, private.ignoring_in_parse_cache(variables.OF_ONE_RUN) as read:
        updated = Path(folder, CACHE)
        manifest = _parse_aside(location, options, source, updated)
        shutil.rmtree(caches, ignore_errors=True)
        _copy(updated, for_this_run if read else source)
    return manifest


def _parse_aside(location: Location, options: Json, cache: Path, new_cache: Path | None) -> Any:
    """Parse into a folder of our own, so that the last run's artifacts stay as they are."""
    with TemporaryDirectory(prefix="dbt-gate-") as name:
        folder = Path(name)
        _copy(cache, folder / CACHE)
        manifest = invoke(["parse", *replace(location, target_path=folder).dbt_options(), *SILENTLY], options=options)
        if new_cache:
            _copy(folder / CACHE, new_cache)
    return manifest


def _copy(source: Path, destination: Path) -> None:
    if source.is_file():
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, destination)
