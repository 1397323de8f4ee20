"""One call from a reply and its gold to a score, for reinforcement learning."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from string import ascii_uppercase

from spatial_metrics.golds import letter_of, quantity_of, yes_or_no
from spatial_metrics.grading import Grading, grade
from spatial_metrics.reading import Kind, read_answer


def reward(
    reply: str,
    gold: str | float,
    *,
    options: Mapping[str, str] | Sequence[str] | None = None,
    unit: str | None = None,
    question: str | None = None,
    grading: Grading | None = None,
) -> float:
    """Score a reply from 0 to 1. A reply that commits to no answer, or to several, scores 0.

    The gold says what kind of answer is wanted:

    - "B" or "(B)", or with `options` an option's text: 1 or 0.
    - "yes", "no", True or False: 1 or 0.
    - A whole number with no unit, such as 4 or "4": 1 or 0.
    - Any other number, such as 2.5 or "1.72 meters": Mean Relative Accuracy, after converting the reply's unit.

    Args:
        options: Label to text, or a list to be labelled A, B, C. Without them only a letter can be read.
        unit: The gold's unit, where the gold does not name it.
        question: Helps to read a reply that restates it.
        grading: "exact", "ratio", "mra" or "mra_strict", in place of the default for a number.

    Raises:
        ValueError: If the gold cannot be understood. No reply makes it raise.
    """
    text = str(gold).strip()
    if options is not None and len(options):
        labelled = options if isinstance(options, Mapping) else dict(zip(ascii_uppercase, options, strict=False))
        return float(read_answer(reply, "choice", labelled, question=question).value == _label(text, labelled))
    if letter := letter_of(text, alone=True):
        return float(read_answer(reply, "choice", dict.fromkeys(ascii_uppercase[:8] + letter, "")).value == letter)
    if word := yes_or_no(text, alone=True):
        return float(read_answer(reply, "yesno", question=question).value == word)
    if not (number := quantity_of(text, alone=True)):
        raise ValueError(f"The gold {gold!r} is no letter, yes, no or number. If it is an option's text, pass options.")
    unit = number.unit or unit
    whole = isinstance(gold, Integral) or number.is_whole
    kind: Kind = "count" if whole and not unit else "number"
    predicted = read_answer(reply, kind, unit=unit, question=question).value
    return grade(predicted=predicted, gold=number.value, grading=grading or ("exact" if kind == "count" else "mra"))


def _label(gold: str, options: Mapping[str, str]) -> str:
    for label in (gold, letter_of(gold, alone=True) or gold):
        if label in options:
            return label
    labels = [label for label, text in options.items() if str(text).strip().lower() == gold.lower()]
    if len(labels) != 1:
        raise ValueError(f"The gold {gold!r} is not the label or the text of exactly one of the options {options}.")
    return labels[0]
