"""A user's file as a paper released it, which `fields:` describes."""

import json
from collections import Counter

import pytest
import yaml

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.tasks import load_task
from support.files import jsonl, shared, write

VSI = """
fields:
  id: problem_id
  question: problem
  options: options
  gold: solution
  media: path
  categories: original_question_type
grading: {count: mra}
weighting: original_question_type
"""
VIEWSPATIAL = """
fields: {question: question, options: choices, gold: answer, media: image_path, categories: question_type}
"""


@pytest.fixture
def load(monkeypatch, tmp_path):
    """Loads a file, or rows, with these lines in the task's YAML."""
    loaded = []

    def call(source, lines=""):
        loaded.append(folder := tmp_path / str(len(loaded)))
        path = write(folder / "rows.jsonl", jsonl(source)) if isinstance(source, list) else source
        write(folder / "mine.yaml", f"task: mine\nitems: {json.dumps(str(path))}\n{lines}".encode())
        monkeypatch.setenv("SPATIAL_TASKS_PATH", str(folder))
        return list(load_task("mine").items.values())

    return call


def test_vsibench_as_released(load):
    items = load(shared("data/host_tasks/as_released/eval_vsibench.json"), VSI)
    forms = {(item.categories["original_question_type"], item.kind, item.unit, item.grading) for item in items}
    assert {form for form in forms if form[1] != "choice"} == {
        ("object_counting", "count", None, "mra"),
        ("object_abs_distance", "length", "m", "mra"),
        ("object_size_estimation", "length", "cm", "mra"),
        ("room_size_estimation", "number", "m2", "mra"),
    }
    [first] = [item for item in items if item.id == "33"]
    assert (len(items), first.gold, first.media) == (60, 2, ("arkitscenes/42897508.mp4",))
    assert all(item.gold in item.options for item in items if item.kind == "choice")


def test_viewspatial_as_released(load):
    items = load(shared("data/host_tasks/viewspatial/test.jsonl"), VIEWSPATIAL)
    assert Counter(item.kind for item in items) == {"choice": 300}
    assert all(item.gold in item.options and item.media for item in items)


@pytest.mark.parametrize("name", ["as_released/eval_vsibench.json", "viewspatial/test.jsonl"])
def test_the_lines_that_the_error_proposes_work(load, name):
    path = shared(f"data/host_tasks/{name}")
    with pytest.raises(SpatialTasksError, match=r"Its fields are .*question_type") as error:
        load(path)
    lines = "fields:" + str(error.value).partition("\nfields:")[2]
    assert set(yaml.safe_load(lines)["fields"]) >= {"question", "options", "gold", "media", "categories"}
    assert len(load(path, lines)) in (60, 300)


def test_nested_fields_templates_and_a_gold_that_is_an_index(load):
    row = {"talk": [{"text": "Which is nearer?"}], "meta": {"room": "hall 7"}, "picks": ["2", "1"], "label": 1}
    lines = """
fields:
  question: talk.0.text
  options: picks
  gold: label
  media: "walks/{meta.room}.mp4"
  categories: {floor: {field: meta.room, pattern: "^[a-z]+"}}
"""
    with pytest.raises(SpatialTasksError, match="`gold_is:` index_from_0, index_from_1 or option_text"):
        load([row], lines)
    for form, gold in {"index_from_0": "B", "index_from_1": "A", "option_text": "B"}.items():
        [item] = load([row], f"{lines}gold_is: {form}")
        assert (item.question, item.gold, item.media) == ("Which is nearer?", gold, ("walks/hall 7.mp4",))
        assert item.categories == {"floor": "hall"}


@pytest.mark.parametrize(
    ("question", "gold"),
    [
        ("How far is the chair, in meters?", "2,5"),
        ("How far is the chair, in meters?", "#DIV/0!"),
        ("How many chairs are there?", "Yes"),
        ("Is the cup left of the jar?", "no idea"),
        ("How many chairs are there?", 2.5),
        ("The table is 80 cm tall. How far is the chair?", "1.5"),
    ],
)
def test_a_gold_in_doubt_is_refused_by_its_row(load, question, gold):
    rows = [{"q": "How many cups are there?", "a": "2", "media": []}, {"q": question, "a": gold, "media": []}]
    with pytest.raises(SpatialTasksError, match=r"line 2"):
        load(rows, "fields: {question: q, gold: a}")


def test_a_weighting_by_a_category_that_rows_lack_is_refused(load):
    rows = [{"q": "How many cups?", "a": 2, "media": [], "room": room} for room in ("hall", None)]
    with pytest.raises(SpatialTasksError, match="weighted by room, which the questions 1 lack"):
        load(rows, "fields: {question: q, gold: a, categories: room}\nweighting: room")
