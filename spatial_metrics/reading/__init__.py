"""Turn a reply into the answer that it commits to, without seeing the gold.

Four stages, each in its own place:

1. `text`: normalise characters and remove markup, remembering where everything came from.
2. `reasoning`, `asides`: set aside reasoning, and then other turns and echoed prompts.
3. `choices`, `yesno`, `numbers`, `phrases`: find the mentions of an answer in a sentence. `context` and `roles` rank
   each mention by the words around it.
4. `decide`, `corrections`, `prose`: choose a mention, in order of precedence. `truncation` drops it if the reply was
   cut off before it had answered.

Each pattern is a rule, with examples in its docstring that the tests run. docs/development.md shows how to add one.
"""

from collections.abc import Mapping
from typing import get_args

from spatial_metrics.reading import asides
from spatial_metrics.reading.asides import MAX_REPLY_CHARS
from spatial_metrics.reading.choices import ChoiceFinder
from spatial_metrics.reading.decide import EXPLICIT, decide
from spatial_metrics.reading.model import Finder, Kind, Reading
from spatial_metrics.reading.numbers import NumberFinder
from spatial_metrics.reading.passages import Passages
from spatial_metrics.reading.phrases import PhraseFinder
from spatial_metrics.reading.truncation import unless_cut_off
from spatial_metrics.reading.units import unit_asked_for
from spatial_metrics.reading.yesno import YesNoFinder

__all__ = ["MAX_REPLY_CHARS", "READER_VERSION", "Kind", "Reading", "read_answer"]

READER_VERSION = 4
"""Raise it with any change to the reader, the grading or a released scorer. Other versions' Records are read again."""


def read_answer(
    reply: str,
    kind: Kind,
    options: Mapping[str, str] | None = None,
    unit: str | None = None,
    question: str | None = None,
    *,
    truncated: bool = False,
) -> Reading:
    """Read the answer that a reply commits to. If it commits to none, the value is None: nothing is guessed.

    Args:
        reply: The model's text. Of a reply longer than `MAX_REPLY_CHARS`, that many are read from its end.
        kind: "choice", "yesno", "count", "number", "length", or "phrase" for a word with no options.
        options: For "choice", label to text, such as {"A": "left", "B": "right"}. If the model was shown no
            letters, make each text its own label.
        unit: The unit to convert to, such as "m", "cm", "m2" or "deg". A reply with no unit is taken to use it,
            unless the question asks for another. A length with none is given in metres.
        question: Helps to read a reply that restates the question, or that gives several numbers.
        truncated: Whether the reply stopped at the token limit. It then has an answer only if it had given one, and
            was not still reasoning.

    Raises:
        ValueError: If the arguments do not describe a question. No reply makes it raise.
    """
    return _read(reply, kind, options, unit, question or "", truncated=truncated)[0]


def read_ends(
    reply: str, kind: Kind, options: Mapping[str, str] | None, unit: str | None, question: str | None
) -> list[str | float]:
    """Return a reply's answer, or both ends if it is a range, or nothing if it has no answer."""
    reading, spread = _read(reply, kind, options, unit, question or "", truncated=False)
    if reading.value is None:
        return []
    return [float(f"{float(reading.value) + side:.12g}") for side in (-spread, spread)] if spread else [reading.value]


def _read(
    reply: str, kind: Kind, options: Mapping[str, str] | None, unit: str | None, question: str, *, truncated: bool
) -> tuple[Reading, float]:
    finder = _finder(kind, options, unit, question)
    if not isinstance(reply, str):
        raise TypeError(f"The reply must be a str, not {type(reply).__name__}.")
    if not truncated and (value := finder.whole(reply.strip())) is not None:
        return Reading(value, "bare", (len(reply) - len(reply.lstrip()), len(reply.rstrip()))), 0
    text = asides.answering_part(reply)
    if not text.lower.strip():
        return Reading(None, "cut_off" if text.has_reasoned or truncated else "empty", (0, 0)), 0
    asides.blank_echoes(text, options if kind == "choice" else None, question)
    passages = Passages(text, finder)
    rule, mention = unless_cut_off(passages, decide(passages), truncated=truncated)
    # A reply that marks an answer only speaks of an error, unless it opens with a status code.
    if (rule not in EXPLICIT or (rule == "opening" and finder.numeric)) and asides.is_error_message(text.lower):
        rule, mention = "error_message", None
    if mention is None or mention.value is None:
        return Reading(None, "not_one_answer" if mention else rule, (0, 0)), 0
    return Reading(mention.value, rule, text.span_in_reply(mention.start, mention.end)), mention.spread


def _finder(kind: Kind, options: Mapping[str, str] | None, unit: str | None, question: str) -> Finder:
    if kind == "choice":
        if not options or not isinstance(options, Mapping):
            raise ValueError('A choice needs options, as a mapping such as {"A": "left", "B": "right"}.')
        return ChoiceFinder(options, question)
    if kind == "yesno":
        return YesNoFinder(question)
    if kind == "phrase":
        return PhraseFinder()
    if kind not in get_args(Kind):
        raise ValueError(f"Unknown kind {kind!r}. Use one of: {', '.join(get_args(Kind))}.")
    target = unit_asked_for(unit or ("m" if kind == "length" else ""))
    if kind == "length" and (not target or target.dimension not in ("length", "area", "volume")):
        raise ValueError(f"Cannot convert lengths to {unit!r}. Use m, cm, mm, km, in, ft or yd, or m2 and the like.")
    return NumberFinder(target, question, counts=kind == "count", unit_name=unit or "")
