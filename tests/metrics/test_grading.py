import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

from spatial_metrics import grade, within_ratio
from spatial_metrics.classification import macro_scores
from spatial_metrics.grading import SIBENCH_LIMITS, SPATIALSCORE_LIMITS


def test_the_limits_are_the_authors_doubles():
    assert tuple(1 - np.linspace(0.5, 0.95, 10)) == SPATIALSCORE_LIMITS
    assert list(zip(SPATIALSCORE_LIMITS, SIBENCH_LIMITS, strict=True)) == [
        (0.5, 0.5),
        (0.44999999999999996, 0.44999999999999996),
        (0.4, 0.3999999999999999),
        (0.35, 0.34999999999999987),
        (0.30000000000000004, 0.2999999999999998),
        (0.25, 0.24999999999999978),
        (0.19999999999999996, 0.19999999999999973),
        (0.15000000000000002, 0.1499999999999997),
        (0.10000000000000009, 0.09999999999999964),
        (0.050000000000000044, 0.0499999999999996),
    ]


@pytest.mark.parametrize(
    ("grading", "predicted", "gold", "score"),
    [
        ("exact", "B", "B", 1),
        ("exact", 3.0, 3, 1),
        ("exact", None, "B", 0),
        ("mra", 11, 10, 0.9),
        ("mra", 12, 10, 0.6),
        ("mra", 0, 0, 1),
        ("mra", 0.1, 0, 0),
        ("mra", 100, -2, 0),
        ("mra", -2, -2, 1),
        ("mra", None, 0, 0),
        ("ratio", 1.99, 1, 1),
        ("ratio", 2, 1, 0),
        ("ratio", 0.5, 1, 0),
        ("ratio", -1, 1, 0),
        ("ratio", 0, 0, 1),
        ("ratio", 0, 1, 0),
    ],
)
def test_grading(grading, predicted, gold, score):
    assert grade(predicted=predicted, gold=gold, grading=grading) == score


def test_the_papers_ratio_rule_includes_two():
    assert within_ratio(predicted=2, gold=1, inclusive=True)


def test_an_unknown_grading_is_refused():
    with pytest.raises(ValueError, match="exact, ratio"):
        grade(predicted=1, gold=1, grading="MRA")


def test_macro_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    gold, predicted, labels = rng.integers(0, 5, 200), rng.integers(1, 7, 200), list(range(6))
    options = {"labels": labels, "average": "macro", "zero_division": 0}
    expected = (precision_score(gold, predicted, **options), recall_score(gold, predicted, **options))
    assert macro_scores(zip(gold, predicted, strict=True), labels)[:2] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("grading", "tenths"),
    [("mra", [10, 10, 9, 8, 6, 6, 5, 4, 3, 1, 1]), ("mra_strict", [10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0])],
)
def test_each_benchmarks_ties(grading, tenths):
    assert [10 * grade(predicted=value, gold=100, grading=grading) for value in range(100, 151, 5)] == tenths
