"""The text-only classifier finds what the words give away, and nothing else."""

from random import Random

import pytest

from spatial_tasks.checks.text_only import closed, give_away, text_only_baseline
from spatial_tasks.item import Item
from spatial_tasks.tasks import load_task
from support.files import jsonl, write
from support.runs import right_at, write_run

THINGS = ["lamp", "rug", "door", "sink"]


def question(number, thing, gold, *, category="any", cluster=None):
    options = dict(zip("ABCD", ["up", "down", "near", "far"], strict=True))
    fields = {"id": str(number), "cluster": str(number if cluster is None else cluster), "categories": {"c": category}}
    return Item(question=f"Where is the {thing}?", kind="choice", options=options, gold=gold, **fields)


def half_given_away():
    random = Random(0)
    told = [question(n, THINGS[n % 4], "ABCD"[n % 4], category="told") for n in range(200)]
    return told + [question(n, f"box {n % 7}", random.choice("ABCD"), category="fair") for n in range(200, 400)]


def with_random_golds(items, seed):
    random = Random(seed)
    return [i.model_copy(update={"gold": random.choice(list(i.options or ["yes", "no"]))}) for i in closed(items)]


def test_it_finds_the_category_whose_words_tell():
    found = give_away(half_given_away())
    told, fair = (found["breakdowns"]["c"][name] for name in ("told", "fair"))
    assert (told["score"], told["above_chance"], told["is_clear"], fair["is_clear"]) == (1, 0.75, True, False)
    assert found == give_away(half_given_away()[::-1])


def test_it_learns_an_options_text_wherever_that_stands():
    random, items = Random(0), []
    for number in range(100):
        texts = random.sample(["cannot tell", f"the {number}th", "neither"], 3)
        fields = {"options": dict(zip("ABC", texts, strict=True)), "gold": "ABC"[texts.index("neither")]}
        items.append(Item(id=str(number), cluster=str(number), question="Which?", kind="choice", **fields))
    assert give_away(items)["score"] == 1


def test_it_learns_that_the_longest_option_is_right_and_reads_chinese():
    longest, chinese = [], []
    for n in range(100):
        options = {label: f"x{n}{label}" * (3 if label == "ABCD"[n % 4] else 1) for label in "ABCD"}
        longest.append(question(n, "rug", "ABCD"[n % 4]).model_copy(update={"options": options}))
        chinese.append(question(n, f"{chr(0x5000 + n)}{'东南西北'[n % 4]}", "ABCD"[n % 4]))
    assert give_away(longest)["score"] == give_away(chinese)["score"] == 1


def test_questions_about_one_image_do_not_teach_each_other():
    golds = "ABCD" * 25
    items = [question(n, f"thing{n // 4}", golds[n // 4], cluster=n // 4) for n in range(400)]
    assert not give_away(items)["is_clear"]
    assert give_away(item.model_copy(update={"cluster": item.id}) for item in items)["score"] > 0.9


def test_it_says_what_the_commonest_answers_alone_get():
    items = [question(n, "rug", "BBAC"[n % 4]) for n in range(80)]
    assert give_away(items)["commonest"] == give_away(items)["score"] == 0.5


def test_it_needs_enough_questions_and_copes_with_ones_that_say_nothing():
    assert give_away(half_given_away()[:29]) is None
    alike = [Item(id=str(n), cluster=str(n), question="？", kind="yesno", gold="no") for n in range(40)]
    assert give_away(alike)["score"] == 1


def test_as_a_baseline_it_gets_nothing_for_open_questions_and_is_skipped_where_slow():
    told = half_given_away()[:200]
    counts = [Item(id=f"n{n}", cluster=f"n{n}", question="How many?", kind="count", gold=2) for n in range(200)]
    assert text_only_baseline(told + counts) == 0.5
    assert text_only_baseline([question(n, "rug", "A") for n in range(2001)]) is None


def test_check_and_score_show_it(tmp_path, monkeypatch, spatial_tasks):
    write(tmp_path / "told.jsonl", jsonl(item.model_dump() for item in half_given_away()))
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(write(tmp_path / "told.yaml", b"task: told\nitems: told.jsonl")))
    [report] = spatial_tasks("check", "told", "--json")
    assert "clearly above chance (25.0%)" in spatial_tasks("check", "told")
    summary = spatial_tasks("score", write_run(tmp_path / "a.jsonl", "told", right_at(0.5)), "--json")
    assert summary["baselines"]["text_only"] == report["text_only"]["score"] > 0.55
    assert "The score is not clearly above that of a classifier that sees only the words." in summary["notes"]


def test_fitted_on_spatialmqas_training_split_it_gets_the_known_figure(real_data):
    test, train = (load_task(name).items.values() for name in ("spatialmqa", "spatialmqa_train"))
    assert give_away(test, train)["score"] == pytest.approx(0.369, abs=0.03)


@pytest.mark.parametrize("name", ["spatialmqa", "spatialscore_hard"])
def test_it_finds_nothing_in_real_questions_with_random_golds(real_data, name):
    found = give_away(with_random_golds(load_task(name).items.values(), seed=0))
    assert found["ci95"][0] <= found["chance"] <= found["ci95"][1]
