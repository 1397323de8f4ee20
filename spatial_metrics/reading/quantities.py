"""The grammar of a quantity: a number or a range, in digits or words, with its unit."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from spatial_metrics.reading.exact import exact_number, has_root_or_pi
from spatial_metrics.reading.units import UNIT, Unit, unit_of
from spatial_metrics.reading.words import any_of

_SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_VALUES = {word: value for value, word in enumerate(_SMALL)} | {word: 20 + 10 * i for i, word in enumerate(_TENS)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6}
_PARTS = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4, "fourth": 1 / 4, "fifth": 1 / 5}
_VULGAR = {"½": 1 / 2, "¼": 1 / 4, "¾": 3 / 4, "⅓": 1 / 3, "⅔": 2 / 3}
_CHINESE_DIGITS = dict(zip("零一二三四五六七八九两〇", (*range(10), 2, 0), strict=True))
_CHINESE_SCALES = {"十": 10, "百": 100, "千": 1000}

_DECIMAL = r"(?:\d{1,3}(?:,\d{3}){1,5}(?![\d])(?:\.\d{1,20})?|\d{1,20}(?:\.\d{1,30}|,\d{1,2}(?![\d,]))?|\.\d{1,30})"
_WORD = any_of(" ".join([*_VALUES, *_SCALES])) + r"\b"
_FRACTION = (
    r"(?:(?P<whole>\d{1,9})(?: |-| and |(?=\\)))?(?:(?P<top>\d{1,9})/(?P<bottom>\d{1,9})(?![\d./]\d)"
    r"|\\[dt]?frac\{(?P<top2>[\d.]{1,12})\}\{(?P<bottom2>[\d.]{1,12})\})"
)
_EXPONENT = (
    r"e(?P<power>[-+]?\d{1,3})"
    r"| ?(?:[x×*·]|\\times|\\cdot) ?10(?:\^[{(]?(?P<power2>[-+]?\d{1,3})[})]?|(?P<power3>⁻?[⁰¹²³⁴-⁹]{1,2}))"
)
_FORMS = (
    _FRACTION,
    rf"(?P<digits>{_DECIMAL})(?!\d)"
    rf"(?:{_EXPONENT}| ?(?P<vulgar>[½¼¾⅓⅔])| (?P<scale>dozen|hundred|thousand|million)\b)?",
    r"(?P<vulgar2>[½¼¾⅓⅔])",
    r"(?:(?P<parts>an?|one|two|three)[ -]|(?=half))(?P<part>half|third|quarter|fourth|fifth)s?\b"
    r"(?: of)?(?: an?\b)?(?P<dozen> dozen)?",
    rf"(?P<words>{_WORD}(?:(?:[ -]|(?<=d) and ){_WORD}){{0,6}})(?P<point> point(?: {_WORD}){{1,4}})?",
    r"(?P<chinese>[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百]{0,8}"
    r"(?:千(?![米克])[零一二三四五六七八九十百]{0,6})?(?:点[零一二三四五六七八九]{1,4})?|半(?=米))",
    r"(?P<article>an?)(?= (?:meter|metre|foot|inch|yard|centimet))",
)
_NUMBER = re.compile(rf"(?P<sign>-|minus |negative |负)?(?:{'|'.join(_FORMS)})(?P<half> and a half)?")
"""A number in digits or in words.

Fires: number("It is ___.", each=["2.5", "2,5", "5/2", "2½", "two and a half", "25e-1", "二点五"]) == 2.5
Spares: number("It is the fourth quarter.") is None
"""

_START = re.compile(
    r"(?<![a-z\d.])[-.(√π\\a-z\d]|(?<=[\dm]x|[a-z.]\.)\d|(?<=[\d.])[a-z]|[½¼¾⅓⅔负半零〇一二两三四五六七八九十]"
)
"""Where a number may start.

Fires: number("___", each=["It is 4", "Well...4", "It is 2 + 2 = 4Four", "是四"]) == 4
Fires: count("I get 7 - 3Four") == 4
Spares: count("It is someone") is None
"""

_TO = re.compile(r" ?(?:-{1,2}|~|—|到|至) ?| to | (and) ")
"""What joins the ends of a range.

Fires: length("It is between 2___4 m", each=["-", " to ", " and "]) == 3
Spares: length("It is 2 or 4 m") is None
"""

_HALF_MORE = re.compile(r" and a half|半")
"""A half that follows the unit.

Fires: length("___", each=["a meter and a half", "一米半"]) == 1.5
Spares: length("1 m and a bit") == 1
"""

_THEN = re.compile(r"\.?(?: and |,? |-)?")
"""What joins a length to its remainder in a smaller unit.

