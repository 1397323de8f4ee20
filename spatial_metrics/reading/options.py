"""A question's options, prepared for finding their texts in a reply."""

import math
import re
from collections import Counter
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import TypeVar

from spatial_metrics.reading.actions import wordings_of
from spatial_metrics.reading.quantities import Quantity, quantities
from spatial_metrics.reading.text import ReplyText, fold, lowered
from spatial_metrics.reading.words import DIRECTIONS, ORDINALS, RELATIONS, key_of

_NAMED_BY_LETTER = re.compile(r"(?:[A-Za-z]+ )?([A-Z])(?: is [a-z ]+)?\.?")
"""An option that is a thing with a letter for a name.

Fires: choice("The marker B.", "Point B", "Point A") == "A"
Spares: choice("The marker B.", "left", "right") is None
"""

_LABEL = re.compile(r"[A-Za-z]|[0-9]{1,2}")
"""A label that a model could have been shown.

Fires: choice("B") == "B"
Fires: choice("1", {"0": "up", "1": "down"}) == "1"
Spares: choice("B", {"up": "up", "down": "down"}) is None
"""

_ALTERNATIVES = re.compile(r"[a-z ]+(?:/[a-z ]+)+")
"""An option that has two wordings.

Fires: choice("It is above it.", "on top/above it/up", "below") == "A"
Spares: choice("It is the A/C unit.", "desk", "A/C unit 2") is None
"""

_PATH = re.compile(r"\b(?:left|right|top|bottom|front|back)[ -]to[ -](?:left|right|top|bottom|front|back)$")
"""An option that goes from one side to another.

Fires: choice("It rolls from right to left.", "left to right", "right to left") == "B"
Spares: choice("It comes from the left and ends right.") == "B"
"""

OptionWords = tuple[str, ...]
_ORDINALS = dict(zip("123456", ORDINALS, strict=True))
_K = TypeVar("_K")


def _without_latex(text: str) -> str:
    """Remove from an option the markup that is removed from a reply."""
    if "$" not in text and "\\" not in text:
        return text
    tight = re.sub(r" ?([{}]) ?", r"\1", " ".join(text.split()))
    return ReplyText(tight, 0, len(tight)).cased.strip()


def _exact(text: str) -> str:
    return " ".join(lowered(fold(text)).split()).rstrip(".。")


