"""What is fitted to a table on PostgreSQL: indexes, constraints and grants, ours and other people's."""

import re
from abc import ABC
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dbt_gate.facts.tables import Column, Constraint, ForeignKey, Index, Table
from dbt_gate.warehouse.postgres_session import ASKED, PostgresSession, with_partitions
from dbt_gate.warehouse.transactional import HOOK_MADE

OUR_INDEX = re.compile("dbt_gate_[0-9a-f]{24}")
#: Comparing bytes takes half the time of a collation or less, and no upgrade of the system's locales can disorder the index.
BYTEWISE = "text_pattern_ops"
CHECK_VIOLATION = "23514"
CONSTRAINT_KINDS = {"c": "check", "u": "unique", "p": "primary key", "f": "foreign key"}


@dataclass(frozen=True)
class _PresentIndex:
    name: str
    sql: str
    #: Names, or SQL for an expression.
    columns: Sequence[str]
    unique: bool
    method: str
    #: Whether it is valid and has every row.
    whole: bool
    #: Whether a foreign key or the table's replication rests on it.
    needed: bool
    #: Whether it orders a text by its bytes. It then finds equal texts, and no range of them.
    bytewise: bool

    @property
    def may_go(self) -> bool:
        return bool(OUR_INDEX.fullmatch(self.name)) and not self.needed

    def serves_as(self, index: Index) -> bool:
        same = list(map(_plain, self.columns)) == list(map(_plain, index.columns)) and self.method == (index.method or "btree").lower()
        return self.whole and same and (self.unique or not index.unique) and (index.implied or not self.bytewise)


def _plain(sql: str) -> str:
    return re.sub(r'["\s]', "", sql).lower()


def _is_plain_text(column: Column) -> bool:
    """Under the default collation, two texts are equal only if their bytes are."""
    return column.type.split("(")[0] in ("text", "character varying") and column.kind == "text" and column.collation is None


def _names_in(numbers: str, table: str) -> str:
    """SQL: the names of a table's columns that have these numbers, in their order."""
    return f"""array(
        select cast(attname as text) from unnest({numbers}) with ordinality as listed (number, place)
        join pg_attribute on attrelid = {table} and attnum = number order by place)"""


