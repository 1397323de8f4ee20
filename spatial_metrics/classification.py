"""Macro precision, recall and F1, as SpatialMQA defines them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple


class MacroScores(NamedTuple):
    precision: float
    recall: float
    f1: float


def macro_scores(pairs: Iterable[tuple[Hashable, Hashable]], labels: Sequence[Hashable]) -> MacroScores:
    """Return the mean precision and recall over `labels`, and their F1, from `(gold, predicted)` pairs.

    F1 is the harmonic mean of the two macro means, not the mean of one F1 per label. A label that is never
    predicted has precision 0, and one that is never the gold has recall 0.
    """
    listed = list(pairs)
    golds = Counter(gold for gold, _ in listed)
    predictions = Counter(predicted for _, predicted in listed)
    hits = Counter(gold for gold, predicted in listed if gold == predicted)
    precision = sum(hits[label] / predictions[label] for label in labels if hits[label]) / len(labels)
    recall = sum(hits[label] / golds[label] for label in labels if hits[label]) / len(labels)
    f1 = 2 * precision * recall / (precision + recall) if precision else 0.0
    return MacroScores(precision, recall, f1)
