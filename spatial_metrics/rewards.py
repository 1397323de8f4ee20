"""Rewards for reinforcement learning: from a reply and its gold to a score, and the forms that TRL and verl call."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, get_args

from spatial_metrics.golds import (
    GoldQuantity,
    Wanted,
    in_digits,
    is_missing,
    letter_of,
    quantity_of,
    unit_in,
    wanted_by,
    without_markup,
    yes_or_no,
)
from spatial_metrics.grading import Grading, grade
from spatial_metrics.reading import Kind, read_answer, read_ends

Options = Mapping[str, str] | Sequence[str] | Sequence[Mapping[str, str]]
"""Label to text, texts to be labelled A, B, C, or entries with a `label` and a `text`."""
Turns = str | Sequence[Mapping[str, Any]]
"""Plain text, or chat messages."""

_DETAILS = ("options", "unit", "question", "grading", "kind")
# Every letter whatever the gold, or else one reply could be read in two ways and be paid for two golds.
_ANY_LETTER = dict.fromkeys(ascii_uppercase, "")
_TAG = re.compile(r"(</?(?:think|answer)>)")


def reward(
    reply: str,
    gold: str | float,
    *,
    options: Options | None = None,
    unit: str | None = None,
    question: str | None = None,
    grading: Grading | None = None,
    kind: Kind | None = None,
) -> float:
    """Score a reply from 0 to 1. A reply that commits to no answer scores 0, and a range scores as its worse end.

    The gold, which may be in `<answer>` tags or a box, says what kind of answer is wanted:

    - "B", "(B)" or "B. left", or with `options` an option's text: 1 or 0.
    - "yes", "no", True or False: 1 or 0.
    - A count, such as 4 or "4", or 4.0 where the question asks for a count: 1 or 0.
    - Any other number, such as 2.5, -5, "1.72 meters", or "300" where the question asks for centimetres: Mean Relative
      Accuracy, after converting the reply's unit.
    - A word or a short phrase, such as "left", with no `options`: 1 for the same words, or 0.

    Args:
        options: Label to text, or a list to be labelled A, B, C. Without them, a gold that is a letter is
            matched only by that letter.
        unit: The gold's unit, where neither the gold nor the question names it.
        question: Helps to read a reply that restates it.
        grading: "exact", "ratio", "mra" or "mra_strict", in place of the default for a number.
        kind: An Item's kind, such as "count" or "phrase", in place of the one that the gold shows.

    Raises:
        ValueError: If the gold cannot be understood. No reply makes it raise.
    """
    target = _target(gold, options, unit, question, grading, kind)
    scores = (grade(predicted=end, gold=target.gold, grading=target.grading) for end in target.read(reply))
    return min(scores, default=0.0)


def format_reward(
    reply: str,
    gold: str | float,
    *,
    options: Options | None = None,
    unit: str | None = None,
    question: str | None = None,
    grading: Grading | None = None,
    kind: Kind | None = None,
) -> float:
    """Return 1 for `<think>reasoning</think><answer>one answer</answer>`, right or wrong, and otherwise 0.

    The opening `<think>` may be missing, since many chat templates hold it. The arguments are those of `reward`.
    """
    target = _target(gold, options, unit, question, grading, kind)
    match _TAG.split(reply.strip().removeprefix("<think>")):
        case [reasoning, "</think>", gap, "<answer>", answer, "</answer>", ""] if reasoning.strip() and not gap.strip():
            return float(len(target.read(answer)) == 1)
    return 0.0


def trl_reward(
    completions: Sequence[Turns], answer: Sequence[str | float] | None = None, **columns: Any
) -> list[float]:
    """Return `reward` for each completion, as TRL's GRPOTrainer and RLOOTrainer ask for it.

    The golds are the data set's column `answer`, or else `solution` or `gold`. The columns `options`, `unit`,
    `question`, `grading` and `kind` are used where they exist. Without a `question`, the question is the last user turn
    of the prompt, or of the `messages` that ms-swift passes in its place.
    """
    return _for_each(reward, completions, answer, columns)


def trl_format_reward(
    completions: Sequence[Turns], answer: Sequence[str | float] | None = None, **columns: Any
) -> list[float]:
    """Return `format_reward` for each completion. It reads the same columns as `trl_reward`."""
    return _for_each(format_reward, completions, answer, columns)


def verl_reward(
    data_source: str,
    solution_str: str,
    ground_truth: str | float,
    extra_info: Mapping[str, Any] | None = None,
    *,
    format_weight: float = 0.0,
    **_: Any,
) -> float:
    """Return `reward` as verl's reward managers ask for it.

    `extra_info` may hold `options`, `unit`, `question`, `grading` and `kind`. `format_weight` is the share of the
    result that `format_reward` decides.
    """
    if not 0 <= format_weight <= 1:
        raise ValueError(f"format_weight must be from 0 to 1, not {format_weight}.")
    details = _details(extra_info or {})
    formatted = format_reward(solution_str, ground_truth, **details) if format_weight else 0.0
    return (1 - format_weight) * reward(solution_str, ground_truth, **details) + format_weight * formatted


def _for_each(
    score: Callable[..., float], completions: Sequence[Turns], golds: Sequence[Any] | None, columns: Mapping[str, Any]
) -> list[float]:
    if golds is None:
        golds = columns.get("solution", columns.get("gold"))
    if golds is None or len(golds) != len(completions):
        raise ValueError("Each completion needs a gold. Name the data set's column of golds 'answer'.")
    prompts = columns.get("prompts", columns.get("messages"))  # TRL passes the first, and ms-swift the second.
    scores = []
    for index, (completion, gold) in enumerate(zip(completions, golds, strict=True)):
        details = _details({name: columns[name][index] for name in _DETAILS if name in columns})
        if prompts is not None:
            details.setdefault("question", _last_turn(prompts[index], "user"))
        scores.append(score(_last_turn(completion, "assistant"), gold, **details))
    return scores


def _details(row: Mapping[str, Any]) -> dict[str, Any]:
    """Pick the arguments of `reward` from a row, in which an empty cell may be None, NaN or ""."""
    details = {name: row[name] for name in _DETAILS if isinstance(row.get(name), Collection) and len(row[name])}
    if str(details.get("kind")) not in get_args(Kind):  # Other data sets have a column of this name for their own use.
        details.pop("kind", None)
    return details


def _last_turn(turns: Turns, role: str) -> str:
    """Return the text of a role's last message, with any reasoning that the trainer took out of it put back."""
    if isinstance(turns, str):
        return turns
    message = next((message for message in reversed(turns) if message.get("role", role) == role), {})
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
    reasoning = message.get("reasoning_content") or message.get("thinking")
    return f"<think>{reasoning}</think>{text}" if reasoning and text.strip() else text


