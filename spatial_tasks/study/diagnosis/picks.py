"""The replies that choose among answers, with those answers in words."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.record import Record
from spatial_tasks.study.entries import Entry

_YES_OR_NO = {"yes": "yes", "no": "no"}
_MOST_PHRASES = 8
_WORD = re.compile(r"(?:(?<!\w)[+−-])?[^\W_]+(?:\.\d+|/[^\W_]+)?")  # With its sign, as in -90 or +x.
_MARK = re.compile(r"\w|[+−-]?[\d.]+")
_SMALL_WORDS = frozenset({"a", "an", "the", "of", "to", "on", "in", "at", "is", "it", "side"})
_A_VIEW = r"(?:perspective|viewpoint|point of view)"
_NOT_THE_CAMERA = r"(?!(?:the |this |a )?(?:camera|viewer|observer|photo|image|picture|current|first|second|last|view))"
_WAYS_TO_TAKE_A_VIEW = (
    r"\b(?:if|imagine|suppose|assume|assuming)(?: that)? (?:you|i)\b"
    r"(?! (?:\w+ ){0,2}(?:taking|took|camera|photographer|given|can|cannot|think|know|sure|unsure|need|answer)\b)",
    rf"\b{_A_VIEW} of {_NOT_THE_CAMERA}",
    rf"\bfrom (?:his|her|{_NOT_THE_CAMERA}[\w ]{{1,40}}['’]s?) {_A_VIEW}",
    rf"\b(?:his|her|{_NOT_THE_CAMERA}\w+['’]s)(?: own)? (?:left|right)\b",
    r"\b(?:stand|stands|standing|sit|sitting|seated|robot)\b[^.?]{1,80}\band fac(?:e|es|ing)\b(?! the camera)",
)
_ANOTHERS_VIEW = re.compile("|".join(_WAYS_TO_TAKE_A_VIEW), re.IGNORECASE)


class Contrast(NamedTuple):
    """The words in which a wrong answer differs from the gold."""

    gold: str
    said: str

    def reversed(self) -> "Contrast":
        return Contrast(self.said, self.gold)


class Pick(NamedTuple):
    question: Record
    options: Mapping[str, str]
    """What each answer means, by its label."""
    contrasts: Mapping[str, Contrast]
    """By the label of each wrong answer."""
    label: str
    """That of the answer which the reply gave."""
    gold: str
    contrast: Contrast | None
    """The mistake that it made, if it gave one of the wrong answers."""

    @property
    def is_right(self) -> bool:
        return self.label == self.gold


def picks_of(entry: Entry) -> list[Pick]:
    """Return the read replies. An open question that a phrase answers counts as a choice among the commonest golds."""
    benchmark = get_benchmark(entry.source.first.benchmark)
    phrases = [one for one in entry.questions.values() if one.kind == "phrase" and benchmark.given_score(one) is None]
    usual = [str(gold) for gold, _ in Counter(one.gold for one in phrases).most_common(_MOST_PHRASES)]
    open_options = {one.id: {text: text for text in (*usual, str(one.gold))} for one in phrases}

    def picks() -> Iterator[Pick]:
        for run in entry.runs:
            for id_, value in run.readings.items():
                question = run.questions[id_]
                options = _YES_OR_NO if question.kind == "yesno" else question.options or open_options.get(id_)
                if options and isinstance(value, str) and isinstance(gold := question.gold, str) and gold in options:
                    meanings, contrasts = _in_words(tuple(options.items()), gold)
                    yield Pick(question, meanings, contrasts, value, gold, contrasts.get(value))

    return list(picks())


@lru_cache(maxsize=1 << 16)
def _in_words(options: tuple[tuple[str, str], ...], gold: str) -> tuple[dict[str, str], dict[str, Contrast]]:
    meanings = {label: " ".join(_WORD.findall(text.lower())) for label, text in options}
    wrong = {label: text for label, text in meanings.items() if text != meanings[gold]}
    return meanings, {label: contrast_of(meanings[gold], text) for label, text in wrong.items()}


def contrast_of(gold: str, said: str) -> Contrast:
    """Drop the words that both have, so that "left of the sofa" for "right of the sofa" is left for right."""
    gold_words, said_words = gold.split(), said.split()
    if all(map(_MARK.fullmatch, set(gold_words) ^ set(said_words))):  # As in "figure 1" for "figure 2".
        return Contrast(gold, said)
    for dropped in (_SMALL_WORDS, frozenset()):
        only_gold = [word for word in gold_words if word not in said_words and word not in dropped]
        only_said = [word for word in said_words if word not in gold_words and word not in dropped]
        if only_gold and only_said:
            return Contrast(" ".join(only_gold), " ".join(only_said))
    return Contrast(gold, said)


@lru_cache(maxsize=1 << 16)
def takes_anothers_view(question: str) -> bool:
    """Tell whether a question's English asks how things lie for someone or something in the scene."""
    return bool(_ANOTHERS_VIEW.search(question))
