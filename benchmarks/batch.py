"""The generated input: learning events, and two versions of the lessons that they refer to."""

from dataclasses import dataclass

from benchmarks.warehouse import Warehouse


@dataclass(frozen=True)
class Counts:
    accepted: int
    quarantined: int
    duplicate: int


@dataclass(frozen=True)
class Batch:
    """Every value follows from its event's number `n`, so the right counts are known without judging a row."""

    events: int
    unknown_lesson_every: int = 200
    lessons: int = 5000
    extra_columns: int = 0
    retries: str = "select n from generate_series(3, {events}, 1000) as series (n)"

    @property
    def deliveries(self) -> str:
        first_tries = f"select cast(n as bigint) as n from generate_series(1, {self.events}) as series (n)"
        return f"({first_tries} union all {self.retries.format(events=self.events)}) as deliveries"

    def load(self, warehouse: Warehouse) -> Counts:
        """Write the schema `raw`, and give the counts that a right split of it has."""
        unknown_lesson, bad_attempt = f"n % {self.unknown_lesson_every} = 0", "n % 1000 = 501"
        extras = "".join(f", cast((n + {i}) % 9973 as integer) as measure_{i}" for i in range(self.extra_columns))
        warehouse.run(
            "drop schema if exists raw cascade",
            "create schema raw",
            "create table raw.lesson_pointer as select cast('v2' as text) as version",
            f"""
            create table raw.lessons as
            select 'les_' || n as lesson_id, version
            from generate_series(1, {self.lessons}) as series (n)
            cross join (values ('v1'), ('v2')) as versions (version)
            where version = 'v2' or n <= 5000
            """,
            f"""
            create table raw.events as
            select
                'evt_' || md5(cast(n as text)) as event_id,
                n * 48271 % 999983 as learner_id,
                case when {unknown_lesson} then 'old_' || n % 11 else 'les_' || (n % {self.lessons} + 1) end as lesson_id,
                case when n % 4 = 2 then 'completed' else 'checkpoint' end as event_type,
                cast(case when {bad_attempt} then 0 else n % 3 + 1 end as integer) as attempt_number,
                cast('2026-03-02 00:00:00+00' as timestamptz) + n % 86400 * interval '1 second' as event_time
                {extras}
            from {self.deliveries}
            """,
            *(f"vacuum analyze raw.{table}" for table in ("lesson_pointer", "lessons", "events")),
            "checkpoint",
        )
        [(delivered, good, distinct_good)] = warehouse.run(f"""
            select count(*), count(good), count(distinct good)
            from (select case when not ({unknown_lesson} or {bad_attempt}) then n end as good from {self.deliveries}) as judged
        """)
        return Counts(accepted=distinct_good, quarantined=delivered - good, duplicate=good - distinct_good)