class OfferedOptions:
    """Most replies give a letter, so all that only texts need is worked out on first use."""

    def __init__(self, pairs: tuple[tuple[str, str], ...]) -> None:
        self._texts = dict(pairs)
        self.labels = {label.upper(): label for label in self._texts if _LABEL.fullmatch(label)}
        """The labels that are letters or numbers, in capitals."""
        self.text_of = {label: _exact(text) for label, text in self._texts.items()}
        self.exact = _unambiguous([(text, label) for label, text in self.text_of.items() if text])

    @cached_property
    def yes_no(self) -> dict[str, str | None]:
        labels = {{"true": "yes", "false": "no"}.get(text, text): label for text, label in self.exact.items()}
        return labels if set(labels) == {"yes", "no"} else {}

    @cached_property
    def named(self) -> dict[str, str | None]:
        """Map each letter that names an option, as in "Point A", to that option's label."""
        names = {label: _NAMED_BY_LETTER.fullmatch(text) for label, text in self._texts.items()}
        return _unambiguous([(name[1], label) for label, name in names.items() if name])

    @cached_property
    def amounts(self) -> dict[str, Quantity]:
        """Return the options that are one quantity, or that differ only in one. They are found by value."""
        found, frames = {}, {}
        for label, written in self.text_of.items():
            text = _without_latex(written)
            if (first := next(quantities(text, 0, len(text)), None)) and not first.spread:
                found[label], frames[label] = first, f"{text[: first.start]}@{text[first.end :]}"
        is_one_sentence = len(set(map(key_of, frames.values()))) == 1 < len(frames) == len(self.text_of)
        return {
            label: found[label]
            for label, frame in frames.items()
            if frame.rstrip("}") == "@" or (is_one_sentence and "@ " in frame)
        }

    @cached_property
    def by_first_word(self) -> dict[str, list[tuple[OptionWords, str | None]]]:
        """Index each way to say an option, longest first, so that "front-left" is found before "front"."""
        worded = {label: _without_latex(text) for label, text in self._texts.items() if label not in self.amounts}
        whole = [(key, label) for label, text in worded.items() for key in _keys(text)]
        keys = _unambiguous(_short_forms(whole)) | _unambiguous(whole)
        found: dict[str, list[tuple[OptionWords, str | None]]] = {}
        for key in sorted(keys, key=len, reverse=True):
            found.setdefault(key[0], []).append((key, keys[key]))
        return found

    @cached_property
    def spread_out(self) -> dict[OptionWords, str | None]:
        """Return the options that are an order of things, or two directions. Words may come between their parts."""
        ordered = {label for label, text in self._texts.items() if ", " in text}
        return {
            key: label
            for keys in self.by_first_word.values()
            for key, label in keys
            if len(key) > 1 and (label in ordered or DIRECTIONS.issuperset(key))
        }

    @cached_property
    def paths(self) -> frozenset[str]:
        """Return the options that go from one side to another."""
        return frozenset(label for label, text in self.text_of.items() if _PATH.search(text))

    @cached_property
    def shared(self) -> list[str]:
        """Return the words that every option has."""
        first, *others = map(key_of, self._texts.values())
        return [word for word in first if others and all(word in key for key in others)]

    @cached_property
    def parts(self) -> frozenset[str]:
        return frozenset(word for key in self.spread_out for word in key)

    @cached_property
    def on(self) -> str | None:
        """Return the option that the word "on" stands for, which is otherwise a filler."""
        return next((label for label, text in self.text_of.items() if "on" in text.split("/")), None)

    @cached_property
    def actions(self) -> dict[str, re.Pattern[str]]:
        return wordings_of(self.text_of)

    def reworded_as(self, words: set[str]) -> str | None:
        """Return the one long option that has all of its words among these, in any order.

        Fires: choice("The car is slow and goes left.", "The car goes left. It is slow.", "The car stops.") == "A"
        Spares: choice("The car is slow and never goes left.", "The car goes left. It is slow.", "It stops.") is None
        """
        keys = {label: set(key_of(text)) for label, text in self._texts.items()}
        labels = [label for label, key in keys.items() if len(key) > 3 and key <= words and "not" not in words - key]
        return labels[0] if len(labels) == 1 else None

    def with_value(self, value: float, size: float) -> str | None:
        """Return the option whose amount is `value`, in a unit of the given size."""
        labels = [
            label
            for label, amount in self.amounts.items()
            if math.isclose(amount.value * (amount.unit.size if amount.unit else size), value * size, rel_tol=1e-6)
        ]
        return labels[0] if len(labels) == 1 else None


@lru_cache(maxsize=2048)
def prepare(pairs: tuple[tuple[str, str], ...]) -> OfferedOptions:
    return OfferedOptions(pairs)


def _unambiguous(pairs: list[tuple[_K, str]]) -> dict[_K, str | None]:
    """Map each key to its label. A key that two options share stands for neither, and maps to None."""
    found: dict[_K, str | None] = {}
    for key, label in pairs:
        found[key] = label if found.get(key, label) == label else None
    return found


def _keys(text: str) -> list[OptionWords]:
    if len(text) == 1 and text.isascii():
        return []
    parts = text.split("/") if _ALTERNATIVES.fullmatch(text.lower()) else [text]
    keys = [key for part in parts if (key := key_of(part))]
    pairs = [key for key in keys if len(key) == 2]
    # "Front-left" is also "left front". A sequence such as "left, right" is not its own reverse.
    is_ordered = re.search(",|then", text) or _PATH.search(text.lower().rstrip("."))
    turned = [pair[::-1] for pair in pairs if DIRECTIONS.issuperset(pair) and not is_ordered]
    # "Image 2" is also "the second image".
    counted = [(_ORDINALS[number], thing) for thing, number in pairs if number in _ORDINALS]
    numbered = [(thing, str(ORDINALS.index(ordinal) + 1)) for ordinal, thing in pairs if ordinal in ORDINALS]
    diagonal = [key[1:] for key in keys if key[0] == "diagonally" and len(key) == 3]
    return keys + turned + counted + numbered + diagonal


def _short_forms(keys: list[tuple[OptionWords, str]]) -> list[tuple[OptionWords, str]]:
    """Shorten the keys: drop the opening that all options share, and take the "lamp" of "floor lamp"."""
    shared = len(list(takewhile(lambda words: len(set(words)) == 1, zip(*(key for key, _ in keys), strict=False))))
    short = [(key[shared:], label) for key, label in keys if 0 < shared < len(key) and len(key[shared]) > 1]
    uses = Counter(word for key, _ in keys for word in key)
    heads = [
        (key[1:], label)
        for key, label in keys
        if len(key) == 2 and uses[key[1]] == 1 and len(key[1]) > 2
        if key[0] not in {*RELATIONS, "not", "no"} and not key[0].isdecimal()
    ]
    return short + heads
