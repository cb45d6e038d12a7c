"""What fakesnow lacks of a session: DDL that commits, temporary tables, a time zone, comments and grants. And the log."""

import json
import re
import threading
from collections import defaultdict
from contextlib import nullcontext, suppress
from importlib import import_module
from string import Template

import duckdb
import pyarrow
from documented import QUOTED, Reference
from fakesnow import arrow, cursor, info_schema, transforms
from fakesnow.dialect import parse_one
from functions import renamed, translate
from snowflake.connector.errors import ProgrammingError
from sqlglot import exp
from starlette.responses import JSONResponse

NAME = r'(?:"[^"]*"|[\w$]+)(?:\.(?:"[^"]*"|[\w$]+))*'
TEXT = r"'(?:[^'\\]|\\.|'')*'|\$\$.*?\$\$"
#: The reference counts SHOW and DESCRIBE among them.
DDL = ("alter", "comment", "create", "describe", "drop", "grant", "revoke", "show", "use")
TEMPORARY = "a temporary table"
ACCOUNTS_ZONE = "'America/Los_Angeles'"
TYPES = {
    "VARCHAR": "VARCHAR(16777216)",
    "DOUBLE": "FLOAT",
    "TIMESTAMP": "TIMESTAMP_NTZ(9)",
    "TIMESTAMP WITH TIME ZONE": "TIMESTAMP_TZ(9)",
    "TIME": "TIME(9)",
    "JSON": "VARIANT",
    "BLOB": "BINARY(8388608)",
    "FLOAT[3]": "VECTOR(FLOAT, 3)",
}
#: A table is dynamic or hybrid if its name says so.
TABLES_VIEW = f"""
    create view if not exists $catalog._fs_information_schema._fs_tables as
    select
        database_name as TABLE_CATALOG, schema_name as TABLE_SCHEMA, table_name as TABLE_NAME, comment as COMMENT, 'NO' as IS_TRANSIENT,
        case when comment = '{TEMPORARY}' then 'TEMPORARY TABLE' else 'BASE TABLE' end as TABLE_TYPE,
        if(table_name like 'DYNAMIC%', 'YES', 'NO') as IS_DYNAMIC, if(table_name like 'HYBRID%', 'YES', 'NO') as IS_HYBRID,
        cast(null as text) as CLUSTERING_KEY
    from duckdb_tables() where database_name = '$catalog'
    union all
    select database_name, schema_name, view_name, comment, null, 'VIEW', 'NO', 'NO', null
    from duckdb_views() where database_name = '$catalog'"""

reference = Reference()
roles, grants, policies = set(), defaultdict(set), {}
#: By database, the roles with a future grant on its schemas. By schema, its comment.
heirs, comments = defaultdict(set), {}
#: By table and column, the length of each text that has one.
lengths = defaultdict(dict)
#: By table, the columns that ignore letter case. DuckDB compares them so, and does not describe them so.
collated = defaultdict(set)
#: DuckDB refuses one of two statements that change its catalog at once.
catalog_lock = threading.Lock()
execute_in_fakesnow = cursor.FakeSnowflakeCursor.execute


def stored(name):
    return ".".join(f'"{part.strip(chr(34)) if part[0] == chr(34) else part.upper()}"' for part in re.findall(r'"[^"]*"|[^.]+', name))


def table_name(table):
    return stored(".".join(part.sql("snowflake") for part in table.parts))


def refusal(message):
    return ProgrammingError(msg=f"SQL compilation error:\n{message}", errno=1003, sqlstate="42000")


