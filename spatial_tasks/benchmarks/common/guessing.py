"""Work out options, kind and gold from a row that does not state them: a user's, or one in a host's log."""

import re
from collections.abc import Iterable, Mapping
from itertools import takewhile
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from spatial_metrics import Grading
from spatial_metrics.golds import letter_of
from spatial_tasks.benchmarks.common import golds
from spatial_tasks.benchmarks.common.options import parse_options

_MOST_WORDS = 4  # A longer gold is a sentence, which no exact match can grade.


def option_columns(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return the cells of the columns a, b and so on that are not None, by their capital letters."""
    letters = takewhile(lambda letter: letter in row, ascii_lowercase)
    return {letter.upper(): row[letter] for letter in letters if row[letter] is not None}


def lettered(texts: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(ascii_uppercase, texts, strict=False))


def usual_grading(kind: str) -> Grading:
    return "mra" if kind in ("length", "number") else "exact"


def answer_without_options(answer: str, *, question: str, unit: str = "") -> golds.Fields | None:
    """Return the kind and gold that an answer's form shows. A lone letter and a list show none."""
    if letter_of(answer, alone=True) or answer.startswith("["):
        return None
    return golds.open_answer(answer, question=question, unit=unit)


def options_in_log(row: Mapping[str, Any], question: str) -> dict[str, str]:
    """Return the options, from a column for each, the question's own text, or a list of them."""
    cells = {letter: _cell(text) for letter, text in option_columns(row).items()}
    in_columns = {letter: text for letter, text in cells.items() if text}
    if len(in_columns) > 1:
        return in_columns
    if in_question := parse_options(question):
        return {letter: text for letter, text in in_question.items() if text != "nan"}
    listed = row.get("options") or row.get("choices")
    if not isinstance(listed, list) or len(listed) < 2:
        return {}
    return {letter: re.sub(rf"^\(?{letter}[.):]\s*", "", _cell(text)) for letter, text in lettered(listed).items()}


def answer_in_log(gold: str, question: str, options: dict[str, str]) -> golds.Fields | None:
    """Return the kind, gold, options and unit of a question, or None where a log leaves them in doubt."""
    if options:
        letter = _letter_meant(gold, options)
        return {"kind": "choice", "gold": letter, "options": options} if letter else None
    if not gold or gold.startswith(("{", "(")) or len(gold.split()) > _MOST_WORDS:
        return None
    return answer_without_options(gold, question=question)


def _letter_meant(gold: str, options: dict[str, str]) -> str | None:
    """Return the option that a gold names: by its letter, by its text, or by both."""
    # A number may be an option's text or its place.
    by_text = [letter for letter, text in options.items() if text.lower() == gold.lower() and not gold.isdecimal()]
    letter = letter_of(gold)
    if letter is None or letter not in options:
        return by_text[0] if len(by_text) == 1 else None
    if letter_of(gold, alone=True) or by_text or options[letter].lower() in gold.lower():
        return letter
    return None


def _cell(value: Any) -> str:
    """Return an option's text. A data frame writes one that is absent as "nan"."""
    text = "" if value is None else str(value).strip()
    return "" if text == "nan" else text
