"""Write a number as a spreadsheet's format shows it."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from fractions import Fraction
from typing import NamedTuple

_CURRENCY = re.compile(r"\[\$([^\]-]*)[^\]]*\]")
_LITERAL = r'"[^"]*"|\\.'
_COLOUR_OR_PADDING = re.compile(rf"({_LITERAL})|\[[A-Za-z]+\d*\]|[_*].")
_AFFIX = rf'(?:{_LITERAL}|[^"\\#0?\[,/;])*?'
_NUMBER_FORMAT = re.compile(
    rf"(?P<before>{_AFFIX})(?:General|@"
    r"|(?P<mixed>[#0]\\? )?[?#]+/(?P<denominator>[?#]+|[1-9]\d*)"
    r"|(?P<whole>[#0,]*[#0])(?:\.(?P<decimals>[0#]+))?(?P<exponent>E\+0+)?"
    rf")(?P<after>{_AFFIX})"
)
"""One section of a number format, such as `#,##0.00" m"` or `# ?/?`. Conditions and scaling do not match."""


class ShownNumber(NamedTuple):
    before: str
    digits: str
    after: str
    unrounded: Decimal
    """The number that the digits stand for, which is 25 for 25%."""


def shown_number(stored: str, number_format: str | None) -> ShownNumber | None:
    """Return a number as its format shows it, or None if the format is too unusual."""
    number = Decimal(stored)
    code = _COLOUR_OR_PADDING.sub(r"\1", _CURRENCY.sub(r'"\1"', number_format or "General"))
    positive, *others = code.split(";")
    # A second section is for negative numbers, and writes their sign itself. A third is for zero.
    if number < 0 and others:
        section, sign = others[0], ""
    elif number == 0 and len(others) > 1:
        section, sign = others[1], ""
    else:
        section, sign = positive, "-" if number < 0 else ""
    if not (parts := _NUMBER_FORMAT.fullmatch(section)):
        return None
    if "%" in re.sub(_LITERAL, "", section):
        number *= 100
    before, after = (re.sub(r'"|\\(.)', r"\1", parts[side]) for side in ("before", "after"))
    return ShownNumber(sign + before, _digits(abs(number), parts), after, number)


def _digits(number: Decimal, parts: re.Match[str]) -> str:
    if parts["denominator"]:
        return _fraction(number, parts["denominator"], mixed=bool(parts["mixed"]))
    if not parts["whole"]:
        return f"{number:f}"
    decimals = parts["decimals"] or ""
    if parts["exponent"]:
        return f"{float(number):.{len(decimals)}E}"
    grouping = "," if "," in parts["whole"] else ""
    with localcontext(Context(rounding=ROUND_HALF_UP)):
        whole, _, fraction = f"{number:{grouping}.{len(decimals)}f}".partition(".")
    # A 0 in the format is always written, and a # only where it matters.
    whole = whole.zfill(parts["whole"].count("0"))
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    return f"{whole}.{fraction}" if fraction else whole


def _fraction(number: Decimal, denominator: str, *, mixed: bool) -> str:
    """Write a fraction over a fixed `denominator`, or over the best with as many digits as it has marks."""
    if denominator.isdigit():
        below = int(denominator)
    else:
        below = Fraction(number).limit_denominator(10 ** len(denominator) - 1).denominator
    above = int((number * below).to_integral_value(ROUND_HALF_UP))
    whole, rest = divmod(above, below)
    if mixed and not rest:
        return str(whole)
    return f"{whole} {rest}/{below}" if mixed and whole else f"{above}/{below}"
