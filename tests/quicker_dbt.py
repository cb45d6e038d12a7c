"""Spare dbt work that changes no result."""

import json
from types import SimpleNamespace

import dbt.parser.manifest
import dbt_common.clients.system
from dbt_common.tests import enable_test_caching


def make_dbt_quicker():
    # Each macro is then parsed once for the whole process.
    enable_test_caching()

    # `json.dump` encodes a manifest in Python, and `json.dumps` in C.
    def dump(value, file, **options):
        file.write(json.dumps(value, **options))

    dbt_common.clients.system.json = SimpleNamespace(**vars(json) | {"dump": dump})

    # dbt builds a Jinja context for each macro's docs, and most macros have none.
    docs_context = dbt.parser.manifest.generate_runtime_docs_context

    def context_if_needed(config, node, *rest):
        has_no_docs = node.resource_type == "macro" and not node.description and not node.arguments
        return {} if has_no_docs else docs_context(config, node, *rest)

    dbt.parser.manifest.generate_runtime_docs_context = context_if_needed
