"""What Snowflake's SQL reference allows, as far as dbt_gate's statements could go wrong. fakesnow accepts much more."""

import re

from sqlglot import exp

#: Before you add one, check its arguments and its NULLs in the reference.
FUNCTIONS = """
    abs array_generate_range cast chr coalesce collate concat concat_ws convert_timezone count current_timestamp current_warehouse
    date_part dateadd datediff dense_rank extract first_value flatten floor get get_ddl greatest hash hex_encode lag lead least left
    length listagg lower lpad ltrim max md5 min mod nullif object_construct_keep_null octet_length parse_json percentile_cont position
    regexp_instr regexp_replace regexp_substr replace right round row_number rtrim split split_part sqrt substr sum to_char to_json
    translate trim try_cast try_parse_json try_to_number typeof upper"""
TYPES = "binary decimal number numeric time timestamp_ltz timestamp_ntz timestamp_tz varchar varying vector"
KEYWORDS = """
    all and as between by case distinct else exists from group having in insert join not on or over select tag then union values
    when where"""
RESERVED = """
    all alter and any as between by check column connect create current delete distinct drop else exists following for from grant group
    having ilike in increment insert intersect into is like minus not null of on or order qualify regexp revoke rlike row rows sample
    select set some start table tablesample then to trigger union unique update values whenever where window with"""
#: The columns of the information schema and of `flatten`.
BUILT_IN = """
    table_schema table_name table_type is_transient is_dynamic is_hybrid clustering_key comment schema_name catalog_name view_definition
    key index value"""

BEFORE_BRACKET = {*FUNCTIONS.split(), *TYPES.split(), *KEYWORDS.split()}
QUOTED = re.compile(r"""(?s)'(?:[^'\\]|\\.)*'|"[^"]*"|\$\$.*?\$\$|--[^\n]*|/\*.*?\*/""")
_CALL = re.compile(r"(?i)(\bas\s+|[.])?\b([a-z_]\w*)\s*[(]")
_REGEX_FUNCTIONS = ("_SF_REGEXP_INSTR", "_SF_REGEXP_REPLACE", "_SF_REGEXP_SUBSTR")
_NEEDS_ORDER = (exp.RowNumber, exp.DenseRank, exp.Lag, exp.Lead, exp.FirstValue)


class Reference:
    def __init__(self):
        self._spellings = set(BUILT_IN.upper().split())
        self._reserved = set(RESERVED.split())

    def faults_in(self, sql, statement):
        for prefix, name in _CALL.findall(QUOTED.sub("''", sql)):
            if not prefix and name.lower() not in BEFORE_BRACKET:
                yield f"Unknown function {name}"
        nodes = list(statement.walk())
        self.learn_names(nodes)
        for node in nodes:
            yield from self._faults_of(node)

    def learn_names(self, nodes):
        for node in nodes:
            if isinstance(node, exp.Identifier) and isinstance(node.parent, exp.Alias | exp.ColumnDef | exp.TableAlias):
                self._spellings.add(_spelling(node))

    def _faults_of(self, node):
        match node:
            case exp.Identifier() if not node.quoted and node.name.lower() in self._reserved:
                yield f"{node.name} is a reserved word"
            # DuckDB ignores letter case, and has columns of its own such as rowid.
            case exp.Column(this=exp.Identifier() as name) if _spelling(name) not in self._spellings:
                yield f"invalid identifier {_spelling(name)}"
            case exp.Filter() | exp.AtTimeZone() | exp.Unnest() | exp.Array():
                yield f"{node.key} is not Snowflake's syntax"
            case exp.Select() if node.args.get("windows"):
                yield "a window cannot be named"
            case exp.Window() if isinstance(node.this, _NEEDS_ORDER) and not node.args.get("order"):
                yield f"{node.this.key} requires an ORDER BY"
            case exp.Exists() | exp.Subquery() if _is_correlated(node) and not _may_be_correlated(node):
                yield "Unsupported subquery type: a correlated one must be an EXISTS or IN among the ANDs of a WHERE"
            case exp.Anonymous() if node.name.upper() in _REGEX_FUNCTIONS:
                yield from _faults_in_pattern(node.expressions[1].name)


def _spelling(name):
    return name.name if name.quoted else name.name.upper()


def _is_correlated(query):
    """It goes by qualified columns, which is how dbt_gate names an outer row."""
    own = {node.alias_or_name.lower() for node in query.find_all(exp.Table, exp.Subquery, exp.Lateral, exp.Values) if node is not query}
    return any(column.table and column.table.lower() not in own for column in query.find_all(exp.Column))


def _may_be_correlated(query):
    node = query.parent if isinstance(query.parent, exp.In) else query
    if not isinstance(node, exp.Exists | exp.In):
        return False
    while isinstance(node.parent, exp.Not | exp.Paren):
        node = node.parent
    while isinstance(node.parent, exp.And | exp.Paren):
        node = node.parent
    return isinstance(node.parent, exp.Where)


def _faults_in_pattern(pattern):
    """POSIX's extended syntax, and \\d, \\s, \\w and \\b."""
    brackets = r"\[\^?\]?(?:\[:[a-z]+:\]|[^\]])*\]"
    for token in re.findall(rf"(?s)\\.|{brackets}|[(][?]|[*+?}}][?]", pattern):
        if token[0] == "[":
            is_allowed = "\\" not in token.replace("\\\\", "")
        else:
            is_allowed = token[0] == "\\" and (token[1] in "dDsSwWbB" or not token[1].isalnum())
        if not is_allowed:
            yield f"Invalid regular expression, at {token}"
