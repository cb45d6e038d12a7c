"""The classes of dbt-tests-adapter that are about what a model's table holds. conftest.py gates their projects."""

# ruff: noqa: F401
from dbt.tests.adapter.basic.test_base import TestSimpleMaterializations
from dbt.tests.adapter.basic.test_ephemeral import TestEphemeral
from dbt.tests.adapter.basic.test_incremental import BaseIncrementalBadStrategy, TestBaseIncrementalNotSchemaChange, Testincremental
from dbt.tests.adapter.basic.test_table_materialization import TestTableMat
from dbt.tests.adapter.incremental.test_incremental_merge_exclude_columns import BaseMergeExcludeColumns
from dbt.tests.adapter.incremental.test_incremental_microbatch import BaseMicrobatch
from dbt.tests.adapter.incremental.test_incremental_on_schema_change import TestIncrementalOnSchemaChange
from dbt.tests.adapter.incremental.test_incremental_predicates import TestIncrementalPredicatesDeleteInsert, TestPredicatesDeleteInsert
from dbt.tests.adapter.incremental.test_incremental_unique_id import TestIncrementalUniqueKey
from dbt.tests.adapter.persist_docs.test_persist_docs import (
    TestPersistDocs,
    TestPersistDocsColumnMissing,
    TestPersistDocsCommentOnQuotedColumn,
)
from dbt.tests.adapter.relations.test_changing_relation_type import TestChangeRelationTypes


class TestBadStrategy(BaseIncrementalBadStrategy):
    pass


class TestMergeExcludeColumns(BaseMergeExcludeColumns):
    pass


class TestMicrobatch(BaseMicrobatch):
    pass