@dataclass(frozen=True)
class _Target:
    """How to read and grade the replies to one question."""

    kind: Kind
    gold: str | float
    question: str | None
    options: Mapping[str, str] | None = None
    unit: str | None = None
    grading: Grading = "exact"

    def read(self, reply: str) -> list[str | float]:
        return read_ends(reply, self.kind, self.options, self.unit, self.question)


def _target(
    gold: str | float,
    options: Options | None,
    unit: str | None,
    question: str | None,
    grading: Grading | None,
    kind: Kind | None,
) -> _Target:
    text = without_markup(str(gold))
    if labelled := _labelled(options):
        return _Target("choice", _label(text, labelled), question, labelled)
    if kind == "phrase" and not is_missing(text):
        return _Target("phrase", read_answer(text, "phrase").value or text.lower(), question)
    if (letter := letter_of(text)) and letter_of(text.split()[0], alone=True):
        return _Target("choice", letter, question, _ANY_LETTER)
    if word := yes_or_no(text, alone=True):
        return _Target("yesno", word, question)
    if not (number := quantity_of(in_digits(text), alone=True)):
        return _Target("phrase", _phrase(text), question)
    wanted = wanted_by(question or "")
    unit = number.unit or unit or None
    if not unit and "count" not in (kind, wanted):
        unit = unit_in(question or "") or None
    counts = kind == "count" if kind else not unit and _is_count(number, wanted)
    return _Target(
        "count" if counts else "number", number.value, question, None, unit, grading or ("exact" if counts else "mra")
    )


def _phrase(gold: str) -> str:
    """Return a gold that is a few words as the reader gives them. A sentence or an amount is none."""
    phrase = read_answer(gold, "phrase").value
    words = re.sub(r"^(?:the|an?) |\.$", "", gold.lower())
    is_absent = is_missing(gold) or words == "none"
    holds_other_answer = yes_or_no(gold) or re.search(r"\b\d+\b", in_digits(gold))
    if phrase != words or is_absent or holds_other_answer:
        raise ValueError(
            f"The gold {gold!r} is no letter, yes, no, number or short phrase. If it is an option's text, pass options."
        )
    return words


def _is_count(number: GoldQuantity, wanted: Wanted | None) -> bool:
    """A column of numbers turns its counts into floats, and a length may be whole, so the question has a say."""
    if wanted == "count":
        return number.value.is_integer()
    return number.is_whole and wanted not in ("length", "measure")


def _labelled(options: Options | None) -> dict[str, str]:
    if options is None or not len(options):
        return {}
    if isinstance(options, str):
        raise ValueError(
            f"The options {options!r} are one string. Pass a list of texts, or a mapping from label to text."
        )
    if (by_label := _by_label(options)) is not None:
        # A column of mappings gives every row all of the column's keys.
        return {str(label): text for label, text in by_label.items() if text is not None}
    labelled = {label: str(text) for label, text in zip(ascii_uppercase, options, strict=False) if text is not None}
    prefixed = {label: re.fullmatch(rf"\(?{label}[).:] (.*)", text, re.DOTALL) for label, text in labelled.items()}
    return {label: match[1] for label, match in prefixed.items() if match} if all(prefixed.values()) else labelled


def _by_label(options: Any) -> Mapping[Any, Any] | None:
    """Return options that bring their labels, in each form that Parquet's readers give them. Plain texts give None."""
    if isinstance(options, Mapping):
        is_two_lists = set(options) == {"label", "text"}
        return dict(zip(options["label"], options["text"], strict=True)) if is_two_lists else options
    if all(isinstance(entry, tuple) and isinstance(entry[0], str) for entry in options):
        return dict(options)
    if not any(isinstance(entry, Mapping) for entry in options):
        return None
    if not all(isinstance(entry, Mapping) and {"label", "text"} <= set(entry) for entry in options):
        raise ValueError(f"The options {options!r} cannot be read. Give each a `label` and a `text`, or pass texts.")
    return {entry["label"]: entry["text"] for entry in options}


def _label(gold: str, options: Mapping[str, str]) -> str:
    for label in (gold, letter_of(gold, alone=True) or gold):
        if label in options:
            return label
    labels = [label for label, text in options.items() if str(text).strip().lower() == gold.lower()]
    if len(labels) == 1:
        return labels[0]
    if (letter := letter_of(gold)) in options:
        return str(letter)
    raise ValueError(f"The gold {gold!r} is not the label or the text of exactly one of the options {options}.")
