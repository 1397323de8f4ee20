import pytest

from spatial_metrics import reward
from spatial_metrics.baselines import best_constant, chance
from spatial_tasks.tasks import load_task


@pytest.mark.parametrize(
    ("reply", "gold", "options", "score"),
    [
        ("<think>A?</think><answer>B</answer>", "(B)", {}, 1),
        ("A B C D", "B", {}, 0),
        ("A, B, C or D", "A", {}, 0),
        ("<think>The answer is B", "B", {}, 0),
        ("It is on the right.", "B", {"options": ["left", "right"]}, 1),
        ("B", "Right", {"options": {"A": "left", "B": "right"}}, 1),
        ("B", 3, {"options": ["2", "3"]}, 1),
        ("That is not correct.", "No", {}, 1),
        ("Yes.", True, {}, 1),
        ("The cup is right of the plate.", "no", {"question": "Is the cup left of the plate?"}, 1),
        ("four chairs", 4, {}, 1),
        ("5", "4", {}, 0),
        ("5", "4", {"grading": "mra"}, 0.6),
        ("1200", "1,200", {}, 1),
        ("2.25", 2.0, {}, 0.8),
        ("About 170 cm", "1.72 meters", {}, 1),
        ("0.8 m", 80, {"unit": "cm"}, 1),
        ("3 m", "1.72 m", {"grading": "ratio"}, 1),
        ("no idea", 0, {}, 0),
    ],
)
def test_reward(reply, gold, options, score):
    assert reward(reply, gold, **options) == score


@pytest.mark.parametrize(("gold", "options"), [("left of", None), ("3 cubits", None), ("E", ["x", "y"]), ("", None)])
def test_a_gold_that_cannot_be_understood_is_an_error_and_not_a_zero(gold, options):
    with pytest.raises(ValueError, match="The gold"):
        reward("A", gold, options=options)


def test_baselines_by_kind_of_question(annotations):
    items = list(load_task("spatialscore_hard").items.values())
    assert chance(items) == pytest.approx((3 * 1 / 3 + 4 * 1 / 2) / 10)
    answers = {"choice": "B", "count": 5, "length (cm)": 80, "length (m)": 2.4, "yesno": "no"}
    assert best_constant(items) == (0.7, answers)


def test_on_hard_a_constant_beats_the_best_published_model(real_data):
    items = list(load_task("spatialscore_hard").items.values())
    constant = best_constant(items)
    assert (constant.answers["choice"], constant.answers["yesno"]) == ("B", "no")
    assert constant.score > 0.4379  # What "B. No. 2 meters" gets. GPT-4o got 0.3057.
