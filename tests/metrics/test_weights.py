import numpy as np
import pytest
import statsmodels.api as sm

from spatial_metrics.uncertainty import estimate_mean, paired_difference
from spatial_metrics.weights import balancing_weights, weighted_mean

# Shaped like VSI-Bench: eight tasks, of which the last has three types of question.
PLACES = [(task, 0) for task in range(7)] + [(7, kind) for kind in range(3)]
SIZES = np.array([565, 834, 953, 288, 710, 194, 618, 217, 378, 373])
RATES = np.array([0.55, 0.25, 0.5, 0.35, 0.4, 0.3, 0.2, 0.5, 0.4, 0.25])
KINDS = np.repeat(np.arange(len(SIZES)), SIZES)
SCENES = 288
TRIALS = 1000


def design(rng, limit=None):
    """Return each question's type, scene and weight. Scenes differ in size, and span the types."""
    kinds = rng.permutation(KINDS)[:limit]
    scenes = rng.choice(SCENES, len(kinds), p=rng.dirichlet([2] * SCENES))
    return kinds, scenes, balancing_weights([PLACES[kind] for kind in kinds])


def answers(rng, kinds, scenes, gain=0.0):
    """A scene makes all of its questions easier or harder."""
    rates = RATES[kinds] + gain + rng.uniform(-0.2, 0.2, SCENES)[scenes]
    return (rng.random(len(kinds)) < rates).astype(float).tolist()


def coverage(limit, trials=TRIALS):
    rng, single, paired = np.random.default_rng(0), 0, 0
    for _ in range(trials):
        kinds, scenes, weights = design(rng, limit)
        first, second, clusters = answers(rng, kinds, scenes, 0.1), answers(rng, kinds, scenes), scenes.tolist()
        low, high = estimate_mean(second, clusters, weights=weights).ci95
        single += low <= weighted_mean(RATES[kinds].tolist(), weights) <= high
        low, high = paired_difference(first=first, second=second, clusters=clusters, weights=weights).ci95
        paired += low <= 0.1 <= high
    return single / trials, paired / trials


@pytest.mark.parametrize(("limit", "most"), [(None, 0.97), (50, 0.98), (20, 0.99), (10, 0.995)])
def test_weighted_intervals_cover_the_truth(limit, most):
    single, paired = coverage(limit)
    assert 0.93 <= single <= most
    assert 0.93 <= paired <= most


@pytest.mark.parametrize("limit", [None, 30])
def test_weighted_errors_agree_with_statsmodels(limit):
    rng = np.random.default_rng(1)
    kinds, scenes, weights = design(rng, limit)
    first, second = answers(rng, kinds, scenes, 0.1), answers(rng, kinds, scenes)

    def reference(values):
        fit = sm.WLS(values, np.ones(len(values)), weights).fit(cov_type="cluster", cov_kwds={"groups": scenes})
        return pytest.approx((fit.params[0], fit.bse[0]), rel=1e-9)

    single = estimate_mean(first, scenes, weights=weights)
    paired = paired_difference(first=first, second=second, clusters=scenes, weights=weights)
    assert (single.mean, single.stderr) == reference(np.array(first))
    assert (paired.mean, paired.stderr) == reference(np.subtract(first, second))


def test_a_weight_is_divided_at_each_level():
    places = [("2D", "ADE")] * 2 + [("2D", "COCO")] + [("3D", "Omni")] * 5
    assert balancing_weights(places) == [1 / 8] * 2 + [1 / 4] + [1 / 10] * 5


def test_one_name_inside_two_categories_is_two_categories():
    assert balancing_weights([("a", "x"), ("a", "y"), ("b", "x")]) == [1 / 4, 1 / 4, 1 / 2]


def test_categories_of_one_size_need_no_weights():
    assert balancing_weights([("a",), ("b",), ("b",), ("a",)]) is None


def test_equal_weights_change_nothing():
    scores, clusters, weights = [1, 0, 1, 1, 0, 1], "aabbcd", [0.3] * 6
    assert estimate_mean(scores, clusters, weights=weights).ci95 == pytest.approx(estimate_mean(scores, clusters).ci95)
    pair = {"first": scores, "second": scores, "clusters": clusters}
    assert paired_difference(**pair, weights=weights).ci95 == pytest.approx(paired_difference(**pair).ci95)


def test_the_order_of_the_questions_changes_nothing():
    rng = np.random.default_rng(2)
    kinds, scenes, weights = design(rng)
    scores = answers(rng, kinds, scenes)
    backwards = estimate_mean(scores[::-1], scenes[::-1], weights=weights[::-1])
    assert estimate_mean(scores, scenes, weights=weights) == backwards


def test_one_heavy_question_proves_nothing():
    weights = balancing_weights([("rare",)] + [("common",)] * 200)
    assert paired_difference(first=[1] + [0] * 200, second=[0] * 201, weights=weights).p_value > 0.1
    assert estimate_mean([1] * 201, weights=weights).ci95[0] < 0.5


@pytest.mark.parametrize("weights", [[1], [1, 0], [1, -1], [1, float("nan")], [1, float("inf")]])
def test_unusable_weights(weights):
    with pytest.raises(ValueError, match="positive weight"):
        estimate_mean([0, 1], weights=weights)