class PostgresTableConfig(PostgresSession, ABC):
    # Indexes

    def _indexes_on(self, table: Table) -> list[_PresentIndex]:
        select = f"""
            select
                relname,
                cast(cast(indexrelid as regclass) as text),
                array(
                    select coalesce(cast(attname as text), pg_get_indexdef(indexrelid, place, true))
                    from generate_series(1, indnkeyatts) as place
                    left join pg_attribute on attrelid = indrelid and attnum = indkey[place - 1]
                    order by place
                ),
                indisunique or indisexclusion,
                amname,
                indisvalid and indpred is null and not indisexclusion,
                indisreplident or indexrelid in (select conindid from pg_constraint where contype = 'f'),
                exists (select 1 from pg_opclass where opcname = '{BYTEWISE}' and pg_opclass.oid = any (indclass))
            from pg_index
            join pg_class on pg_class.oid = indexrelid
            join pg_am on pg_am.oid = relam
            where indrelid = {ASKED}
            order by 1"""
        return [_PresentIndex(*row) for row in self.rows_about(table, select)]

    def unique_keys(self, table: Table) -> list[tuple[str, ...] | None]:
        keys = (tuple(sorted(index.columns)) if index.whole else None for index in self._indexes_on(table) if index.unique)
        return list(dict.fromkeys(keys))

    def sync_indexes(self, table: Table, indexes: Sequence[Index], create: bool) -> None:
        wanted = {index.name_on(table): index for index in indexes}
        present = []
        for each in self._indexes_on(table):
            if each.name in wanted or not each.may_go:
                present.append(each)
            else:
                self._drop_index(table, each)
        for name, index in wanted.items() if create else ():
            # dbt has made the model's own indexes, if the table was once dbt's.
            if not any(each.name == name or each.serves_as(index) for each in present):
                self._create_index(table, name, index)

    def _create_index(self, table: Table, name: str, index: Index) -> None:
        unique = index.unique and (not index.implied or self._can_be_unique(table, index.columns, index.over_history))
        self.check_constraints()
        texts = {column.sql for column in self.dialect.collated_columns_of(table) if _is_plain_text(column)} if index.implied else ()
        columns = ", ".join(f"{sql} {BYTEWISE}" if sql in texts else sql for sql in index.columns)
        self.forget_survey_of(table)
        self.run(f"create {'unique ' if unique else ''}index {name} on {table} using {index.method or 'btree'} ({columns})")

    def _drop_index(self, table: Table, index: _PresentIndex) -> None:
        self.prepare_to_alter(table)
        self.run(f"drop index {index.sql}")

    def clear_indexes_for(self, table: Table, retyped: Sequence[Column]) -> None:
        """A bytewise index takes no other type. `sync_indexes` makes it again."""
        names = {column.name for column in retyped if not _is_plain_text(column)}
        for index in self._indexes_on(table):
            if index.bytewise and index.may_go and not names.isdisjoint(index.columns):
                self._drop_index(table, index)

    def in_index_order(self, key: Sequence[Column]) -> str:
        return ", ".join(f'{column.sql} collate "C"' if _is_plain_text(column) else column.sql for column in key)

    def _can_be_unique(self, table: Table, columns: Sequence[str], over_history: bool) -> bool:
        """A partitioned table's key must have the columns that it is partitioned by."""
        partitioned_by = self.rows(f"""
            select coalesce(attname, '')
            from pg_partitioned_table
            cross join unnest(cast(partattrs as smallint[])) as number
            left join pg_attribute on attrelid = partrelid and attnum = number
            where partrelid in {self.with_partitions(table)}""")
        if not {_plain(name) for (name,) in partitioned_by} <= set(map(_plain, columns)):
            return False
        key = ", ".join(columns)
        repeats = f"(select 1 from {table} where ({key}) is not null group by {key} having count(*) > 1) as repeats"
        return not (over_history and self.has_rows(repeats))

    # Constraints

    def foreign_keys_to(self, table: Table) -> list[ForeignKey]:
        select = f"""
            select
                format('%I.%I', nspname, relname),
                nspname || '.' || relname,
                {_names_in("conkey", "conrelid")},
                {_names_in("confkey", "confrelid")},
                has_schema_privilege(relnamespace, 'usage') and has_table_privilege(conrelid, 'select')
                    and not row_security_active(conrelid),
                (condeferred and confdeltype = 'a')
                or strpos(coalesce(obj_description(pg_constraint.oid, 'pg_constraint'), ''), '{HOOK_MADE}') > 0
            from pg_constraint
            join pg_class on pg_class.oid = conrelid
            join pg_namespace on pg_namespace.oid = relnamespace
            where contype = 'f' and conparentid = 0 and confrelid in {with_partitions(ASKED)}
            order by 1, conname"""
        # Another table may have lost its key since the survey.
        if not self.rows_about(table, select):
            return []
        return [ForeignKey(*row) for row in self.rows(select.replace(ASKED, self.oid(table)))]

    def _constraints_on(self, table: Table) -> dict[Constraint, str]:
        """Each with the clause of `alter table` that drops it. Those that rest on others come first."""
        found = self.rows(f"""
            select
                contype, {_names_in("conkey", "conrelid")}, regexp_replace(pg_get_constraintdef(oid), ' NOT VALID$', ''),
                'drop constraint ' || quote_ident(conname)
            from pg_constraint
            where conrelid = {self.oid(table)} and contype in ({self.literals(CONSTRAINT_KINDS)}) and conparentid = 0
            union all
            select 'z', array[cast(attname as text)], '', 'alter column ' || quote_ident(attname) || ' drop not null'
            from pg_attribute
            where attrelid = {self.oid(table)} and attnum > 0 and attnotnull and not attisdropped
            order by 1, 3, 4""")
        return {Constraint(CONSTRAINT_KINDS.get(kind, "not null"), tuple(columns), sql): drop for kind, columns, sql, drop in found}

    def constraints_on(self, table: Table) -> list[Constraint]:
        return list(self._constraints_on(table))

    def drop_constraints(self, table: Table, constraints: Sequence[Constraint]) -> None:
        if not constraints:
            return
        referred_to = {frozenset(key.referred) for key in self.foreign_keys_to(table)}
        in_primary_key: Sequence[str] = ()
        for present, drop in self._constraints_on(table).items():
            is_needed = present.is_key and frozenset(present.columns) in referred_to
            is_needed |= present.kind == "not null" and present.columns[0] in in_primary_key
            if not is_needed and any(map(present.is_like, constraints)):
                self.prepare_to_alter(table)
                self.run(f"alter table {table} {drop}")
            elif present.kind == "primary key":
                in_primary_key = present.columns

    def add_constraints(self, table: Table, constraints: Sequence[Constraint]) -> None:
        present = self.constraints_on(table) if constraints else []
        has_primary_key = any(each.kind == "primary key" for each in present)
        for constraint in constraints:
            if not any(map(constraint.is_like, present)) and not (has_primary_key and constraint.kind == "primary key"):
                self._add_constraint(table, constraint)

    def _add_constraint(self, table: Table, constraint: Constraint) -> None:
        """Every batch keeps the contract, and history from before the contract may not."""
        columns = [self.dialect.call("quoted", name) for name in constraint.columns]
        if constraint.kind in ("not null", "primary key") and self.has_rows(f"{table} where not (({', '.join(columns)}) is not null)"):
            return
        if constraint.is_key and not self._can_be_unique(table, columns, over_history=True):
            return
        self.prepare_to_alter(table)
        if constraint.kind == "not null":
            self.run(f"alter table {table} alter column {columns[0]} set not null")
        elif constraint.kind == "foreign key":
            # The product's tables then change in any order.
            self.run(f"alter table {table} add {constraint.sql} deferrable initially deferred")
        elif not self.attempt(f"alter table {table} add {constraint.sql}", CHECK_VIOLATION):
            self.run(f"alter table {table} add {constraint.sql} not valid")

    # Grants

    def grants_on(self, table: Table) -> list[tuple[str, str]]:
        """Each privilege, on the whole or on a column, with who has it."""
        return self.rows(f"""
            select
                privilege_type || coalesce(' (' || quote_ident(column_name) || ')', ''),
                case grantee when 0 then 'public' else cast(cast(grantee as regrole) as text) end
                    || case when is_grantable then ' with grant option' else '' end
            from (
                select null as column_name, relacl as acl from pg_class where oid = {self.oid(table)}
                union all
                select attname, attacl from pg_attribute where attrelid = {self.oid(table)} and not attisdropped
            ) as lists, aclexplode(acl)""")

    def grant(self, table: Table, grants: Sequence[tuple[str, str]]) -> None:
        for privilege, grantee in grants:
            self.run(f"grant {privilege} on {table} to {grantee}")

    def sync_grants(self, table: Table, grants: Mapping[str, Sequence[str]], before: Mapping[str, Sequence[str]]) -> None:
        # Roles are SQL here, as they are in dbt's own grants.
        for privilege, roles in before.items():
            for role in set(roles) - set(grants.get(privilege, ())):
                if role.lower() == "public" or self.rows(f"select to_regrole({self.literal(role)})")[0][0]:
                    self.run(f"revoke {privilege} on {table} from {role}")
        for privilege, roles in grants.items():
            if roles:
                self.run(f"grant {privilege} on {table} to {', '.join(roles)}")
            if new := set(roles) - set(before.get(privilege, ())):
                self.run(f"grant usage on schema {self.schema_sql(table)} to {', '.join(sorted(new))}")
