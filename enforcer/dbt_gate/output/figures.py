"""Numbers, as people read them."""

from decimal import Decimal


def significant(value: float, digits: int) -> str:
    return f"{Decimal(f'{value:.{digits}g}'):f}"


def number(value: float) -> str:
    """Whole where it is whole or large, and to three significant digits below 100."""
    return f"{round(value):,}" if abs(value) >= 100 or value == int(value) else significant(value, 3)


def compact(value: float) -> str:
    """For an axis: 25k, 1.5M."""
    size, suffix = next(((size, suffix) for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M")) if abs(value) >= size), (1e3, "k"))
    return number(value / size) + suffix


def percent(share: float) -> str:
    return significant(100 * share, 3 if share >= 0.01 else 2) + "%"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def hours(count: float) -> str:
    if count < 1:
        return f"{max(1, round(count * 60))} min"
    return f"{number(round(count, 1))} h" if count < 48 else f"{number(round(count / 24, 1))} days"
