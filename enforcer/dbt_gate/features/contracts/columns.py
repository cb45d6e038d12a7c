"""A contract's columns, and how a rule writes their names and values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from dbt_gate.facts import Json
from dbt_gate.features.contracts import NotImported
from dbt_gate.features.contracts.patterns import portable
from dbt_gate.features.init.quoting import column_sql, jinja_text, text_sql

NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
_TEXT_TYPES = re.compile(r"(n?(var)?char|character|text|string)\b.*|", re.IGNORECASE)
_ZONED_TYPES = re.compile(r"timestamp(tz|_tz|_ltz|.* with (local )?time zone)|datetimeoffset", re.IGNORECASE)
_UTC_NAMES = ("UTC", "ETC/UTC", "GMT", "ETC/GMT", "Z")


@dataclass(frozen=True)
class Field:
    """A property of the contract, under the name that it has in the warehouse."""

    name: str
    type: str | None
    physical_type: str = ""
    #: The zone of its times that name none, unless that is UTC.
    zone_name: str | None = None
    #: Whether its times are stored with their zone.
    zoned: bool = False

    @classmethod
    def taken_from(cls, name: str, written: Json) -> "Field":
        options = written.get("logicalTypeOptions", {})
        physical_type = written.pop("physicalType", "")
        zone_name = str(options.pop("defaultTimezone", "UTC")).strip()
        zoned = options.get("timezone") is True or bool(_ZONED_TYPES.match(physical_type))
        logical_type = written.pop("logicalType", "").lower() or None
        return cls(name, logical_type, physical_type, None if zone_name.upper() in _UTC_NAMES else zone_name, zoned)

    @property
    def is_bare(self) -> bool:
        """Every engine reads its name alike without quotes."""
        return column_sql(self.name) == self.name

    @property
    def may_be_folded(self) -> bool:
        """A model that writes its name without quotes gets another spelling on PostgreSQL."""
        return not self.is_bare and column_sql(self.name.lower()) == self.name.lower()

    @property
    def is_numeric(self) -> bool:
        return self.type in ("integer", "number")

    @property
    def sql(self) -> str:
        return self.name if self.is_bare else f"{{{{ {self._call} }}}}"

    @property
    def text_sql(self) -> str:
        is_text = self.type == "string" and _TEXT_TYPES.fullmatch(self.physical_type)
        return self.sql if is_text else f"{{{{ dbt_gate.as_text({self._call}) }}}}"

    @property
    def _call(self) -> str:
        return jinja_text(self.name) if self.is_bare else f"dbt_gate.column({jinja_text(self.name)})"

    def unless_null(self, expression: str) -> str:
        return f"{self.sql} is null or {expression}"

    def among(self, values: Sequence[object]) -> str:
        texts = [str(value).lower() if isinstance(value, bool) else str(value) for value in values if value is not None]
        are_numbers = all(NUMBER.fullmatch(text) for text in texts)
        if self.is_numeric and are_numbers:
            return f"{self.sql} in ({', '.join(texts) or 'null'})"
        # A warehouse reads each value as the column's type, and stops at an `n/a` among dates or numbers.
        read_as_typed = self.type is None and are_numbers
        return f"{self.sql if read_as_typed else self.text_sql} in ({', '.join(map(text_sql, texts)) or 'null'})"

    def matches(self, pattern: object) -> str:
        return f"{{{{ dbt_gate.matches_as_javascript(dbt_gate.as_text({self._call}), {jinja_text(portable(str(pattern)))}) }}}}"

    def bound(self, text: str) -> str:
        """Only a number or ISO 8601: a warehouse would read 01/02/2026 by its own settings."""
        if self.is_numeric and NUMBER.fullmatch(text):
            return text
        try:
            if self.type == "time":
                return f"'{time.fromisoformat(text)}'"
            if self.type == "date" and len(text) <= len("2026-03-02"):
                return f"'{date.fromisoformat(text)}'"
            if self.type in ("date", "timestamp"):
                return f"'{self._local(datetime.fromisoformat(text.replace('Z', '+00:00')))}'"
        except (ValueError, OverflowError):
            pass
        raise NotImported("a bound needs a logicalType, and a plain number or a date such as 2026-03-02")

    def _local(self, bound: datetime) -> datetime:
        """A column with a zone reads the offset. One without drops it, and is left with its own zone's clock."""
        if self.zone_name and self.zone_name not in available_timezones():
            raise NotImported(f"its defaultTimezone `{self.zone_name}` is not a zone such as Europe/Paris")
        zone: tzinfo = ZoneInfo(self.zone_name) if self.zone_name else timezone.utc
        return bound.astimezone(zone) if bound.tzinfo else bound.replace(tzinfo=zone)


@dataclass
class Names:
    """What a contract may call one table and its columns: a name, a physical name or an id."""

    #: In lower case.
    table: set[str]
    fields: dict[str, Field] = field(default_factory=dict)

    def column(self, name: object) -> Field | None:
        """By its exact name, or else in any letter case."""
        alike = (each for known, each in self.fields.items() if known.lower() == str(name).lower())
        return self.fields.get(str(name)) or next(alike, None)