class Session:
    def __init__(self, duck):
        self.duck, self.in_transaction, self.temporary = duck, False, set()
        self.set_zone(ACCOUNTS_ZONE)

    def end(self):
        with suppress(duckdb.Error):
            self.duck.execute("rollback")
        for table in self.temporary:
            with suppress(duckdb.Error):
                self.duck.execute(f"drop table if exists {table}")

    def own_answer(self, sql):
        """A query in DuckDB's SQL that answers a statement which fakesnow cannot run. None for any other."""
        answers = {
            r"alter session set timezone = ('\w+') date_output_format = 'YYYY-MM-DD' lock_timeout = \d+": self.set_zone,
            "alter session unset timezone, date_output_format": lambda: self.set_zone(ACCOUNTS_ZONE),
            rf"describe (?:table|view) ({NAME})": self.describe,
            rf"comment on (table|view|column) ({NAME}) is ({TEXT})": self.comment,
            r"create role (\w+)": lambda role: roles.add(role.upper()),
            rf"grant usage on future schemas in database ({NAME}) to role (\w+)": self.grant_future_schemas,
            rf"show future grants in database ({NAME})": self.show_future_grants,
            rf"(grant|revoke) usage on schema ({NAME}) (?:to|from) role ({NAME})(?: cascade)?": self.grant_schema,
            rf"show grants on schema ({NAME})": self.show_grants,
            rf"comment on schema ({NAME}) is ({TEXT})": lambda schema, text: comments.update({stored(schema): parse_one(text).name}),
            rf"select schema_owner as owner,.*\sfrom ({NAME})\.\w+\.schemata\swhere schema_name = '(\w+)'": self.list_schema,
            rf"(grant|revoke) (\w+) on (?:table |view )?({NAME}) (?:to|from) (?:role )?({NAME})": self.grant,
            rf"show grants on (?:table |view )?({NAME})": self.show_grants,
            rf"alter table ({NAME}) alter column ({NAME}) set data type varchar": self.widen,
            rf"alter table ({NAME}) alter column ({NAME}) set data type number(\S+)": self.change_precision,
            rf"alter (?:table|view) ({NAME}) (drop row access policy \S+, )?add row access policy (.*)": self.add_policy,
            rf"select get_ddl\('table', '({NAME})'\)": lambda table: f"select '{policies.get(stored(table), '')}'",
            rf"select row_count from ({NAME})\.\w+\.tables where table_schema = '(\w+)' and table_name = '(\w+)'": self.count_all_rows,
            rf"alter table {NAME} (?:set tag .*|cluster by .*|resume recluster)": lambda: None,
            rf"use warehouse {NAME}": lambda: None,
            r"select current_warehouse\(\)(?: as warehouse)?": lambda: "select 'WH' as WAREHOUSE",
            rf"alter (table|view) (if exists )?({NAME}) rename to ({NAME})": self.rename,
        }
        for pattern, answer in answers.items():
            if found := re.fullmatch(pattern, sql, re.IGNORECASE | re.DOTALL):
                return answer(*found.groups()) or "select 'Statement executed successfully.' as status"
        return None

    def add_policy(self, table, dropping, policy):
        if bool(dropping) != (stored(table) in policies):
            raise refusal("Only one ROW_ACCESS_POLICY is allowed at a time.")
        policies[stored(table)] = f"WITH ROW ACCESS POLICY {policy.upper()}"

    def count_all_rows(self, *parts):
        """A policy called `hiding` hides one."""
        table = stored(".".join(parts))
        return f"select count(*) + {int('HIDING' in policies.get(table, ''))} from {table}"

    def set_zone(self, zone):
        self.duck.execute(f"set timezone = {zone}")

    def describe(self, table):
        rows = []
        for name, kind, takes_null, *_ in self.duck.execute(f"describe {stored(table)}").fetchall():
            kind = "NUMBER(38,0)" if "INT" in kind else TYPES.get(kind, kind.replace("DECIMAL", "NUMBER"))
            kind = f"VARCHAR({length})" if (length := lengths[stored(table)].get(name)) else kind
            kind += " COLLATE ''en-ci''" * (name in collated[stored(table)])
            rows.append(f"('{name.replace(chr(39), chr(39) * 2)}', '{kind}', 'COLUMN', '{takes_null[0]}')")
        return f'select * from (values {", ".join(rows)}) as described (name, type, kind, "null?")'

    def widen(self, table, column):
        del lengths[stored(table)][stored(column).strip('"')]

    def change_precision(self, table, column, digits):
        """DuckDB would convert the deleted rows too."""
        self.duck.execute(f"select max(cast({column} as decimal{digits})) from {stored(table)}").fetchall()
        self.duck.execute(f"alter table {stored(table)} alter {column} type decimal{digits} using try_cast({column} as decimal{digits})")

    def note_lengths(self, statement):
        """A new table's text has the length that is declared, or that of a constant or a column of the same name in its query."""
        made, *read = (table_name(table) for table in statement.find_all(exp.Table))
        found = {name: length for table in read for name, length in lengths[table].items()}
        for node in statement.find_all(exp.Alias):
            if node.this.is_string:
                found[stored(node.args["alias"].sql()).strip('"')] = max(len(node.this.name), 1)
        for node in statement.find_all(exp.ColumnDef):
            length = node.kind.is_type("varchar") and node.kind.find(exp.Literal)
            found[stored(node.this.sql()).strip('"')] = length and int(length.name)
        texts = [name for name, kind, *_ in self.duck.execute(f"describe {made}").fetchall() if kind == "VARCHAR"]
        collated[made] = set(texts) & {name for table in read for name in collated[table]}
        collated[made] |= {
            stored(node.find_ancestor(exp.ColumnDef).this.sql()).strip('"') for node in statement.find_all(exp.CollateColumnConstraint)
        }
        lengths[made] = {name: found[name] for name in texts if found.get(name)}

    def refuse_long_texts(self, table):
        for name, length in lengths[table].items():
            if self.duck.execute(f'from {table} where length("{name}") > {length}').fetchall():
                raise refusal(f"String is too long and would be truncated, in {name}")

    def comment(self, kind, name, text):
        self.duck.execute(f"comment on {kind} {stored(name)} is {exp.Literal.string(parse_one(text).name).sql('duckdb')}")

    def grant(self, verb, privilege, table, role):
        role = stored(role).strip('"')
        if role not in roles:
            raise refusal(f"Role '{role}' does not exist or not authorized.")
        self.duck.execute(f"select 1 from {stored(table)} limit 0")
        change = grants[stored(table)].add if verb.lower() == "grant" else grants[stored(table)].discard
        change((privilege.upper(), role))

    def grant_future_schemas(self, database, role):
        heirs[stored(database)].add(role.upper())

    def show_future_grants(self, database):
        rows = "".join(f" union all select 'USAGE', 'SCHEMA', '{role}'" for role in heirs[stored(database)])
        return f"select 'SELECT' as privilege, 'TABLE' as grant_on, 'PUBLIC' as grantee_name{rows}"

    def grant_schema(self, verb, schema, role):
        change = grants[stored(schema)].add if verb.lower() == "grant" else grants[stored(schema)].discard
        change(("USAGE", stored(role).strip('"')))

    def list_schema(self, database, name):
        comment = exp.convert(comments.get(f'{database}."{name}"', "")).sql("duckdb")
        listed = f"duckdb_schemas() where database_name = '{database.strip(chr(34))}' and schema_name = '{name}'"
        return f"select 'SYSADMIN' as owner, {comment} as comment, 'SYSADMIN' as own_role, true as is_ours from {listed}"

    def show_grants(self, table):
        held = [("OWNERSHIP", "SYSADMIN"), *sorted(grants[stored(table)])]
        rows = ", ".join(f"('', '{privilege}', 'TABLE', '', 'ROLE', '{role}')" for privilege, role in held)
        return f"select * from (values {rows}) as shown (created_on, privilege, granted_on, name, granted_to, grantee_name)"

    def rename(self, kind, if_exists, old, new):
        """DuckDB renames only within a schema."""
        old, new = stored(old), stored(new)
        parts = [part.strip('"') for part in old.split(".")]
        found = self.duck.execute(
            "select comment from duckdb_tables() where [database_name, schema_name, table_name] = ?", [parts]
        ).fetchall()
        if if_exists and not found:
            return
        if old.rpartition(".")[0] == new.rpartition(".")[0]:
            self.duck.execute(f"alter {kind} {old} rename to {new.rpartition('.')[2]}")
        else:
            comment = exp.convert(found[0][0]).sql("duckdb")
            self.duck.execute(f"begin; create table {new} as from {old}; comment on table {new} is {comment}; drop table {old}; commit")
        grants[new], lengths[new], collated[new] = grants.pop(old, set()), lengths.pop(old, {}), collated.pop(old, set())

    def take_properties(self, statement):
        """Take those of a `create` that DuckDB lacks out of it, and give the SQL that must follow it."""
        if not isinstance(statement, exp.Create | exp.Drop) or statement.kind not in ("TABLE", "VIEW"):
            return None
        table = table_name(statement.find(exp.Table))
        properties = statement.args.pop("properties", None) or exp.Properties()
        if (not properties.find(exp.CopyGrantsProperty) and not statement.args.get("exists")) or isinstance(statement, exp.Drop):
            grants.pop(table, None)
        if isinstance(statement, exp.Drop):
            self.temporary.discard(table)
        if properties.find(exp.TemporaryProperty):
            self.temporary.add(table)
            return f"comment on table {table} is '{TEMPORARY}'"
        comment = properties.find(exp.SchemaCommentProperty)
        return comment and f"comment on {statement.kind} {table} is {comment.this.sql('duckdb')}"


