"""What is attached to a table on PostgreSQL: keys, indexes, triggers and policies. Hooks make them, and they follow a column that moves."""

from abc import ABC
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from dbt_gate.errors import HoldError
from dbt_gate.facts.tables import Column, Table
from dbt_gate.warehouse.postgres_views import PostgresViews
from dbt_gate.warehouse.transactional import HOOK_MADE

#: Foreign keys rest on keys, so they go first and come last.
FOREIGN_KEY, OTHER = 0, 1


@dataclass(frozen=True)
class _Attachment:
    rank: int
    name: str
    #: As `comment on` names it.
    sql: str
    dropping: str
    creating: str
    comment: str | None
    #: False for another table's foreign key to this one.
    is_own: bool

    @property
    def is_ours(self) -> bool:
        return self.name.startswith("dbt_gate_")

    @property
    def is_hook_made(self) -> bool:
        return HOOK_MADE in (self.comment or "")


class PostgresAttachments(PostgresViews, ABC):
    def begin(self) -> None:
        #: Foreign keys of other tables that wait for a hook to make the key that they rest on.
        self._lifted: list[_Attachment] = []
        super().begin()

    def before_commit(self) -> None:
        self._attach(self._lifted)
        super().before_commit()

    def _attachments_of(self, table: Table) -> list[_Attachment]:
        oid = self.oid(table)
        found = self.rows(f"""
            select
                case contype when 'f' then {FOREIGN_KEY} else {OTHER} end, conname, named,
                format('alter table %s drop constraint if exists %I', cast(conrelid as regclass), conname),
                format('alter table %s add constraint %I %s', cast(conrelid as regclass), conname, pg_get_constraintdef(oid)),
                obj_description(oid, 'pg_constraint'), conrelid = {oid}
            from pg_constraint, format('constraint %I on %s', conname, cast(conrelid as regclass)) as named
            where {oid} in (conrelid, confrelid) and contype in ('c', 'f', 'p', 'u', 'x') and conparentid = 0 and conislocal
            union all
            select {OTHER}, relname, named, 'drop ' || named, pg_get_indexdef(oid), obj_description(oid, 'pg_class'), true
            from pg_index join pg_class on oid = indexrelid, format('index %s', cast(oid as regclass)) as named
            where indrelid = {oid} and oid not in (select conindid from pg_constraint where conrelid = {oid} and contype <> 'f')
            union all
            select {OTHER}, tgname, named, 'drop ' || named, pg_get_triggerdef(oid), obj_description(oid, 'pg_trigger'), true
            from pg_trigger, format('trigger %I on %s', tgname, {oid}) as named
            where tgrelid = {oid} and not tgisinternal
            union all
            select
                {OTHER}, polname, named, 'drop ' || named,
                format(
                    'create %s as %s for %s to %s %s %s', named, permissive, cmd,
                    (
                        select string_agg(case role when 'public' then role else quote_ident(role) end, ', ')
                        from unnest(cast(roles as text[])) as role
                    ),
                    'using (' || qual || ')', 'with check (' || with_check || ')'
                ),
                obj_description(oid, 'pg_policy'), true
            from pg_policy
            join pg_policies on policyname = polname and polrelid = {oid}
                and (schemaname, tablename) = ({self.literals([table.schema, table.name])}),
                format('policy %I on %s', polname, {oid}) as named
            order by 1, 2""")
        return [_Attachment(*row) for row in found]

    def _detach(self, attachments: Sequence[_Attachment]) -> None:
        for each in sorted(attachments, key=lambda each: each.rank):
            self.run(each.dropping)

    def _attach(self, attachments: Sequence[_Attachment]) -> None:
        for each in sorted(attachments, key=lambda each: -each.rank):
            self.check_constraints()
            self.run(each.creating)
            if each.comment:
                self.run(f"comment on {each.sql} is {self.literal(each.comment)}")

    # Hooks

    def commits_hooks_with(self, tables: Sequence[Table]) -> bool:
        return True

    def watch_rows(self, table: Table, in_transaction: bool) -> Callable[[], bool]:
        """Within a transaction the server counts the writes, so no row has to be read. A hook that commits ends that account."""
        if not in_transaction:
            return super().watch_rows(table, in_transaction)
        oid = f"to_regclass({self.literal(table.sql)})"
        account = f"select txid_current(), {oid}, {self.dialect.call('postgres_rows_written', oid)}, exists (select 1 from {table})"
        (before,) = self.rows(account)

        def has_changed() -> bool:
            (after,) = self.rows(account)
            return bool(after[0] == before[0] and after != before)

        return has_changed

    @contextmanager
    def marking_hook_made(self, table: Table) -> Iterator[None]:
        before = {each.sql for each in self._attachments_of(table)}
        yield
        for each in self._attachments_of(table):
            if each.is_own and each.sql not in before:
                self.run(f"comment on {each.sql} is {self.literal(' '.join(filter(None, [each.comment, HOOK_MADE])))}")

    def drop_hook_made(self, tables: Sequence[Table], taken_over: Sequence[Table]) -> None:
        going: dict[str, _Attachment] = {}
        resting: dict[str, _Attachment] = {}
        for table in (*tables, *taken_over):
            attached = self._attachments_of(table)
            made = {
                each.sql: each for each in attached if each.is_own and (each.is_hook_made or (table in taken_over and not each.is_ours))
            }
            if made:
                self.prepare_to_alter(table)
                going |= made
                resting |= {each.sql: each for each in attached if not each.is_own}
        self._lifted = [each for name, each in resting.items() if name not in going]
        self._detach([*going.values(), *self._lifted])

    # The order of columns

    def reorder_columns(self, table: Table, order: Sequence[Column]) -> None:
        """PostgreSQL cannot move a column. So each place takes the name, type and values of the column that is to stand there."""
        if self.has_rows(f"pg_partitioned_table where partrelid = {self.oid(table)}"):
            raise HoldError(
                f"The columns of {table.label} cannot be moved, since it is partitioned. Keep their order, and add new ones last."
            )
        now = {column.name: column for column in self.dialect.collated_columns_of(table)}
        moves = [(old, now[new.name]) for old, new in zip(now.values(), order, strict=True) if old.name != new.name]
        self.prepare_to_rewrite(table)
        self.prepare_to_alter(table)

        readers, attached = self.readers_of(table), self._attachments_of(table)
        clearing, setting = self._settings_of(table, [new.name for _, new in moves])
        for view in readers:
            self.empty_out(view)
        self._detach(attached)
        for statement in clearing:
            self.run(statement)
        self.convert_columns(table, [(Column(old.name, old.sql, new.type, new.kind, new.collation), new.sql) for old, new in moves])
        for place, (old, _) in enumerate(moves):
            self.run(f"alter table {table} rename column {old.sql} to _gate_moving_{place}")
        for place, (_, new) in enumerate(moves):
            self.run(f"alter table {table} rename column _gate_moving_{place} to {new.sql}")
        for statement in setting:
            self.run(statement)
        self._attach(attached)
        for statement in readers.values():
            self.run(statement)
        self.refresh_statistics(table)

    def _settings_of(self, table: Table, names: Sequence[str]) -> tuple[list[str], list[str]]:
        """The statements that take from these columns what belongs to their places, and those that give it back by name."""
        found = self.rows(f"""
            select setting.*
            from pg_attribute
            left join pg_attrdef on adrelid = attrelid and adnum = attnum
            cross join format('alter table %s alter column %I', cast(attrelid as regclass), attname) as altering
            cross join format('comment on column %s.%I is', cast(attrelid as regclass), attname) as commenting
            cross join lateral (
                select altering || ' drop not null', altering || ' set not null' where attnotnull
                union all
                select altering || ' drop default', altering || ' set default ' || pg_get_expr(adbin, adrelid) where adbin is not null
                union all
                select commenting || ' null', commenting || ' ' || quote_nullable(col_description(attrelid, attnum))
                union all
                select
                    format('revoke %s from %s cascade', privilege, role),
                    format('grant %s to %s %s', privilege, role, case when is_grantable then 'with grant option' end)
                from aclexplode(attacl),
                    format('%s (%I) on %s', privilege_type, attname, cast(attrelid as regclass)) as privilege,
                    coalesce(cast(cast(nullif(grantee, 0) as regrole) as text), 'public') as role
            ) as setting
            where attrelid = {self.oid(table)} and attname in ({self.literals(names)})""")
        return [clearing for clearing, _ in found], [setting for _, setting in found]
