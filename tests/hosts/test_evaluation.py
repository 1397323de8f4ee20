"""Our tasks in the real lmms-eval, seen from the model's side."""

import json
from contextlib import suppress

import pytest
from PIL import Image

from spatial_tasks import SpatialTasksError
from spatial_tasks.tasks import load_task
from support.files import HARD_ROWS, colour_of, encoded, media_zip, publish_hard
from support.host import ask, evaluate, oracle, simple_wrapper


@pytest.mark.parametrize("force_simple", [False, True])
def test_every_image_arrives_in_order_with_the_authors_settings(data, endpoint, force_simple):
    ask(endpoint, "spatialscore_hard", force_simple=force_simple)
    expected = [[colour_of(path) for path in row["img_paths"]] for row in HARD_ROWS]
    assert sorted(asked.colours for asked in endpoint.asked) == sorted(expected)
    assert {(a.settings["max_tokens"], a.settings["temperature"]) for a in endpoint.asked} == {(1024, 0)}


def test_spatialmqa_puts_the_image_where_its_marker_is(data, endpoint):
    ask(endpoint, "spatialmqa", limit=1)
    [asked] = endpoint.asked
    before, _, after = asked.parts
    assert before.endswith("Input: Image:")
    assert after.startswith(", Question: ")
    assert (asked.settings["max_tokens"], asked.settings["temperature"]) == (500, 0)


@pytest.mark.parametrize("task", ["spatialscore_hard_blind", "spatialmqa_blind", "spatial_demo_blind"])
def test_a_blind_run_sends_no_image_and_fetches_none(annotations, endpoint, hub, task):
    _, records = ask(endpoint, task)
    assert [record["id"] for record in records] == list(load_task(task.removesuffix("_blind")).items)
    assert [asked.colours for asked in endpoint.asked] == [[]] * len(records)
    assert hub.requests == []


@pytest.mark.parametrize("task", ["spatialscore_hard", "spatialmqa"])
def test_the_gold_scores_one_in_every_metric(data, endpoint, task):
    endpoint.reply = oracle(task)
    metrics, _ = ask(endpoint, task)
    scores = {name: value for name, value in metrics.items() if "score" in name and "stderr" not in name}
    assert set(scores.values()) == {1}
    assert len(scores) == {"spatialscore_hard": 11, "spatialmqa": 9}[task]
    assert (metrics["unread"], metrics["failed"], metrics["score_stderr"]) == (0, 0, 0)


def test_macro_scores_are_means_over_the_six_relations(data, endpoint):
    endpoint.reply = lambda asked: "left of"
    metrics, _ = ask(endpoint, "spatialmqa")
    precision, recall = 2 / 3 / 6, 1 / 6  # The fourth question does not offer "left of".
    assert metrics["macro_precision"] == pytest.approx(precision)
    assert metrics["macro_recall"] == pytest.approx(recall)
    assert metrics["macro_f1"] == pytest.approx(2 * precision * recall / (precision + recall))


def test_failed_requests_are_counted_apart_and_score_nothing(data, endpoint, caplog):
    # The released scorer would take the host's failure text for the letter E or A.
    endpoint.reply = lambda asked: None if "dot" in asked.text else "???"
    metrics, _ = ask(endpoint, "spatialscore_hard")
    assert (metrics["failed"], metrics["unread"], metrics["official_score"]) == (0.2, 0.8, 0)


def test_the_response_cache_never_serves_another_items_reply(data, endpoint, choose_items, tmp_path):
    endpoint.reply = oracle("spatialscore_hard")
    for item, resumed in (("57", None), ("58", None), ("58", True)):  # The same words, and each time the first row.
        choose_items(item)
        metrics, [record] = ask(endpoint, "spatialscore_hard", use_cache=str(tmp_path / "responses"))
        assert (metrics["score"], record.get("resumed")) == (1, resumed)


def test_limit_and_offset_fetch_only_their_rows(annotations, endpoint, hub, tmp_path):
    publish_hard(hub, media_zip(HARD_ROWS))
    _, records = ask(endpoint, "spatialscore_hard", limit=2, offset=3)
    assert len(list((tmp_path / "cache").rglob("*.png"))) == sum(len(record["media"]) for record in records)


@pytest.mark.parametrize(("damage", "message"), [("delete", "Missing media"), ("cut", "Corrupt image or video")])
def test_bad_media_stops_the_run_before_any_question(data, endpoint, damage, message):
    last = list(load_task("spatialscore_hard").items.values())[-1].media[-1]
    path = data / "spatialscore/dataset" / last
    if damage == "delete":
        path.unlink()
    else:
        path.write_bytes(encoded(Image.effect_noise((200, 200), 50), "JPEG")[:5000])
    with pytest.raises(SpatialTasksError, match=f"{message}: .*{last}"):
        evaluate(["spatial_demo_blind", "spatialscore_hard"], "openai", endpoint.model_args)
    assert endpoint.asked == []


def test_a_wrapper_that_swallows_an_image_error_cannot_go_on_blind(data):
    def careless(openers):
        (data / "spatialmqa/images/3.jpg").write_bytes(b"damaged during the run")
        for opener in openers:
            with suppress(Exception):
                opener()
        return ["below"] * len(openers)

    with pytest.raises(SpatialTasksError, match=r"3\.jpg \(it is not an image\)"):
        evaluate(["spatialmqa"], simple_wrapper(careless))


def test_a_loading_error_reaches_the_caller_as_itself(endpoint):
    with pytest.raises(SpatialTasksError, match=r"Cannot fetch test\.jsonl.*SPATIAL_TASKS_DATA"):
        ask(endpoint, "spatialmqa")


@pytest.mark.slow
def test_all_of_hard_against_known_figures(real_data, endpoint, hub):
    rows = json.loads((real_data / "spatialscore/SpatialScore-Hard.json").read_text())
    publish_hard(hub, media_zip(rows))
    metrics, _ = ask(endpoint, "spatialscore_hard")
    assert round(metrics["official_score"], 4) == round(metrics["score"], 4) == 0.3557
    assert (len(endpoint.asked), sum(len(asked.colours) for asked in endpoint.asked)) == (1400, 4317)

    endpoint.asked.clear()
    ask(endpoint, "spatialscore_hard_blind")
    assert (len(endpoint.asked), sum(len(asked.colours) for asked in endpoint.asked)) == (1400, 0)

    endpoint.reply = oracle("spatialscore_hard")
    output = evaluate(["spatialscore_hard"], "openai", f"{endpoint.model_args},num_concurrent=1")
    metrics = output["results"]["spatialscore_hard"]
    assert [metrics[f"{name},none"] for name in ("score", "official_score", "paper_score")] == [1, 1, 1]
