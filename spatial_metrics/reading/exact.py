"""Numbers that are written exactly, with a root or with π: 10√3 + 5, or π/2."""

import math
import re

_PLAIN = r"\d{1,9}(?:\.\d{1,9})?(?!\.?\d)"
_ROOT = rf"(?:\\?sqrt|√) ?(?:\{{ ?{_PLAIN} ?\}}|\({_PLAIN}\)|{_PLAIN})"
_IRRATIONAL = rf"(?:{_ROOT}|\\pi\b|π)"
_TERM = rf"(?:(?:{_PLAIN}[ */]?)?{_IRRATIONAL}(?:/{_PLAIN})?|{_PLAIN})"
_SUM = rf"-?{_TERM}(?: ?[-+] ?{_TERM}){{0,3}}"
_EXACT = re.compile(
    rf"\\[dt]?frac\{{(?P<top>{_SUM})\}}\{{(?P<bottom>{_SUM})\}}(?: ?(?P<factor>{_IRRATIONAL}))?"
    rf"|(?P<times>{_PLAIN})?\((?P<bracketed>{_SUM})\)(?:/(?P<divisor>{_PLAIN}))?"
    rf"|(?P<sum>{_SUM})"
)
r"""A sum of a few terms, perhaps in a fraction or in brackets.

Fires: number("___", each=["2√4", r"2 \sqrt{4}", "√9 + 1", r"\frac{5+\sqrt{9}}{2}", "2(√9 - 1)"]) == 4
Spares: number("√x + 1") is None
"""

_SIGNS = ("√", "sqrt", "π", "\\pi")


def has_root_or_pi(text: str) -> bool:
    return any(sign in text for sign in _SIGNS)


def exact_number(lower: str, start: int, end: int) -> tuple[float, int] | None:
    """Return the value of the exact number at `start`, and where it ends. A lone π is more often part of a formula."""
    match = _EXACT.match(lower, start, end)
    if not match or not has_root_or_pi(match[0]) or match[0] in _SIGNS or lower.startswith("^", match.end()):
        return None
    try:
        value = _sum(match["top"] or match["bracketed"] or match["sum"])
        value *= _sum(match["times"] or match["factor"] or "1")
        return value / _sum(match["bottom"] or match["divisor"] or "1"), match.end()
    except ZeroDivisionError:
        return None


def _sum(text: str) -> float:
    terms = text.replace("-", "+-").split("+")
    return sum(-_term(term) if "-" in term else _term(term) for term in terms if term)


def _term(text: str) -> float:
    first, *divisors = (
        math.prod(map(_factor, re.findall(rf"{_IRRATIONAL}|{_PLAIN}", part))) for part in text.split("/")
    )
    return first / math.prod(divisors)


def _factor(text: str) -> float:
    if text in ("π", "\\pi"):
        return math.pi
    return float(text) if text[0].isdecimal() else math.sqrt(float(text.strip("\\sqrt√ {}()")))
