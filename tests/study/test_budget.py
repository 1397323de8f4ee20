"""What a run cost, what the whole task would, and how many questions are needed."""

from random import Random
from statistics import fmean, median, stdev

import pytest

from spatial_metrics.uncertainty import estimate_mean, paired_difference
from spatial_tasks import load_runs
from spatial_tasks.study.precision import questions_for, with_shared_scenes
from spatial_tasks.study.projection import Load, project
from spatial_tasks.study.usage import Prices, Spent
from support import costs
from support.command import refusal
from support.files import jsonl, read_jsonl, write
from support.runs import FAILED, right_at, write_outcomes, write_run

PRICES = Prices(2.5, 10)


def with_counts(path, counts):
    return write(path, jsonl([record | counts(record) for record in read_jsonl(path)]))


def by_media(record):
    is_video = record["media"][0].endswith(".mp4")
    return {"input_tokens": 15_000 if is_video else 500 * len(record["media"]), "output_tokens": 4}


def test_the_interval_holds_the_true_total_in_nine_of_ten_trials():
    held, widths = 0, []
    for world in range(20):
        spent = costs.costs(Random(world), frame_share=1, output=5, output_spread=0.3)
        truth = sum(own.input for own in spent.values())
        for seed in range(10):
            trial = {id_: spent[id_] for id_ in costs.trial(Random(f"{world} {seed}"), 50)}
            whole, _ = project(costs.LOADS, trial, None)
            low, high = whole.input_tokens.ci95
            held += low <= truth <= high
            widths.append(high / low)
    assert (held >= 180, median(widths) < 3) == (True, True)


def test_categories_add_up_and_one_that_was_asked_whole_is_known():
    loads = {str(n): Load("small" if n < 3 else "large", has_video=n % 2 == 1, images=30 ** (n % 2)) for n in range(99)}
    spent = {str(n): Spent(100 * loads[str(n)].images + n, 0, 10) for n in range(9)}
    whole, categories = project(loads, spent, PRICES)
    assert sum(one.cost.value for one in categories.values()) == pytest.approx(whole.cost.value)
    assert categories["small"].input_tokens.ci95 == (3203, 3203)
    assert whole.input_tokens.value == pytest.approx(50 * 100 + 49 * 3000, rel=0.01)


def test_a_trial_without_video_gives_no_interval_for_a_task_with_video():
    loads = {str(n): Load(has_video=n >= 10, images=30 if n >= 10 else 1) for n in range(20)}
    whole, _ = project(loads, {str(n): Spent(500, 0, 5) for n in range(5)}, PRICES)
    assert (whole.cost.ci95, whole.input_tokens.value > 100_000) == (None, True)


def test_a_trial_is_projected_by_category_and_video_costs_more(everything, spatial_tasks, tmp_path):
    whole = with_counts(write_run(tmp_path / "whole.jsonl", "sibench"), by_media)
    trial = with_counts(
        write_run(tmp_path / "trial.jsonl", "sibench", right_at(0.5), limit=18, run={"limit": 18}), by_media
    )
    truth = spatial_tasks("score", whole, "--price", "2.5,10", "--json")
    assert truth.keys().isdisjoint(["projection", "precision"])
    assert truth["usage"]["cost"] == pytest.approx((2.5 * truth["usage"]["input_tokens"] + 10 * 4 * 23) / 1e6)

    found = spatial_tasks("score", trial, "--price", "2.5,10", "--precision", "5", "--json")
    low, high = found["projection"]["cost"]["ci95"]
    assert found["usage"]["cost"] < low <= truth["usage"]["cost"] <= high
    dearest, *_, cheapest = (one["cost"]["value"] for one in found["projection"]["categories"].values())
    assert dearest > 20 * cheapest
    assert load_runs(trial).budgets((2.5, 10), [5])[0].model_dump(mode="json") == {
        key: found[key] for key in ("usage", "projection", "precision")
    }
    printed = spatial_tasks("score", trial, "--price", "2.5,10", "--precision", "5")
    assert all(words in printed for words in ("At these prices the run cost", "whole task", "±5 points"))