def name_the_source_of_inserts(statement):
    """In a `merge`, only the source has a row to insert. fakesnow would find such a column ambiguous."""
    for insert in statement.find_all(exp.Insert) if isinstance(statement, exp.Merge) else ():
        for column in insert.expression.find_all(exp.Column):
            column.set("table", exp.to_identifier(statement.args["using"].alias))


def execute(fake, sql, log):
    session = fake._conn.__dict__.get("session") or fake._conn.__dict__.setdefault("session", Session(fake._duck_conn))
    bare = QUOTED.sub(lambda found: " " if found[0][:2] in ("--", "/*") else found[0], sql).strip().rstrip(";").strip()
    verb = re.search(r"\w+", bare)[0].lower()
    entry = {"session": id(session), "sql": bare, "verb": verb, "in_transaction": session.in_transaction, "faults": []}
    try:
        if verb in DDL and session.in_transaction:
            session.duck.execute("commit")
        session.in_transaction = verb == "begin" or (session.in_transaction and verb not in (*DDL, "commit", "rollback"))
        if answer := session.own_answer(bare):
            return fake._execute(exp.Command(this="", expression=answer))

        statement = parse_one(renamed(bare))
        faults = sorted(set(reference.faults_in(bare, statement)))
        if faults and not sql.startswith("/* unchecked */"):
            entry["faults"] = faults
            raise refusal(" ".join(faults))
        follow_up = session.take_properties(statement)
        name_the_source_of_inserts(statement)
        with catalog_lock if verb in DDL else nullcontext():
            for each in fake._transform_explode(translate(statement.copy() if verb == "create" else statement)):
                fake._execute(fake._transform(each, None))
        if follow_up:
            session.duck.execute(follow_up)
        if verb == "create" and statement.kind == "TABLE":
            session.note_lengths(statement)
        elif verb == "create" and statement.kind == "SCHEMA":
            schema = stored(bare.split()[-1])
            grants.setdefault(schema, {("USAGE", role) for role in heirs[schema.split(".")[0]]})
        elif verb in ("insert", "update"):
            session.refuse_long_texts(table_name(statement.find(exp.Table)))
    except Exception as error:
        entry["error"] = str(error)
        # The driver would send a statement again after the status 500.
        raise error if isinstance(error, ProgrammingError) else ProgrammingError(msg=str(error), errno=100000, sqlstate="22000") from None
    finally:
        # One unbuffered write, or the lines of two sessions could mix.
        log.write(f"{json.dumps(entry)}\n".encode())


