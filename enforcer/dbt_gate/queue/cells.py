"""Write a cell so that no spreadsheet runs it, and read the value that a person typed into a `set_` cell."""

import re

NULL = "NULL"
#: What follows it is taken as typed. A spreadsheet would drop an apostrophe, and a CSV reader would drop quotes.
AS_TYPED = "text:"

_FORMULA = r"(?=\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|['\t\r])"
_FORMULA_ERROR = re.compile(r"#(#+|[A-Z/0]+[!?]|N/A|NV)|Err:\d+")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_SHORTENED_NUMBER = re.compile(r"[-+]?\d([.,]\d+)?E[-+]\d{2,3}")
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?)?")


class UnclearCellError(ValueError):
    """Completes a sentence that begins with the cell's value."""


def guarded(text: str) -> str:
    """An apostrophe keeps a cell from being a formula. One after a semicolon does so where a spreadsheet splits on those."""
    return text if _NUMBER.fullmatch(text) else re.sub(f"(^|;){_FORMULA}", r"\1'", text)


def value_of(cell: str, kind: str, before: str | None, decimal_comma: bool) -> str | None:
    """The value that a filled cell gives, or None for NULL. `decimal_comma` says that the file may write 1234 as 1.234."""
    cell = cell.replace("\r\n", "\n").lstrip()
    if cell.lower().startswith(AS_TYPED):
        return cell[len(AS_TYPED) :]
    cell = cell.rstrip()
    if cell.upper() == NULL:
        return None
    if cell.startswith("=") or _FORMULA_ERROR.fullmatch(cell):
        raise UnclearCellError(f"is a formula or its error. Type the value, with {AS_TYPED} in front if this is it")
    if re.search(f"^'|;'{_FORMULA}", cell):
        raise UnclearCellError(f"has an apostrophe that may not be part of it. Type the value with {AS_TYPED} in front")
    if _SHORTENED_NUMBER.fullmatch(cell) and kind != "float":
        raise UnclearCellError(f"may have lost digits. Type all of them, with {AS_TYPED} in front")
    if kind in ("integer", "decimal", "float"):
        return _number(cell, point_may_group=decimal_comma or kind == "integer")
    if kind in ("date", "timestamp", "timestamptz") and not _ISO_TIME.fullmatch(cell):
        example = "2026-03-02" if kind == "date" else "2026-03-02 10:30:00"
        raise UnclearCellError(f"is not in ISO form. Write it like {AS_TYPED}{example}, which a spreadsheet leaves alone")
    if kind == "text" and before and _loses_form(cell, before):
        raise UnclearCellError(f"is not written like the `{before}` that it replaces. Type the value with {AS_TYPED} in front")
    return cell


def _number(cell: str, point_may_group: bool) -> str:
    number = cell.replace(",", ".")
    if not _NUMBER.fullmatch(number):
        raise UnclearCellError(f"is not a plain number. Write it like 1234.5, or {AS_TYPED}1234.5 if the spreadsheet changes that")
    if _THOUSANDS_OR_DECIMALS.fullmatch(cell) and ("," in cell or point_may_group):
        raise UnclearCellError(f"could have thousands or decimals. Write {number.replace('.', '')} or {AS_TYPED}{number}")
    # PostgreSQL does not cast 5.00 to an integer.
    return re.sub(r"(?<=\d)\.0*$", "", number)


def _loses_form(cell: str, before: str) -> bool:
    """Whether text that was a date, a code with leading zeros or a number gets digits in another form."""
    if not re.search(r"\d", cell):
        return False
    if _ISO_TIME.fullmatch(before):
        return not _ISO_TIME.fullmatch(cell)
    if re.fullmatch(r"0\d+", before):
        return len(cell) < len(before) and not cell.startswith("0")
    return bool(_NUMBER.fullmatch(before)) and not _NUMBER.fullmatch(cell)
