"""Tell a cell that a person changed from one that a spreadsheet only spelt its own way."""

import re
import unicodedata
from datetime import datetime, timedelta, timezone
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal, localcontext

from dateutil import parser

NUMBER_KINDS = ("integer", "decimal", "float")
TIME_KINDS = ("date", "timestamp", "timestamptz")
#: Spreadsheets show a number with as few as ten digits, and save what they show.
DIGITS_KEPT = 9

_FORMULA = r"(?=\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|['\t\r])"
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{groups} \u00a0\u202f']\d{{3}})+(?:[{point}]\d+)?"
_SCIENTIFIC = re.compile(r"[-+]?\d([.,]\d+)?E[-+]\d{2,3}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?)?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_LIKE = re.compile(rf"(?i)\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}\b.*|\d{{1,2}}[- ]{_MONTH}\b.*|{_MONTH}[- ]\d{{1,4}}\b.*")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2212", "''\"\"---")
_ERROR = re.compile(r"#(#+|NAME\?|VALUE!|REF!|DIV/0!|NUM!|N/A)|Err:\d+")


class UnclearCellError(ValueError):
    """Completes a sentence that begins with the cell's place."""


def guarded(text: str) -> str:
    """An apostrophe keeps a cell from being a formula. One after a semicolon does so where a spreadsheet splits on those."""
    return text if _PLAIN_NUMBER.fullmatch(text) else re.sub(f"(^|;){_FORMULA}", r"\1'", text)


def unguarded(cell: str) -> str:
    return re.sub(f";'{_FORMULA}", ";", cell.removeprefix("'"))


def is_same(cell: str, original: str, kind: str) -> bool:
    """Whether the cell plainly says what it said."""
    cell = cell.replace("\r\n", "\n")
    if original.replace("\r\n", "\n") in (cell, cell.strip(), unguarded(cell), unguarded(cell.strip())):
        return True
    cell = unguarded(cell.strip())
    if kind in NUMBER_KINDS:
        return _PLAIN_NUMBER.fullmatch(original) is not None and _numbers(cell) == {Decimal(original)}
    if kind in TIME_KINDS:
        return bool(_ISO.fullmatch(cell) and _ISO.fullmatch(original)) and _moments(cell) == _moments(original)
    return kind == "boolean" and cell.lower() == original.lower()


def is_respelt(cell: str, original: str) -> bool:
    """Whether a spreadsheet could have made the cell out of the original unasked. A leading apostrophe says that it is meant."""
    cell = cell.strip()
    if not cell or cell.startswith("'"):
        return False
    if original.lower() in ("true", "false"):
        return cell == original.upper()
    if not original.isascii() and cell in (re.sub(r"[^\0-\x7f]", "?", original), original.encode().decode("cp1252", "replace")):
        return True
    if cell != _plain(cell) == _plain(original):
        return True
    return _is_respelt_number(cell, original.strip()) or _is_respelt_time(cell, original.strip())


def meant(cell: str, original: str, kind: str, decimal_comma: bool) -> str | None:
    """The value that a changed cell gives, or None for NULL. `decimal_comma` says that the file may write 1234.5 as 1.234,5."""
    cell = cell.strip()
    if not cell:
        return None
    if cell.startswith("'"):
        return unguarded(cell)
    if _ERROR.fullmatch(cell) or cell.startswith("="):
        raise UnclearCellError("is a formula or its error, and not a value")
    has_every_digit = kind in NUMBER_KINDS and all(int(number.as_tuple().exponent) <= 0 for number in _numbers(cell))
    if _SCIENTIFIC.fullmatch(cell) and kind != "float" and not has_every_digit:
        raise UnclearCellError("is a number that the spreadsheet has shortened. Format the column as text, and type all of it")
    if kind in NUMBER_KINDS:
        return _meant_number(cell, decimal_comma)
    if kind in TIME_KINDS:
        return _meant_time(cell, kind)
    if _ISO.fullmatch(original) and not _ISO.fullmatch(cell) and (_DATE_LIKE.fullmatch(cell) or _numbers(cell)):
        raise UnclearCellError(f"is not written like `{original}`. Format the column as text")
    if re.fullmatch(r"0\d+", original) and re.fullmatch(r"[1-9]\d*", cell) and len(cell) < len(original):
        raise UnclearCellError("may have lost its leading zeros. Format the column as text, or save it with an apostrophe in front")
    if decimal_comma and _PLAIN_NUMBER.fullmatch(original) and re.fullmatch(r"-?\d+,\d+", cell):
        raise UnclearCellError("has a decimal comma, in a column of text. Write a point, or save it with an apostrophe in front")
    return unguarded(cell)


def _plain(text: str) -> str:
    """Without what autocorrection and the clipboard do to it."""
    return unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)