class Sessions(dict):
    def __delitem__(self, token):
        if session := self.pop(token).__dict__.get("session"):
            session.end()


class Reply(JSONResponse):
    def render(self, content):
        """Without a master token, the driver never ends its session."""
        if "token" in (content.get("data") or {}):
            content["data"]["masterToken"] = "unused"
        return super().render(content)


def patched_app(log_path):
    log = open(log_path, "ab", buffering=0)  # noqa: PTH123, SIM115
    cursor.FakeSnowflakeCursor.execute = lambda fake, sql, **_: execute(fake, sql, log)
    server = import_module("fakesnow.server")
    server.sessions, server.JSONResponse = Sessions(), Reply
    # The server reads only a statement's kind from this.
    kinds = {"insert": "insert into t select 1", "update": "update t set c = 1", "delete": "delete from t"}
    server.parse_one = lambda sql: parse_one(kinds.get(re.search(r"\w+", QUOTED.sub("", sql))[0].lower(), "select 1"))
    info_schema.SQL_CREATE_INFORMATION_SCHEMA_TABLES_VIEW = Template(TABLES_VIEW)
    transforms.extract_text_length = transforms.extract_comment_on_table = lambda node: node
    in_utc = arrow.timestamp_to_sf_struct
    arrow.timestamp_to_sf_struct = lambda times: in_utc(times.cast(pyarrow.timestamp("us", "UTC")) if times.type.tz else times)
    return server.app
