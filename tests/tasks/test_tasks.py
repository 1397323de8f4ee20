import json
from collections import Counter

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.scoring import score_reply
from spatial_tasks.tasks import interleave, load_task
from support.files import HARD_ROWS, MQA_ROWS, jsonl, write


def test_a_misspelt_task_gets_a_suggestion():
    with pytest.raises(SpatialTasksError, match="Did you mean spatialscore_hard"):
        load_task("spatialscore-hard")


@pytest.mark.parametrize("name", ["spatialscore_hard", "spatialmqa", "spatial_demo"])
def test_on_real_rows_the_gold_scores_one_and_any_prefix_is_a_fair_sample(real_data, caplog, name):
    task = load_task(name)
    items = list(task.items.values())
    for item in items:
        assert set(score_reply(item, item.raw.get("answer", item.target), task.origin).scores.values()) == {1}
    main = next(iter(task.benchmark.breakdowns))
    sizes = Counter(item.categories[main] for item in items)
    for limit in (8, 20, 50, 333):
        sample = Counter(item.categories[main] for item in items[:limit])
        assert all(abs(sample[c] - size * sample.total() / len(items)) < 1.1 for c, size in sizes.items())
    assert caplog.text == ""


def test_the_order_does_not_depend_on_the_files_order():
    items = list(load_task("spatial_demo").items.values())
    assert interleave(items[::-1], ["category"]) == items
    assert len({item.categories["category"] for item in items[:8]}) == 8


@pytest.mark.parametrize(
    "content",
    [b"3\n25\n", b"25\r\n\r\n 3 \r\n3", b"\xef\xbb\xbf3.0\r25.0\r", "3\r\n25\r\n".encode("utf-16"), b'"3",\n"25",\n'],
)
def test_items_files_as_people_save_them(annotations, choose_items, content):
    choose_items(content)
    assert {item.id for item in load_task("spatialscore_hard").selected_items()} == {"3", "25"}


@pytest.mark.parametrize(("content", "message"), [("3\n999\n", "does not have: '999'"), ("\n", "is empty")])
def test_unusable_items_files(annotations, choose_items, content, message):
    choose_items(content)
    with pytest.raises(SpatialTasksError, match=message):
        load_task("spatialscore_hard").selected_items()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([HARD_ROWS[1] | {"img_paths": ["./dataset/../../x.png"]}], "row 1: the path .* does not stay inside"),
        ([HARD_ROWS[1] | {"img_paths": []}], "row 1, field img_paths"),
        ([HARD_ROWS[0], HARD_ROWS[1] | {"answer": "six"}], "row 2: the answer 'six' is no option"),
        ([HARD_ROWS[1] | {"source": "new"}], "the source 'new'"),
        ([HARD_ROWS[0]] * 2, "repeats the id 3"),
        ([], "holds no questions"),
    ],
)
def test_an_unusable_row_is_named(annotations, rows, message):
    write(annotations / "spatialscore/SpatialScore-Hard.json", json.dumps(rows).encode())
    with pytest.raises(SpatialTasksError, match=message):
        load_task("spatialscore_hard")


def test_cut_off_annotations_never_pass_for_whole_ones(annotations, caplog):
    assert load_task("spatialmqa").origin.data_revision.startswith("unverified")
    assert "should have 1,076 questions, and this copy of the data has 4" in caplog.text
    write(annotations / "spatialmqa/test.jsonl", jsonl(MQA_ROWS)[:-20])
    with pytest.raises(SpatialTasksError, match="line 4, is not valid JSON"):
        load_task("spatialmqa")
