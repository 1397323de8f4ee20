import numpy as np
import pytest
import statsmodels.api as sm

from spatial_metrics.uncertainty import average_interval, estimate_mean, normal_p_value, paired_difference

TRIALS = 2000
DESIGNS = {
    "independent": [1] * 200,
    "videos": [8] * 50,
    "few videos": [10] * 15,
    "uneven": [1] * 100 + [2] * 40 + [12] * 20,
}


def clustered(rng, sizes, mean):
    """Each cluster has a success rate of its own, around `mean`."""
    rates = np.repeat(rng.beta(2 * mean, 2 * (1 - mean), len(sizes)), sizes)
    return (rng.random(len(rates)) < rates).astype(float)


def labels(sizes):
    return np.repeat(np.arange(len(sizes)), sizes).tolist()


@pytest.mark.parametrize("mean", [0.15, 0.5])
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("partial_credit", [False, True])
def test_intervals_cover_the_true_mean(design, mean, partial_credit):
    rng, sizes, covered = np.random.default_rng(0), DESIGNS[design], 0
    for _ in range(TRIALS):
        scores = clustered(rng, sizes, mean)
        if partial_credit:
            scores *= rng.integers(0, 11, len(scores)) / 10
        low, high = estimate_mean(scores.tolist(), labels(sizes)).ci95
        covered += low <= mean * (0.5 if partial_credit else 1) <= high
    assert 0.93 <= covered / TRIALS <= 0.97


@pytest.mark.parametrize("gain", [0, 0.1])
@pytest.mark.parametrize("design", DESIGNS)
def test_paired_intervals_cover_the_true_difference(design, gain):
    rng, sizes, covered = np.random.default_rng(0), DESIGNS[design], 0
    for _ in range(TRIALS):
        first, second = clustered(rng, sizes, 0.4 + gain), clustered(rng, sizes, 0.4)
        same = np.repeat(rng.random(len(sizes)) < 0.3, sizes)
        first[same] = second[same]
        result = paired_difference(first=first.tolist(), second=second.tolist(), clusters=labels(sizes))
        covered += result.ci95[0] <= 0.7 * gain <= result.ci95[1]
        assert (result.p_value < 0.05) == (result.ci95[0] > 0 or result.ci95[1] < 0)
    assert 0.93 <= covered / TRIALS <= 0.97


@pytest.mark.parametrize("design", DESIGNS)
def test_standard_errors_agree_with_statsmodels(design):
    rng, sizes = np.random.default_rng(1), DESIGNS[design]
    first, second, groups = clustered(rng, sizes, 0.4), clustered(rng, sizes, 0.5), labels(sizes)

    def reference(values):
        return sm.OLS(values, np.ones(len(values))).fit(cov_type="cluster", cov_kwds={"groups": groups}).bse[0]

    assert estimate_mean(first, groups).stderr == pytest.approx(reference(first))
    assert paired_difference(first=first, second=second, clusters=groups).stderr == pytest.approx(
        reference(first - second)
    )


def test_all_wrong_and_all_right_keep_a_width():
    low, high = estimate_mean([0] * 100).ci95
    assert low == 0 and 0.03 < high < 0.045
    assert estimate_mean([1] * 100).ci95 == pytest.approx((1 - high, 1))
    assert estimate_mean([0] * 100, labels([10] * 10)).ci95[1] > 0.25


def test_one_cluster_has_no_interval():
    assert estimate_mean([0, 1, 1], "aaa").ci95 is None
    assert paired_difference(first=[1], second=[0]).p_value is None


def test_runs_that_never_disagree_are_not_known_to_be_equal():
    result = paired_difference(first=[1, 0] * 10, second=[1, 0] * 10)
    assert (result.mean, result.p_value) == (0, 1)
    assert result.ci95[0] < -0.05 and result.ci95[1] > 0.05


def test_three_wins_prove_nothing_and_thirty_do():
    assert paired_difference(first=[1] * 3, second=[0] * 3).p_value > 0.1
    result = paired_difference(first=[1] * 30, second=[0] * 30)
    assert result.p_value < 1e-6 and result.ci95[1] == 1


@pytest.mark.parametrize(("scores", "message"), [([], "no scores"), ([35.0], "percent"), ([float("nan")], "0 to 1")])
def test_unusable_scores(scores, message):
    with pytest.raises(ValueError, match=message):
        estimate_mean(scores)


def test_the_interval_of_an_average_covers_the_truth():
    rng, tasks, covered = np.random.default_rng(0), [(0.1, 60), (0.5, 200), (0.8, 100)], 0
    for _ in range(2000):
        parts = [estimate_mean(list(rng.random(n) < share)) for share, n in tasks]
        low, high = average_interval([(part.mean, part.ci95) for part in parts])
        covered += low <= 1.4 / 3 <= high
    assert 0.935 < covered / 2000 < 0.97
    assert average_interval([(0.5, (0.4, 0.6)), (0.5, None)]) is None


def test_a_p_value_from_an_interval():
    assert normal_p_value(0.1, (0.0, 0.3)) == normal_p_value(-0.1, (-0.3, 0.0)) == pytest.approx(0.05)
    assert normal_p_value(0.0, (-0.1, 0.1)) == 1