Fires: length("5 ft and 6 in", unit="in") == 66
Spares: length("5 ft; the sill is 6 in", unit="in") is None
"""

_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


@dataclass
class Quantity:
    value: float
    unit: Unit | None
    start: int
    end: int
    spread: float = 0
    """For a range, how far its ends are from `value`, which is its midpoint."""


def quantities(lower: str, start: int, end: int) -> Iterator[Quantity]:
    may_be_exact = has_root_or_pi(lower[start:end])
    while found := _START.search(lower, start, end):
        start = found.start() + 1
        exact = _exact(lower, found.start(), end) if may_be_exact else None
        if quantity := exact or _measure(lower, found.start(), end):
            quantity = _range_from(quantity, lower, end)
            start = quantity.end
            yield quantity


def _exact(lower: str, start: int, end: int) -> Quantity | None:
    if not (number := exact_number(lower, start, end)):
        return None
    value, closes = number
    unit = UNIT.match(lower, closes, end)
    return Quantity(value, unit_of(unit[1]) if unit else None, start, unit.end() if unit else closes)


def _range_from(low: Quantity, lower: str, end: int) -> Quantity:
    """Return the range that starts with `low`, or `low` itself if none does. A range stands for its midpoint."""
    link = _TO.match(lower, low.end, end)
    if not link or (link[1] and not lower.endswith("between ", 0, low.start)):
        return low
    high = _measure(lower, link.end(), end)
    if not high or lower.startswith((" =", "="), high.end):
        return low
    unit, low_value = high.unit or low.unit, low.value
    if low.unit and high.unit:
        if low.unit.dimension != high.unit.dimension:
            return low
        low_value *= low.unit.size / high.unit.size
    if high.value <= low_value:
        return low
    return Quantity((low_value + high.value) / 2, unit, low.start, high.end, (high.value - low_value) / 2)


def _measure(lower: str, start: int, end: int) -> Quantity | None:
    """Parse a number with its unit, and any smaller unit that goes with it: 5 ft 6 in, 1 m 20."""
    quantity = _simple(lower, start, end)
    if not quantity or not quantity.unit or quantity.unit.dimension != "length":
        return quantity
    if half := _HALF_MORE.match(lower, quantity.end, end):
        quantity.value, quantity.end = quantity.value + 0.5, half.end()
    elif quantity.unit.smaller and quantity.value.is_integer() and (then := _THEN.match(lower, quantity.end, end)):
        rest, smaller = _simple(lower, then.end(), end), unit_of(quantity.unit.smaller)
        if rest and smaller and 0 < rest.value * smaller.size < quantity.unit.size:
            is_last = not lower[rest.end : rest.end + 2].strip(" .,;)}\n。tl高长宽远左右")
            if rest.unit == smaller or (not rest.unit and not then[0].strip() and is_last):
                # In 1米8 the digit is tenths.
                tenths = not rest.unit and lower[quantity.end - 1] == "米" and rest.value < 10
                part = rest.value / 10 if tenths else rest.value * smaller.size / quantity.unit.size
                quantity.value, quantity.end = quantity.value + part, rest.end
    return quantity


def _simple(lower: str, start: int, end: int) -> Quantity | None:
    if not (match := _NUMBER.match(lower, start, end)):
        return None
    try:
        value = _value(match) + (0.5 if match["half"] else 0.0)
    except (ValueError, ZeroDivisionError):
        return None
    if not math.isfinite(value):
        return None
    in_words = bool(match["words"] or match["part"] or match["chinese"] or match["article"])
    unit = UNIT.match(lower, match.end(), end)
    if unit and unit[1] in "'\"" and (in_words or _closes_quotation(lower, start, unit[1])):
        unit = None
    if not unit and (match["article"] or (match["part"] and match["parts"] in ("a", "an") and match["part"] != "half")):
        return None
    value = -value if match["sign"] else value
    return Quantity(value, unit_of(unit[1]) if unit else None, start, (unit or match).end())


def _closes_quotation(lower: str, start: int, mark: str) -> bool:
    """Tell whether a mark that could mean feet or inches closes a quotation that holds the number at `start`."""
    is_open = mark == '"' and lower.count('"', max(0, start - 200), start) % 2 == 1
    return lower[start - 1 : start] == mark or (is_open and lower[start - 1] != "'")


def _value(match: re.Match[str]) -> float:
    if digits := match["digits"]:
        decimal_comma = "," in digits[-3:] and "." not in digits
        power = match["power"] or match["power2"] or (match["power3"] or "0").translate(_SUPERSCRIPTS)
        value = float(f"{digits.replace(',', '.' if decimal_comma else '')}e{power}")
        return value * _SCALES.get(match["scale"], 1) + _VULGAR.get(match["vulgar"], 0)
    if top := match["top"] or match["top2"]:
        return float(match["whole"] or 0) + float(top) / float(match["bottom"] or match["bottom2"])
    if match["words"]:
        decimals = "".join(str(_VALUES.get(word, "")) for word in (match["point"] or "").split())
        return float(f"{_english(match['words'])}.{decimals}")
    if match["part"]:
        return _VALUES.get(match["parts"], 1) * _PARTS[match["part"]] * (12 if match["dozen"] else 1)
    if match["chinese"]:
        return _chinese(match["chinese"])
    return _VULGAR.get(match["vulgar2"], 1.0)


def _english(words: str) -> int:
    total = current = 0
    for word in words.replace("-", " ").split():
        if word in _SCALES:
            current = (current or 1) * _SCALES[word]
            if _SCALES[word] >= 1000:
                total, current = total + current, 0
        elif word != "and":
            if current % (10 if _VALUES[word] < 10 else 100):
                raise ValueError("two numbers in a row, as in counting aloud")
            current += _VALUES[word]
    return total + current


def _chinese(text: str) -> float:
    if text == "半":
        return 0.5
    whole, _, decimals = text.partition("点")
    total = digit = 0
    for character in whole:
        if character in _CHINESE_SCALES:
            total, digit = total + (digit or 1) * _CHINESE_SCALES[character], 0
        elif digit:
            raise ValueError("two numbers in a row, as in 三四个")
        else:
            digit = _CHINESE_DIGITS[character]
    return float(f"{total + digit}." + "".join(str(_CHINESE_DIGITS[character]) for character in decimals))