def test_without_the_questions_the_rest_is_taken_to_be_alike(spatial_tasks, tmp_path):
    trial = write_outcomes(tmp_path / "a.jsonl", "m", "yards", [1, 0, 1, None], size=100, limit=4)
    with_counts(trial, lambda record: {} if record["failed"] else {"input_tokens": 10, "output_tokens": 2})
    found = spatial_tasks("score", trial, "--json")
    assert (found["usage"]["input_tokens"], found["usage"]["uncounted"]) == (30, 0)
    assert (found["projection"]["input_tokens"]["value"], found["projection"]["sees_questions"]) == (
        pytest.approx(1000),
        False,
    )


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        (lambda _: {}, "no counts of tokens"),
        (lambda _: {"input_tokens": 5}, "The cost is unknown"),
        (lambda record: {"input_tokens": 5, "output_tokens": 1} if record["id"] != "3" else {}, "cost at least"),
    ],
)
def test_what_was_not_counted_is_never_free(everything, spatial_tasks, tmp_path, counts, words):
    run = with_counts(write_run(tmp_path / "a.jsonl", "mmsi", lambda item: FAILED if item.id == "1" else "A"), counts)
    assert words in spatial_tasks("score", run, "--price", "1,2")


@pytest.mark.parametrize("price", ["", "2", "a,b", "$2,$10", "-1,2", "nan,1", "1,inf", "2,5,10", "1,2,0,0"])
def test_a_price_that_is_none_is_refused(spatial_tasks, price):
    assert "--price is" in refusal(spatial_tasks, "score", "absent", "--price", price)


def test_so_many_questions_give_that_precision(everything, spatial_tasks, tmp_path):
    random = Random(0)
    first, second = ([float(random.random() < 0.4) for _ in range(20_000)] for _ in range(2))
    needed = questions_for(2, 200, estimate_mean(first[:200]).ci95)
    low, high = estimate_mean(first[:needed]).ci95
    assert high - low == pytest.approx(0.04, rel=0.05)
    low, high = paired_difference(first=first[: 2 * needed], second=second[: 2 * needed]).ci95
    assert high - low == pytest.approx(0.04, rel=0.05)

    runs = [write_run(tmp_path / f"{share}.jsonl", "mmsi", right_at(share), size=400) for share in (0.5, 0.55)]
    [alone] = spatial_tasks("score", runs[0], "--precision", "2", "--json")["precision"]
    [[paired]] = [
        one["precision"] for one in spatial_tasks("compare", *runs, "--precision", "2", "--json")["comparisons"]
    ]
    assert alone["for_a_score"] == pytest.approx(2401, rel=0.05)
    assert paired["for_a_difference"] < alone["for_a_difference"] / 5  # These two share their mistakes.
    assert "--precision is 0" in refusal(spatial_tasks, "score", runs[0], "--precision", "0")


def test_shared_scenes_may_need_more_questions():
    random, scenes = Random(0), [4] * 500
    most = with_shared_scenes(300, scenes)
    values = [random.random() < 0.5 for _ in scenes]
    means = [fmean(values[question // 4] for question in random.sample(range(2000), most)) for _ in range(300)]
    assert stdev(means) < (0.25 / 300) ** 0.5 < (0.25 / most) ** 0.5 * 1.4
    assert (with_shared_scenes(300, [1] * 2000), with_shared_scenes(300, [20] * 100)) == (300, None)


def test_metrics_that_few_report_are_under_a_flag(everything, spatial_tasks, tmp_path):
    run = write_run(tmp_path / "a.jsonl", "spatialmqa")
    usual, whole = spatial_tasks("score", run), spatial_tasks("score", run, "--all-metrics")
    assert (" macro_f1  " in usual, " macro_f1  " in whole, " official_score  " in usual) == (False, True, True)
    assert "--all-metrics also shows one_way_score, macro_precision" in usual