def _numbers(cell: str) -> set[Decimal]:
    """Each number that the cell could be, with a point or a comma for decimals."""
    found = set()
    for point, groups in ((".", ","), (",", ".")):
        plain = re.sub(f"[^-+\\d{point}]", "", cell) if re.fullmatch(_GROUPED.format(groups=groups, point=point), cell) else cell
        if groups not in plain and _PLAIN_NUMBER.fullmatch(plain.replace(point, ".")):
            found.add(Decimal(plain.replace(point, ".")))
    return found


def _is_respelt_number(cell: str, original: str) -> bool:
    if not (_PLAIN_NUMBER.fullmatch(original) or re.fullmatch(_GROUPED.format(groups=",", point="."), original)):
        return False
    old = Decimal(re.sub(r"[^-+\d.eE]", "", original))
    for new in _numbers(cell):
        digits = len(new.normalize().as_tuple().digits)
        if new == old:
            return True
        if _SCIENTIFIC.fullmatch(cell) or digits >= DIGITS_KEPT or len(old.normalize().as_tuple().digits) > 15:
            # A whole number keeps all of its first 15 digits, unless it is shown with an exponent.
            whole = old == old.to_integral_value() and not _SCIENTIFIC.fullmatch(cell)
            if new in _rounded(old, 15 if whole else max(digits, 1 if _SCIENTIFIC.fullmatch(cell) else DIGITS_KEPT)):
                return True
    return False


def _rounded(number: Decimal, digits: int) -> list[Decimal]:
    found = []
    for rounding in (ROUND_HALF_UP, ROUND_DOWN):
        with localcontext() as context:
            context.prec, context.rounding = digits, rounding
            found.append(+number)
    return found


def _meant_number(cell: str, decimal_comma: bool) -> str:
    numbers = _numbers(cell)
    if len(numbers) > 1 and (decimal_comma or "," in cell):
        readings = " or ".join(f"{number.normalize():f}" for number in sorted(numbers))
        raise UnclearCellError(f"could be {readings}. Leave thousands unmarked, and put a 0 after three decimals")
    if not numbers:
        return cell
    number = min(numbers, key=abs)
    return f"{number.to_integral_value() if number == number.to_integral_value() else number:f}"


def _moments(cell: str, default: datetime = datetime.min) -> set[datetime]:
    """Each time in UTC that the cell could be, with the day or the month first. What it leaves out comes from `default`."""
    found = set()
    for day_first in (False,) if re.match(r"\d{4}", cell) else (False, True):
        try:
            time = parser.parse(cell, dayfirst=day_first, default=default, tzinfos=lambda _, offset: offset)
            found.add(time.astimezone(timezone.utc).replace(tzinfo=None) if time.tzinfo else time)
        except (ValueError, ArithmeticError):
            continue
    return found


def _is_respelt_time(cell: str, original: str) -> bool:
    if _ISO.fullmatch(original):
        for old in _moments(original):
            # Excel shows a time with a fraction as its minutes and seconds alone.
            if re.fullmatch(r"\d\d:\d\d[.,]\d", cell):
                return cell.startswith(f"{old:%M}")
            if _DATE_LIKE.fullmatch(cell) or _ISO.fullmatch(cell):
                return any(abs(new - old) < timedelta(seconds=1) for new in _moments(cell, old))
        return False
    if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", original):
        return ":" in cell and bool(_moments(cell) & _moments(original))
    # A whole date that is now in ISO form has been mended. Any other text that became a date, as 3-4 and SEPT2 do, has not.
    if not _DATE_LIKE.fullmatch(cell) or (_ISO.fullmatch(cell) and re.search(r"\d{4}", original)):
        return False
    if not re.fullmatch(rf"(?i)(\d|[-/.: ]|{_MONTH}|[ap]m)+", original) or original.isdigit():
        return False
    numbers = {int(digits) % 100 for digits in re.findall(r"\d+", original)} - {0}
    for new in _moments(cell):
        parts = {new.year % 100, new.month, new.day, new.hour, new.hour % 12, new.minute, new.second}
        if (numbers and numbers <= parts) or new in _moments(original):
            return True
    return False


def _meant_time(cell: str, kind: str) -> str:
    if _ISO.fullmatch(cell) and kind != "date":
        return cell
    moments = _moments(cell) if _DATE_LIKE.fullmatch(cell) and re.search(r"\d{4}", cell) else set()
    if len(moments) > 1:
        raise UnclearCellError("could have the day or the month first. Format the column as text, and write it like 2026-03-02")
    if not moments or moments != _moments(cell, datetime(2000, 12, 28)):
        return cell
    return moments.pop().isoformat().removesuffix("T00:00:00" if kind == "date" else "")
