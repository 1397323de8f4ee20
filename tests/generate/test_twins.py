"""The condition twin, and the rules that every twin and every balanced family follows."""

import re
from collections import Counter
from random import Random

import pytest

from spatial_metrics import grade
from spatial_tasks import SpatialTasksError, evaluate
from spatial_tasks.generate.drafts import Draft, Solution, choice
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.stream import in_equal_shares
from spatial_tasks.generate.world import Scene
from spatial_tasks.tasks import load_task
from support.runs import write_run

TASKS = ["spatial_fresh_twin", "spatial_fresh_hard_twin", "spatial_fresh_video_twin"]


@pytest.mark.parametrize("name", TASKS)
def test_a_twin_has_the_same_words_and_no_reply_earns_anything_in_both(small_fresh, name):
    task = load_task(name)
    assert len(task.items) > len(task.left_out)
    for item in task.items.values():
        first, twin = task.requests([item])
        assert task.prompt(first).text == task.prompt(twin).text
        assert len(first.media) == len(twin.media) and set(first.media).isdisjoint(twin.media)
        replies = [first.gold, twin.gold]
        if item.grading == "mra":
            replies += [first.gold + (twin.gold - first.gold) * step / 100 for step in range(100)]
        for reply in replies:
            assert min(grade(predicted=reply, gold=one.gold, grading=one.grading) for one in (first, twin)) == 0


def test_a_twin_shows_other_pixels(small_fresh):
    task = load_task("spatial_fresh_objects_twin")
    for item in task.items.values():
        first, twin = ([image.data for image in task.shown_media(one)] for one in task.requests([item]))
        assert first != twin


def test_a_model_that_knows_one_gold_for_the_words_scores_nothing(small_fresh, spatial_tasks, tmp_path):
    golds = {id_: item.target for id_, item in load_task("spatial_fresh").items.items()}
    blind = spatial_tasks("score", write_run(tmp_path / "a.jsonl", TASKS[0], lambda item: golds[item.id]), "--json")
    assert [blind[metric] for metric in ("score", "original_score", "kept_answer")] == [0, 1, 1]
    assert blind["baselines"]["best_constant"] == 0
    sighted = spatial_tasks("score", write_run(tmp_path / "b.jsonl", TASKS[0]), "--json")
    assert (sighted["score"], sighted["kept_answer"]) == (1, 0)


def test_a_report_has_the_twins_among_its_checks(small_fresh, spatial_tasks, tmp_path):
    for name in ("spatial_fresh", TASKS[0]):
        write_run(tmp_path / f"runs/{name}.jsonl", name, model="m")
    spatial_tasks("report", tmp_path / "runs", "--output", tmp_path / "report.md")
    assert re.search(r"^\| With twins.*\b100\.0", (tmp_path / "report.md").read_text(), re.MULTILINE)


def test_a_function_is_asked_both_scenes(small_fresh):
    asked = []

    def always_a(conversations):
        asked.extend(conversations)
        return ["A"] * len(conversations)

    [row] = evaluate(always_a, ["spatial_fresh_objects_twin"], name="a").scores().to_dict("records")
    assert row["score"] == 0 and len(asked) == 2 * row["n"] > 0


def test_other_tasks_have_no_twins():
    with pytest.raises(SpatialTasksError, match="_twin needs generated scenes"):
        load_task("mmsi_twin")


@pytest.mark.parametrize(("other", "is_a_twin"), [(2.0, False), (5.9, False), (6.2, True), (0.6, True), (0.7, False)])
def test_an_estimate_has_a_twin_only_where_no_number_is_near_both(other, is_a_twin):
    draft = Draft("How far?", [], "length", 2.0, unit="m").solved([], lambda: [None, Solution(other, [])])
    assert bool(draft.twin()) == is_a_twin


def test_a_balanced_family_has_each_gold_as_often_however_rarely_it_comes():
    @family("Other")
    def lopsided(scene, random):
        [right] = random.choices("wxyz", (20, 5, 2, 1))
        return choice(random, scene.id, [], right=right, wrong=set("wxyz") - {right}).balanced()

    scenes = (Scene(str(Random(number).random()), []) for number in range(10_000))
    made = in_equal_shares(scenes, {"lopsided": lopsided}, range(40), per_scene=1, turns=4)
    assert Counter(one.item.options[one.item.gold] for one in made) == dict.fromkeys("wxyz", 10)
