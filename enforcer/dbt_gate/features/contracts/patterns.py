"""A contract's patterns are ECMA-262. This writes one in the part of the syntax that PostgreSQL, RE2 and Java read alike."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from dbt_gate.features.contracts import NotImported

#: Code points, as runs from the first to the last.
Characters = list[tuple[int, int]]

_LAST = 0x10FFFF
_DIGITS = [(0x30, 0x39)]
_WORD = [*_DIGITS, (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)]
_LINE_ENDS = [(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)]
_SPACES = [(0x09, 0x0D), (0x2000, 0x200A), *_LINE_ENDS, *((ord(each),) * 2 for each in " \xa0\u1680\u202f\u205f\u3000\ufeff")]
_CLASSES = {"d": _DIGITS, "w": _WORD, "s": _SPACES}
_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "b": "\b", "0": "\0"}
_SPELLINGS = {"\0": r"\000", "\t": r"\t", "\n": r"\n", "\f": r"\f", "\r": r"\r"}
#: PostgreSQL's limit for one `{m,n}`, and RE2's for all that are nested in each other.
_MOST_AT_ONCE, _MOST_NESTED = 255, 1000
_MOST_GROUPS = 100


@dataclass(frozen=True)
class _Part:
    text: str
    #: The product of the counts that are nested in it.
    repeats: int = 1


def portable(pattern: str) -> str:
    r"""`\b`, `\B` and `$` have no spelling in common, and are left for the package's `matches_as_javascript`."""
    if pattern.count("(") > _MOST_GROUPS:
        raise NotImported(f"its pattern has over {_MOST_GROUPS} groups")
    reader = _Reader(pattern)
    # This flag is not JavaScript's, but people write it and every engine has it.
    flags = "(?i)" if reader.take(r"\(\?i\)") else ""
    whole = reader.alternatives()
    if reader.take(r"\)"):
        raise _invalid("a `)` closes nothing")
    if whole.repeats > _MOST_NESTED:
        raise NotImported(f"its pattern counts over {_MOST_NESTED:,} repeats, which DuckDB cannot")
    return flags + whole.text


class _Reader:
    def __init__(self, pattern: str) -> None:
        self._pattern, self._place = pattern, 0

    def take(self, expected: str) -> re.Match[str] | None:
        found = re.compile(expected, re.DOTALL | re.ASCII).match(self._pattern, self._place)
        if found:
            self._place = found.end()
        return found

    def alternatives(self) -> _Part:
        parts = []
        while not self.take(r"\Z|(?=\))"):
            if fixed := self.take(r"[|^$]|\\[bB]"):
                parts.append(_Part(fixed[0]))
            else:
                parts.append(self._repeated(self._atom()))
        return _Part("".join(part.text for part in parts), max((part.repeats for part in parts), default=1))

    def _atom(self) -> _Part:
        if self.take(r"\(\?<?[=!]"):
            raise NotImported("its pattern looks ahead or behind, which DuckDB cannot")
        if self.take(r"\((\?:|\?<\w+>)?"):
            inner = self.alternatives()
            if not self.take(r"\)"):
                raise _invalid("a `(` is not closed")
            return _Part(f"({inner.text})", inner.repeats)
        if misplaced := self.take(r"[*+?]|\{\d+(,\d*)?\}"):
            raise _invalid(f"`{misplaced[0]}` repeats nothing")
        if self.take(r"\."):
            return _Part(_spelt(_all_but(_LINE_ENDS)))
        if self.take(r"\["):
            return _Part(_spelt(self._bracketed()))
        return _Part(_spelt(self._character()))

    def _repeated(self, atom: _Part) -> _Part:
        """Whether a repeat is lazy changes what is matched, and not whether anything is."""
        if sign := self.take(r"([*+?])\??"):
            return _Part(atom.text + sign[1], atom.repeats)
        count = self.take(r"\{(\d+)(,(\d*))?\}\??")
        if not count:
            return atom
        least = int(count[1])
        most = int(count[3] or least)
        if most < least:
            raise _invalid(f"`{count[0]}` counts backwards")
        endless = f"{atom.text}*" if count[2] == "," else ""
        return _Part(_counted(atom.text, least, min(most, _MOST_NESTED)) + endless, atom.repeats * max(most, 1))

    def _bracketed(self) -> Characters:
        negated = self.take(r"\^")
        members: Characters = []
        while not self.take(r"\]"):
            if posix := self.take(r"\[:\w+:\]"):
                raise _foreign(posix[0])
            first = self._character()
            if not self.take(r"-(?!\])"):
                members += first
                continue
            last = self._character()
            if not (_is_one(first) and _is_one(last)):
                members += [*first, *_only("-"), *last]
            elif first > last:
                raise _invalid("a range runs backwards")
            else:
                members.append((first[0][0], last[0][0]))
        return _all_but(members) if negated else members

    def _character(self) -> Characters:
        if named := self.take(r"\\([dwsDWS])"):
            members = _CLASSES[named[1].lower()]
            return _all_but(members) if named[1].isupper() else members
        if control := self.take(r"\\([tnvfrb]|0(?!\d))"):
            return _only(_CONTROLS[control[1]])
        if coded := self.take(r"\\(?:x([0-9a-fA-F]{2})|u(?![dD][89a-fA-F])([0-9a-fA-F]{4}))"):
            return _only(chr(int(coded[1] or coded[2], 16)))
        if self.take(r"\\[1-9k]"):
            raise NotImported("its pattern refers back to a group, which DuckDB cannot")
        if unknown := self.take(r"\\[0-9A-Za-z]"):
            raise _foreign(unknown[0])
        if plain := self.take(r"\\(.)|([^\\])"):
            return _only(plain[1] or plain[2])
        raise _invalid("it ends too soon")


def _invalid(why: str) -> NotImported:
    return NotImported(f"its pattern is not a regular expression: {why}")


def _foreign(written: str) -> NotImported:
    return NotImported(f"its pattern has `{written}`, which engines read in different ways")


def _counted(text: str, least: int, most: int) -> str:
    counts = []
    while most > 0:
        low, high = min(least, most, _MOST_AT_ONCE), min(most, _MOST_AT_ONCE)
        counts.append(f"{text}{{{low}}}" if low == high else f"{text}{{{low},{high}}}")
        least, most = least - low, most - high
    return "".join(counts)


def _only(character: str) -> Characters:
    return [(ord(character), ord(character))]


def _is_one(members: Characters) -> bool:
    return len(members) == 1 and members[0][0] == members[0][1]


def _all_but(members: Iterable[tuple[int, int]]) -> Characters:
    others, start = [], 0
    for first, last in sorted(members):
        if first > start:
            others.append((start, first - 1))
        start = max(start, last + 1)
    return [*others, (start, _LAST)] if start <= _LAST else others


def _spelt(members: Characters) -> str:
    others = _all_but(members)
    members = _all_but(others)
    if not members:
        raise NotImported("its pattern has a class that no character is in")
    if not others:
        return r"([^\n]|\n)"
    if _is_one(members):
        return _escaped(members[0][0], special=r"\.^$|?*+()[]{}")
    if members[-1][1] == _LAST:
        return f"[^{_runs(others)}]"
    return f"[{_runs(members)}]"


def _runs(members: Characters) -> str:
    ends = (dict.fromkeys(run) for run in members)
    return "".join("-".join(_escaped(end, special=r"\^$-[]&") for end in run) for run in ends)


def _escaped(code: int, special: str) -> str:
    character = chr(code)
    return f"\\{character}" if character in special else _SPELLINGS.get(character, character)
