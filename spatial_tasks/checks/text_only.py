"""A classifier that answers closed questions from their words alone. What it gets right, a model need not see."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from spatial_metrics.baselines import chance
from spatial_metrics.uncertainty import estimate_mean
from spatial_metrics.weights import Weights, weighted_mean
from spatial_tasks.benchmarks.common.options import without_options
from spatial_tasks.item import Item

_FOLDS = 5
_WORD = r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+"  # Chinese has no spaces, so each character counts as one.
_FEWEST_CLUSTERS = 30
_MOST_FOR_A_BASELINE = 2000
"""So many closed questions take about half a second."""


class _Told(NamedTuple):
    """All that the classifier is told. A category is not, since some are derived from the gold."""

    words: str
    options: tuple[tuple[str, str], ...]
    gold: str
    cluster: str


_baselines: dict[tuple[_Told, ...], list[bool]] = {}


def closed(items: Iterable[Item]) -> list[Item]:
    """Return the multiple-choice and yes/no questions, in an order that does not depend on the given one."""
    return sorted((item for item in items if item.options or item.kind == "yesno"), key=lambda item: item.id)


def give_away(items: Iterable[Item], training: Iterable[Item] | None = None) -> dict[str, Any] | None:
    """Say how far above chance the classifier gets, overall and by category, or None if there are too few questions.

    It is cross-validated by cluster, or else fitted on `training`.
    """
    items, examples = closed(items), closed(training or ())
    to_learn_from = items if training is None else examples
    if not items or not _are_enough(to_learn_from):
        return None
    questions = list(map(_question, items))
    if training is None:
        hits = _hits(questions, _folds(questions))
    else:
        hits = _hits([*questions, *map(_question, examples)], [0] * len(items) + [-1] * len(examples))
    # In cross-validation two questions each teach the other, so luck counts twice and may double the variance.
    widening = math.sqrt(2) if training is None else 1
    groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, item in enumerate(items):
        for breakdown, category in item.categories.items():
            groups[breakdown][category].append(number)

    def result(numbers: Sequence[int]) -> dict[str, Any]:
        own = [items[number] for number in numbers]
        found = estimate_mean([float(hits[number]) for number in numbers], [item.cluster for item in own])
        level = chance(own)
        limits = None
        if found.ci95:
            limits = [min(1, max(0, found.mean + widening * (limit - found.mean))) for limit in found.ci95]
        return {
            "n": found.n,
            "score": found.mean,
            "ci95": limits,
            "chance": level,
            "above_chance": found.mean - level,
            "is_clear": bool(limits and limits[0] > level),
        }

    breakdowns = {name: {one: result(own[one]) for one in sorted(own)} for name, own in groups.items()}
    return result(range(len(items))) | {"commonest": _commonest(questions), "breakdowns": breakdowns}


def text_only_baseline(items: Sequence[Item], weights: Weights = None) -> float | None:
    """Return its cross-validated score, in which open questions get 0. There is none for too few or too many."""
    asked = closed(items)
    if not _are_enough(asked) or len(asked) > _MOST_FOR_A_BASELINE:
        return None
    questions = tuple(map(_question, asked))
    if questions not in _baselines:
        _baselines[questions] = _hits(questions, _folds(questions))
    right = {item.id for item, is_hit in zip(asked, _baselines[questions], strict=True) if is_hit}
    return weighted_mean([item.id in right for item in items], weights)


def _are_enough(items: Sequence[Item]) -> bool:
    return len({item.cluster for item in items}) >= _FEWEST_CLUSTERS


def _question(item: Item) -> _Told:
    options = item.options or {"yes": "yes", "no": "no"}
    texts = tuple((label, text.lower().strip(" .;")) for label, text in options.items())
    return _Told(item.question, texts, str(item.gold), item.cluster)


def _commonest(questions: Sequence[_Told]) -> float:
    """Return what the commonest gold among questions with the same labels gets. That much needs no words at all."""
    golds: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for one in questions:
        golds[tuple(label for label, _ in one.options)][one.gold] += 1
    return sum(max(counts.values()) for counts in golds.values()) / len(questions)


def _folds(questions: Sequence[_Told]) -> list[int]:
    """Assign whole clusters by a hash of their names, so that each has the same fold in any subset."""
    digests = (hashlib.sha256(ascii(one.cluster).encode()).digest() for one in questions)
    return [int.from_bytes(digest, "big") % _FOLDS for digest in digests]


def _hits(questions: Sequence[_Told], folds: Sequence[int]) -> list[bool]:
    """Tell whether each question gets its gold from a classifier fitted on the other folds. Fold -1 is only learnt.

    Options differ between questions, so a logistic regression scores each option, and the highest is the answer.
    """
    from sklearn.linear_model import LogisticRegression

    owner = np.repeat(np.arange(len(questions)), [len(one.options) for one in questions])
    is_gold = np.array([label == one.gold for one in questions for label, _ in one.options])
    features = _features(questions, owner)
    fold_of = np.array(folds)[owner]
    scores = np.zeros(len(owner))
    for fold in tqdm(sorted(set(folds) - {-1}), "Fitting the text-only classifier", delay=2, leave=False):
        learnt = fold_of != fold
        if len(set(is_gold[learnt])) > 1:
            model = LogisticRegression(solver="liblinear", dual=True, tol=0.01, max_iter=1000, random_state=0)
            scores[~learnt] = model.fit(features[learnt], is_gold[learnt]).decision_function(features[~learnt])
    starts = np.searchsorted(owner, np.arange(len(questions) + 1))
    answers = [start + scores[start:end].argmax() for start, end in pairwise(starts)]
    return [bool(is_gold[answer]) for answer in answers]


def _settings(question: _Told) -> Iterator[dict[str, str]]:
    """Describe each option's place and length among the question's others."""
    company = sorted(text for _, text in question.options)
    for label, text in question.options:
        yield {
            "place": f"{label} of {len(company)}",
            "size": str(len(company)),
            "among": f"{text} in {company}",
            "longer": str(sum(len(other) > len(text) for other in company)),
            "shorter": str(sum(len(other) < len(text) for other in company)),
        }


def _features(questions: Sequence[_Told], owner: NDArray[np.intp]) -> Any:
    """Describe each option: its words, place, company and length, and the question's words with its label and text."""
    from scipy import sparse
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.feature_extraction.text import TfidfVectorizer

    def words_of(texts: Iterable[str]) -> Any:
        vectorizer = TfidfVectorizer(ngram_range=(1, 2), token_pattern=_WORD, sublinear_tf=True, min_df=2)
        # The ending keeps any vocabulary from being empty.
        return vectorizer.fit_transform(f"{text} _" for text in texts)

    labels, texts = zip(*(option for one in questions for option in one.options), strict=True)
    stems = words_of(without_options(one.words) for one in questions)[owner].tocoo()

    def stems_with(keys: Sequence[str]) -> Any:
        numbers: dict[str, int] = {}
        key = np.array([numbers.setdefault(one, len(numbers)) for one in keys], np.int64)
        _, columns = np.unique(key[stems.row] * stems.shape[1] + stems.col, return_inverse=True)
        return sparse.csr_matrix((stems.data, (stems.row, columns)))

    settings = DictVectorizer().fit_transform(setting for one in questions for setting in _settings(one))
    features = sparse.csr_matrix(sparse.hstack([words_of(texts), settings, stems_with(labels), stems_with(texts)]))
    features = features[:, features.getnnz(axis=0) > 1]  # What only one option has says nothing of another.
    # liblinear takes only 32-bit indices.
    indices = (part.astype(np.int32) for part in (features.indices, features.indptr))
    return sparse.csr_matrix((features.data, *indices), shape=features.shape)
