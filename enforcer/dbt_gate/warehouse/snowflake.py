"""Snowflake's tables and views. A preview: it has run on an emulator only."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from dbt_gate.dbt.connection import Row
from dbt_gate.errors import GateError, HoldError
from dbt_gate.facts.product import Product, TableConfig
from dbt_gate.facts.tables import Column, Constraint, Index, Table, View, column_list, only
from dbt_gate.warehouse.snowflake_draft import name_of
from dbt_gate.warehouse.snowflake_session import SnowflakeSession, Step, table_kind
from dbt_gate.warehouse.transactional import Conversion, views_naming

#: In what `get_ddl` gives.
_PROTECTED = re.compile(r"(?i)\bwith (?:[a-z]+ ){1,2}policy\b|\bwith tag\b")
_ROW_POLICY = re.compile(r"(?i)\bwith row access policy (\S+)")
_NUMBER = re.compile(r"NUMBER\((\d+),(\d+)\)")
_TEXT = "VARCHAR"


class Snowflake(SnowflakeSession):
    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        self._retyped: dict[Table, list[Conversion]] = {}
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
        with self.undrafted():
            for statement in self.dialect.call("snowflake_close_schema_sql"):
                self.run(statement)

    def heirs_of_gate_schema(self) -> list[str]:
        with self.undrafted():
            return list(self.dialect.call("snowflake_heirs"))

    # Values

    def loses_value(self, sql: str, old: Column, new: Column) -> str:
        there = replace(new, sql=self.dialect.converted(replace(old, sql=sql), new, "UTC"))
        return f"{self.dialect.converted(there, old, 'UTC')} is distinct from {sql}"

    def unfit_texts(self, select: str, column: Column) -> list[str]:
        """A cast takes a text for a string within a semi-structured value, whatever it says. So none fits one."""
        value = "null" if column.kind in ("json", "nested") else self.dialect.call("snowflake_from_text", "value", vars(column))
        unfit = f"value is not null and {value} is null"
        return [text for (text,) in self.rows(f"select distinct value from ({select}) as texts where {unfit}")]

    # Columns. One comes before the commit and goes after it, so that the table can hold either version meanwhile.

    def prepare_to_alter(self, table: Table) -> None:
        """Readers never wait."""

    def add_column(self, table: Table, column: Column) -> None:
        self._alter_ahead(table, f"add column {column.sql} {column.collated_type}", undo=_drop_column_sql(table, column))

    def _alter_ahead(self, table: Table, change: str, undo: str | None = None) -> None:
        self.send(f"alter table {self.draft.copy_of(table)} {change}")
        self.before.append(Step(table, f"alter table {table} {change}", undo))

    def drop_column(self, table: Table, column: Column) -> None:
        self.send(_drop_column_sql(self.draft.copy_of(table), column))
        self._allow_null(table, [column.name])
        if re.search(rf"(?i)\b{re.escape(column.name)}\b", self._listed(table, "clustering_key")[0] or ""):
            self.after.append(Step(table, f"alter table {table} drop clustering key"))
        self.after.append(Step(table, _drop_column_sql(table, column)))

    def drop_constraints(self, table: Table, constraints: Sequence[Constraint]) -> None:
        """Snowflake enforces no other kind."""
        self._allow_null(table, [each.columns[0] for each in constraints if each.kind == "not null"])

    def _allow_null(self, table: Table, names: Sequence[str]) -> None:
        with self.undrafted():
            columns = zip(self.dialect.columns_of(table), self.rows(f"describe table {table}"), strict=True) if names else ()
        for column, (_, _, _, takes_null, *_) in columns:
            if column.name in names and takes_null == "N":
                change = f"alter column {column.sql} drop not null"
                self.before.append(Step(table, f"alter table {table} {change}"))
                if column in self.dialect.columns_of(table):
                    self.send(f"alter table {self.draft.copy_of(table)} {change}")

    def retype_column(self, table: Table, column: Column) -> None:
        (old,) = (each for each in self.dialect.columns_of(table) if each.name == column.name)
        new = replace(column, type=_TEXT, kind="text") if column.type == self.types["text"] else column
        conversions = [(new, self.dialect.converted(old, new, "UTC"))]
        self.prepare_to_convert(table, conversions)
        self.convert_columns(table, conversions)

    def prepare_to_convert(self, table: Table, conversions: Sequence[Conversion]) -> None:
        if (conversions := self._beyond_precision(table, conversions)) and self._is_protected(table):
            changes = ", ".join(f"{column.sql} {column.collated_type}" for column, _ in conversions)
            raise GateError(f"{table.label} would lose its policies or tags if it were made again for {changes}. Retype that by hand.")

    def _is_protected(self, table: Table) -> bool:
        return bool(_PROTECTED.search(self._definition_of(table)))

    def _definition_of(self, table: Table) -> str:
        """`get_ddl` takes a view for a table."""
        return str(self.send(f"select get_ddl('table', {self.literal(table.sql)})")[0][0])

    def _beyond_precision(self, table: Table, conversions: Sequence[Conversion]) -> list[Conversion]:
        """Those that change more than a number's precision."""
        scales = {column.name: _digits_of(column)[1] for column in self.dialect.columns_of(table) if _NUMBER.fullmatch(column.type)}
        return [(new, value) for new, value in conversions if not _NUMBER.fullmatch(new.type) or _digits_of(new)[1] != scales.get(new.name)]

    def _change_precision(self, table: Table, new: Column) -> None:
        """In place, and at a time when the table's rows fit both types."""
        (old,) = only(self.dialect.columns_of(table), [new.name])
        change = f"alter column {new.sql} set data type {new.type}"
        if _digits_of(new) > _digits_of(old):
            self._alter_ahead(table, change, undo=f"alter table {table} alter column {old.sql} set data type {old.type}")
        else:
            self.after.append(Step(table, f"alter table {table} {change}"))

    def convert_columns(self, table: Table | str, conversions: Sequence[Conversion]) -> None:
        """Snowflake cannot give a column another kind of type, so the table is made again."""
        assert isinstance(table, Table)
        if not self._beyond_precision(table, conversions):
            for column, _ in conversions:
                self._change_precision(table, column)
            return
        copy = self.draft.copy_of(table)
        self.draft.stand_in(table, self.temporary(_converted(self.dialect.collated_columns_of(table), conversions, copy)))
        self._retyped.setdefault(table, []).extend(conversions)

    def prepare_commit(self) -> list[str]:
        """A table that was retyped, and any that read it on the way, take their rows from the draft's copies."""
        super().prepare_commit()
        rewritten = self.draft.entangled_with(self._retyped)
        as_text = {name_of(table): self._retype_ahead(table) for table in self._retyped}
        writes = self.draft.writes_but_to(rewritten)
        for table in rewritten:
            copy, columns = self.draft.copy_of(table), self.dialect.columns_of(table)
            values = [self._text_of(column) if column.name in as_text.get(name_of(table), ()) else column.sql for column in columns]
            writes += [f"delete from {table}", f"insert into {table} ({column_list(columns)}) select {', '.join(values)} from {copy}"]
        return writes

    def _retype_ahead(self, table: Table) -> set[str]:
        """Give the old rows their new types. A column whose old values would not survive that is text until the commit: give those."""
        copy, new_columns = self.draft.copy_of(table), self.dialect.collated_columns_of(table)
        with self.undrafted():
            columns = self.dialect.collated_columns_of(table)
            old = {column.name: column for column in columns}
            conversions, as_text = [], set()
            for new, value in self._retyped[table]:
                was = old[new.name]
                if new.type != _TEXT and self.has_rows(f"{table} where {self.loses_value(was.sql, was, new)}"):
                    as_text.add(new.name)
                    new, value = replace(new, type=_TEXT, collation=None), self._text_of(was)
                conversions.append((new, value))
        is_transient, comment = self._listed(table, "is_transient, comment")

        def made_again(columns: Sequence[Column], conversions: Sequence[Conversion], rows: str) -> str:
            definition = _converted(columns, conversions, rows, f" copy grants comment = {self.literal(comment or '')}")
            return f"create or replace {table_kind(is_transient == 'YES')} {table}{definition}"

        kept = self._keep_aside(table.sql)
        self.take(Step(table, made_again(columns, conversions, kept), undo=made_again(columns, [], kept)))
        finishing = [Step(kept, f"drop table if exists {kept}")]
        if as_text:
            final = self._keep_aside(copy)
            finishing += [Step(table, made_again(new_columns, [], final)), Step(final, f"drop table if exists {final}")]
        self.after[:0] = finishing
        return as_text

    def _text_of(self, column: Column) -> str:
        return self.dialect.converted(column, replace(column, type=_TEXT, kind="text"), "UTC")

    def _keep_aside(self, table: str) -> str:
        """Unlike a temporary table, this copy outlasts a kill."""
        spare = self.spare_table()
        self.take(Step(spare, f"create transient table {spare} clone {table}", f"drop table if exists {spare}"))
        return spare.sql

    def reorder_columns(self, table: Table, order: Sequence[Column]) -> None:
        """After the commit, and after the steps that drop columns. Its comment comes later still."""
        if self._is_protected(table):
            raise HoldError(f"{table.label} would lose its policies or tags if it were made again to move its columns. Keep their order.")
        is_transient, comment = self._listed(table, "is_transient, comment")
        comment = "\n\n".join(filter(None, self._comments[table])) if table in self._comments else comment
        definition = _converted(order, [], table.sql, f" copy grants comment = {self.literal(comment or '')}")
        self.draft.stand_in(table, self.temporary(_converted(order, [], self.draft.copy_of(table))))
        self.after.append(Step(table, f"create or replace {table_kind(is_transient == 'YES')} {table}{definition}"))

    def views_on(self, table: Table, dropped: Sequence[str], retyped: Sequence[str], ours: Sequence[Table]) -> list[str]:
        """Those of the table's own database, as far as this role may read their text."""
        views = f"{self.dialect.call('quoted', name_of(table)[0])}.information_schema.views where view_definition is not null"
        found = self.rows(f"select lower(table_schema || '.' || table_name), view_definition from {views} order by 1") if dropped else []
        return views_naming(found, table, dropped, ours)

    def sync_indexes(self, table: Table, indexes: Sequence[Index], create: bool) -> None:
        """Its tables have none."""

    # Names

    def create_owned(self, table: Table, columns: Sequence[Column], seal: str, table_config: TableConfig) -> None:
        """Until the commit it is an empty table that nobody owns, and that is dropped again if nothing is committed."""
        self.ensure_schema(table)
        definitions = ", ".join(f"{column.sql} {column.collated_type}" for column in columns)
        creating = (
            f"create {table_kind(table_config.transient)} {table} ({definitions}) comment = '{self.dialect.call('placeholder_seal')}'"
        )
        self.take(Step(table, creating, undo=f"drop table if exists {table}"))
        self.set_seal(table, seal)

    def replace_by_table(self, view: Table, columns: Sequence[Column], rows: str, seal: str, table_config: TableConfig) -> None:
        """At once, and with the rows that readers have. If nothing is committed, the next publish takes that table over."""
        if self._is_protected(view):
            raise GateError(
                f"The view {view.label} has policies or tags, which a table in its place would lack. Put such a table there by hand."
            )
        spare = self.dialect.table(view.database, view.schema, self.spare_table().name)
        self.take(
            Step(
                spare,
                f"create {table_kind(table_config.transient)} {spare}{_converted(columns, [], rows)}",
                undo=f"drop table if exists {spare}",
            )
        )
        for privilege, grantee in self._grants_on(view):
            if privilege == "SELECT":
                self.send(f"grant select on table {spare} to {grantee}")
        self.take_all([Step(view, f"drop view if exists {view}"), Step(view, f"alter table if exists {spare} rename to {view}")])
        self.set_seal(view, seal)

    @contextmanager
    def vacating(self, table: Table) -> Iterator[None]:
        readers = [grantee for privilege, grantee in self._grants_on(table) if privilege == "SELECT"]
        self.after.append(Step(table, f"drop {self.dialect.occupant_of(table).kind} if exists {table}"))
        yield
        self.after += [Step(table, f"grant select on table {table} to {grantee}") for grantee in readers]

    def move(self, table: Table, destination: Table) -> None:
        self.ensure_schema(destination)
        readers = [grantee for privilege, grantee in self._grants_on(table) if privilege == "SELECT"]
        self.draft.stand_in(destination, table.sql)
        self.after.append(Step(destination, f"alter table if exists {table} rename to {destination}"))
        self.after.append(Step(destination, f"create view if not exists {table} as select * from {destination}"))
        self.after += [Step(destination, f"grant select on view {table} to {grantee}") for grantee in readers]

    def replace_view(self, view: Table, select: str) -> list[str]:
        self.after.append(Step(view, self.alter_view_sql(view, select)))
        return []

    def put_view(self, view: View, rebuildable: Container[str], later: Sequence[Table] = ()) -> list[str]:
        self.ensure_schema(view.table)
        if self.dialect.occupant_of(view.table).kind == "table":
            self.after.append(Step(view.table, f"drop table if exists {view.table}"))
        self.after.append(Step(view.table, view.statement))
        return []

    # The comment, which ends with the seal

    def set_seal(self, table: Table, seal: str) -> None:
        self._set_comment(table, self._comment_on(table)[0], seal)

    @contextmanager
    def sealing(self, table: Table, seal: str) -> Iterator[None]:
        self.set_seal(table, seal)
        # dbt's incremental models widen their text as they go, and a published table's has no length.
        for change in self.dialect.call("snowflake_widenings", table.sql):
            self._alter_ahead(table, change)
        yield

    def describe_table(self, table: Table, description: str) -> None:
        self._set_comment(table, description, self._comment_on(table)[1])

    def _comment_on(self, table: Table) -> tuple[str, str]:
        if table not in self._comments:
            (comment,), seal = self._listed(table, "comment"), self.seal_on(table) or ""
            self._comments[table] = ((comment or "").removesuffix(seal).strip(), seal)
        return self._comments[table]

    def _set_comment(self, table: Table, description: str, seal: str) -> None:
        if self._comments[table] != (description.strip(), seal):
            self._comments[table] = (description.strip(), seal)
            comment = "\n\n".join(filter(None, self._comments[table]))
            self.after.append(Step(table, f"comment on table {table} is {self.literal(comment)}"))

    def _listed(self, table: Table, columns: str) -> Row:
        return self.rows(f"select {columns} from {self.listing(table)} and table_name = {self.literal(name_of(table)[2])}")[0]

    # Clustering, policies and tags. None is ever taken off, since someone may have set it by hand.

    def sync_storage(self, table: Table, table_config: TableConfig) -> None:
        """A policy or a tag is there before the rows are."""
        if table_config.row_access_policy:
            self._refuse_hidden_rows(table)
            self._set_row_policy(table, table_config.row_access_policy)
        if table_config.table_tag:
            self.before.append(Step(table, f"alter table {table} set tag {table_config.table_tag}"))
        if table_config.cluster_by:
            self.after.append(Step(table, f"alter table {table} cluster by ({table_config.cluster_by})"))
        if table_config.cluster_by and table_config.automatic_clustering:
            self.after.append(Step(table, f"alter table {table} resume recluster"))

    def _refuse_hidden_rows(self, table: Table) -> None:
        with self.undrafted():
            hidden = self._listed(table, "row_count")[0] - self.count(table)
        if hidden > 0:
            raise HoldError(f"The row access policy of {table.label} hides {hidden:,} rows from this role. Let the role see them all.")

    def _set_row_policy(self, table: Table, policy: str) -> None:
        """`policy` is `name on (columns)`. One statement swaps it for another, so the table never has none."""
        found = _ROW_POLICY.search(self._definition_of(table))
        wanted = name_of(policy.split()[0])
        if found and name_of(found[1])[-len(wanted) :] == wanted:
            return
        dropping = f"drop row access policy {found[1]}, " if found else ""
        self.before.append(Step(table, f"alter table {table} {dropping}add row access policy {policy}"))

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
        self.before += [Step(table, change) for change in changes]

    def _grants_on(self, table: Table) -> list[tuple[str, str]]:
        """Each privilege, with SQL for who has it."""
        found = []
        for _, privilege, _, _, kind, name, *_ in self.send(f"show grants on {self.dialect.occupant_of(table).kind} {table}"):
            # Only a role's name is given bare. A database role's has its database in front.
            is_bare = kind == "ROLE" and not name.startswith('"')
            found.append((privilege, f"{kind.replace('_', ' ')} {self.dialect.call('quoted', name) if is_bare else name}"))
        return found


def _digits_of(number: Column) -> list[int]:
    """Its precision and its scale."""
    return [int(digits) for digits in re.findall(r"\d+", number.type)]


def _drop_column_sql(table: Table | str, column: Column) -> str:
    return f"alter table {table} drop column if exists {column.sql}"


def _converted(columns: Sequence[Column], conversions: Sequence[Conversion], rows: str, options: str = "") -> str:
    """What follows a table's name, to create it from `rows` with some columns retyped."""
    changed = {column.name: (column, value) for column, value in conversions}
    pairs = [changed.get(column.name, (column, column.sql)) for column in columns]
    definitions = ", ".join(f"{column.sql} {column.collated_type}" for column, _ in pairs)
    values = ", ".join(f"{value} as {column.sql}" for column, value in pairs)
    return f" ({definitions}){options} as select {values} from {rows}"


ENGINE = Snowflake
