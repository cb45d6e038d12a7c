"""Snowflake's tables and views. A preview: it has run on an emulator only."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from dbt_gate.errors import GateError, HoldError
from dbt_gate.facts.product import Product, TableConfig
from dbt_gate.facts.tables import Column, Index, Table, definitions_of
from dbt_gate.warehouse.commit_plan import Statement
from dbt_gate.warehouse.snowflake_columns import SnowflakeColumns, filled
from dbt_gate.warehouse.snowflake_session import name_of, table_kind
from dbt_gate.warehouse.transactional import views_naming

#: In what `get_ddl` gives.
_ROW_POLICY = re.compile(r"(?i)\bwith row access policy (\S+)")


class Snowflake(SnowflakeColumns):
    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        #: The description and the seal that a table's comment is to have.
        self._comments: dict[Table, tuple[str, str]] = {}
        with super().transaction(keep):
            yield

    @contextmanager
    def computing_for(self, product: Product) -> Iterator[None]:
        """One transaction has one warehouse: that which most of the product's models name."""
        named = Counter(filter(None, (publish.table_config.snowflake_warehouse for _, publish in product.published)))
        if not named:
            yield
            return
        ((before,),) = self.rows("select current_warehouse()")
        self.run(f"use warehouse {named.most_common(1)[0][0]}")
        try:
            yield
        finally:
            if before:
                self.run(f"use warehouse {self.dialect.call('quoted', before)}")

    def close_gate_schema(self) -> None:
        for statement in self.dialect.call("snowflake_close_schema_sql"):
            self.run(statement)

    def heirs_of_gate_schema(self) -> list[str]:
        return list(self.dialect.call("snowflake_heirs"))

    def unfit_texts(self, select: str, column: Column) -> list[str]:
        """A cast takes a text for a string within a semi-structured value, whatever it says. So none fits one."""
        value = "null" if column.kind in ("json", "nested") else self.dialect.call("snowflake_from_text", "value", column)
        unfit = f"value is not null and {value} is null"
        return [text for (text,) in self.rows(f"select distinct value from ({select}) as texts where {unfit}")]

    def reorder_columns(self, table: Table, order: Sequence[Column]) -> None:
        """After the commit, and after the statements that drop columns. It loses a comment that those have set, which is then set again."""
        if self.is_protected(table):
            raise HoldError(f"{table.label} would lose its policies or tags if it were made again to move its columns. Keep their order.")
        self.ddl_after(table, self.made_again(table, order, table))
        if table in self._comments:
            self._write_comment(table)

    def views_on(self, table: Table, dropped: Sequence[str], retyped: Sequence[str], ours: Sequence[Table]) -> list[str]:
        """Only views of the table's own database are found, and only if this role may read their text."""
        views = f"{self.dialect.call('quoted', name_of(table)[0])}.information_schema.views where view_definition is not null"
        found = self.rows(f"select lower(table_schema || '.' || table_name), view_definition from {views} order by 1") if dropped else []
        return views_naming(found, table, dropped, ours)

    def sync_indexes(self, table: Table, indexes: Sequence[Index], create: bool) -> None:
        """Its tables have none."""

    # Names

    def create_owned(self, table: Table, columns: Sequence[Column], seal: str, table_config: TableConfig) -> None:
        """Until the commit it is an empty table that nobody owns, and that is dropped again if nothing is committed."""
        self.ensure_schema(table)
        seal_meanwhile = self.dialect.call("placeholder_seal")
        creating = f"create {table_kind(table_config.transient)} {table} ({definitions_of(columns)}) comment = '{seal_meanwhile}'"
        self.take(Statement(table, creating, undo=f"drop table if exists {table}"))
        self.set_seal(table, seal)

    def replace_by_table(self, view: Table, columns: Sequence[Column], rows: str, seal: str, table_config: TableConfig) -> None:
        """At once, and with the rows that readers have. If nothing is committed, the next publish takes that table over."""
        if self.is_protected(view):
            raise GateError(
                f"The view {view.label} has policies or tags, which a table in its place would lack. Put such a table there by hand."
            )
        spare = self.dialect.table(view.database, view.schema, self.spare_table().name)
        creating = f"create {table_kind(table_config.transient)} {spare} {filled(columns, rows)}"
        self.take(Statement(spare, creating, undo=f"drop table if exists {spare}"))
        for reader in self._readers_of(view):
            self.run(f"grant select on table {spare} to {reader}")
        self.take_all([Statement(view, f"drop view if exists {view}"), Statement(view, f"alter table if exists {spare} rename to {view}")])
        self.set_seal(view, seal)

    @contextmanager
    def vacating(self, table: Table) -> Iterator[None]:
        readers = self._readers_of(table)
        self.ddl_after(table, f"drop {self.dialect.relation_at(table).kind} if exists {table}")
        yield
        for reader in readers:
            self.ddl_after(table, f"grant select on table {table} to {reader}")

    def move(self, table: Table, destination: Table) -> None:
        self.ensure_schema(destination)
        self.ddl_after(destination, f"alter table if exists {table} rename to {destination}")
        self.ddl_after(destination, f"create view if not exists {table} as select * from {destination}")
        for reader in self._readers_of(table):
            self.ddl_after(destination, f"grant select on view {table} to {reader}")

    def replace_view(self, view: Table, select: str) -> list[str]:
        self.ddl_after(view, self.alter_view_sql(view, select))
        return []

    # The comment, which ends with the seal

    def set_seal(self, table: Table, seal: str) -> None:
        self._set_comment(table, self._comment_on(table)[0], seal)

    @contextmanager
    def sealing(self, table: Table, seal: str) -> Iterator[None]:
        self.set_seal(table, seal)
        # dbt's incremental models widen their text as they go, and a published table's has no length.
        for change in self.dialect.call("snowflake_widenings", table.sql):
            self.run(f"alter table {table} {change}")
        yield

    def describe_table(self, table: Table, description: str) -> None:
        self._set_comment(table, description, self._comment_on(table)[1])

    def _comment_on(self, table: Table) -> tuple[str, str]:
        if table not in self._comments:
            (comment,), seal = self.listed(table, "comment"), self.seal_on(table) or ""
            self._comments[table] = ((comment or "").removesuffix(seal).strip(), seal)
        return self._comments[table]

    def _set_comment(self, table: Table, description: str, seal: str) -> None:
        if self._comments[table] != (description.strip(), seal):
            self._comments[table] = (description.strip(), seal)
            self._write_comment(table)

    def _write_comment(self, table: Table) -> None:
        super().describe_table(table, "\n\n".join(filter(None, self._comments[table])))

    # Clustering, policies and tags. None is ever taken off, since someone may have set it by hand.

    def sync_storage(self, table: Table, table_config: TableConfig) -> None:
        """A policy or a tag is there before the rows are."""
        if table_config.row_access_policy:
            self._refuse_hidden_rows(table)
            self._set_row_policy(table, table_config.row_access_policy)
        if table_config.table_tag:
            self.plan.before.append(Statement(table, f"alter table {table} set tag {table_config.table_tag}"))
        if table_config.cluster_by:
            self.ddl_after(table, f"alter table {table} cluster by ({table_config.cluster_by})")
        if table_config.cluster_by and table_config.automatic_clustering:
            self.ddl_after(table, f"alter table {table} resume recluster")

    def _refuse_hidden_rows(self, table: Table) -> None:
        hidden = self.listed(table, "row_count")[0] - self.count(table)
        if hidden > 0:
            raise HoldError(f"The row access policy of {table.label} hides {hidden:,} rows from this role. Let the role see them all.")

    def _set_row_policy(self, table: Table, policy: str) -> None:
        """`policy` is `name on (columns)`. One statement swaps it for another, so the table never has none."""
        found = _ROW_POLICY.search(self.definition_of(table))
        wanted = name_of(policy.split()[0])
        if found and name_of(found[1])[-len(wanted) :] == wanted:
            return
        dropping = f"drop row access policy {found[1]}, " if found else ""
        self.plan.before.append(Statement(table, f"alter table {table} {dropping}add row access policy {policy}"))

    # Grants

    def sync_grants(self, table: Table, grants: Mapping[str, Sequence[str]], before: Mapping[str, Sequence[str]]) -> None:
        """Ahead of the commit: a role that is taken off never sees the new rows, and a grant that fails publishes nothing."""
        gone = [(privilege, role) for privilege, roles in before.items() for role in roles if role not in grants.get(privilege, ())]
        held = {(privilege, name_of(grantee)[-1]) for privilege, grantee in self._grants_on(table)} if gone else set()
        # Roles are SQL here, as they are in dbt's own grants.
        changes = [
            f"revoke {privilege} on table {table} from {role}" for privilege, role in gone if (privilege.upper(), name_of(role)[-1]) in held
        ]
        changes += [f"grant {privilege} on table {table} to {role}" for privilege, roles in grants.items() for role in roles]
        self.plan.before += [Statement(table, change) for change in changes]

    def _readers_of(self, table: Table) -> list[str]:
        return [grantee for privilege, grantee in self._grants_on(table) if privilege == "SELECT"]

    def _grants_on(self, table: Table) -> list[tuple[str, str]]:
        """Each privilege, with SQL for who has it."""
        found = []
        for _, privilege, _, _, kind, name, *_ in self.rows(f"show grants on {self.dialect.relation_at(table).kind} {table}"):
            # Only a role's name is given bare. A database role's has its database in front.
            is_bare = kind == "ROLE" and not name.startswith('"')
            found.append((privilege, f"{kind.replace('_', ' ')} {self.dialect.call('quoted', name) if is_bare else name}"))
        return found


ENGINE = Snowflake
