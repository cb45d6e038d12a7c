"""A gated project beside its twin under plain dbt. They have the same models and raw tables, and the twin has no dbt_gate."""

from copy import copy

from workshop import Workshop, raw, select_from

NEW = " {% if is_incremental() %} where seq > (select coalesce(max(seq), 0) from {{ this }}) {% endif %}"
GATED, PLAIN = "main_dw", "plain"


def events(*ids, **columns):
    """Rows whose `seq` is their id, unless it is given."""
    return [{"id": id, "seq": id, "amount": 10} | columns for id in ids]


def ref(name, rest=""):
    return select_from(f"ref('{name}')", rest)


def new_rows(name):
    return select_from(raw(name), NEW)


class Twins:
    def __init__(self, shop):
        self.shop, self.sql, self.engine = shop, shop.sql, shop.engine
        self.plain = copy(shop)
        Workshop.__init__(self.plain, shop.folder / "twin", shop.warehouse)
        self.plain.profile(schema=PLAIN)
        for path in ("macros/dbt_gate.sql", "packages.yml", "dbt_packages/dbt_gate"):
            (self.plain.folder / path).unlink()

    def write(self, path, content):
        self.shop.write(path, content)
        self.plain.write(path, content)

    def load(self, name, rows, **types):
        self.shop.load(name, rows, **types)
        self.plain.declare_source(name, None)

    def model(self, name, sql, materialized="table", product="", flag=True, rules=(), **config):
        """Only the gated side has the flag and the `rules`."""
        self.shop.model(name, *rules, sql=sql, materialized=materialized, product=product, publish=flag or None, schema=None, **config)
        self.plain.model(name, sql=sql, materialized=materialized, product=None, **config)

    def follower(self, name, sql, materialized="table", **config):
        self.model(name, sql, materialized, product=None, flag=False, **config)

    def run_plain(self, *arguments, **variables):
        """Give the models that failed."""
        # dbt fails to change a column that one of its own views reads.
        views = f"select viewname from pg_views where schemaname = '{PLAIN}'"
        for (view,) in self.sql(views) if self.engine == "postgres" else ():
            self.sql(f"drop view if exists {PLAIN}.{view} cascade")
        done = self.plain.dbt("run", *arguments, **variables)
        assert not done.err, done.err
        return {result["unique_id"].split(".")[2] for result in self.plain.dbt_results() if result["status"] == "error"}

    def relations(self, schema=GATED):
        """{name: (kind, columns with their types, rows)} for all that readers have, but the gate's own tables."""
        names = [table.split(".")[1] for table in self.shop.tables() if table.startswith(f"{schema}.") and ".gate_" not in table]
        return {name: (*self.shop.shape(schema, name), sorted(self.sql(f"select * from {schema}.{name}"), key=repr)) for name in names}
