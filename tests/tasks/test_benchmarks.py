"""Each benchmark's rows, prompts and scores."""

from collections import Counter

import pytest

from spatial_tasks.benchmarks.common import golds
from spatial_tasks.benchmarks.common.options import parse_options
from spatial_tasks.item import MediaPath
from spatial_tasks.scoring import score_reply
from spatial_tasks.tasks import load_task
from support.files import shared


@pytest.mark.parametrize(
    ("question", "texts"),
    [
        ("Which?\n(A) bin\n(B) mug\nThe boxes are: red: [1, 2]", ["bin", "mug"]),
        ("Open?\n(a) Yes (b) No", ["Yes", "No"]),
        ("Order? Options: A. bed, lamp, B. lamp, bed, C. neither", ["bed, lamp", "lamp, bed", "neither"]),
        ("Pick.\nA: 1 0\n0 1\n\nB: 2 0\n0 2\n\nNow compute it.", ["1 0\n0 1", "2 0\n0 2"]),
        ("The first is the source. Options: A: The second\nB: The third", ["The second", "The third"]),
        ("Boxes are marked A and B. Which?\nA. Near B. \nB. Near A.", ["Near B.", "Near A."]),
        ("Is plan A. any good?", []),
    ],
)
def test_options_inside_a_question(question, texts):
    assert parse_options(question) == dict(zip("ABC", texts, strict=False))


def test_hard_has_the_known_shape(real_data):
    items = load_task("spatialscore_hard").items.values()
    assert Counter(len(item.options) for item in items if item.options) == {2: 360, 3: 23, 4: 680, 5: 15, 6: 43}
    assert Counter(item.grading for item in items) == {"exact": 1215, "mra": 133, "ratio": 52}
    assert len({path for item in items for path in item.media}) == 2511


def test_spatialmqa_has_the_known_breakdowns(real_data):
    items = load_task("spatialmqa").items.values()
    assert Counter(category for item in items for category in item.categories.values()) == {
        "Out of image": 451,
        "First person": 591,
        "Third person": 34,
        "Left/right": 575,
        "Front/behind": 312,
        "Above/below": 189,
    }


def prompt(name, id_):
    task = load_task(name)
    return task.prompt(task.items[id_])


@pytest.mark.parametrize(
    ("id_", "start", "end"),
    [
        ("10", "**Please select the most appropriate answer", "(A)**\n\nQuestion: How many jars?\n(A) 2\n(B) 6\n(C) 1"),
        ("11", "**Answer concisely with a single word", "2.2, A).**\n\nQuestion: Is the kite over the shed?"),
        ("57", "**Answer concisely with a single word", "C: Point C"),
        ("25", "You will be provided with a question", "in the image.\n\nQuestion:How deep is the alcove?"),
    ],
)
def test_spatialscore_picks_the_instruction_by_source(annotations, id_, start, end):
    *images, text = prompt("spatialscore_hard", id_).parts
    assert text.startswith(start) and text.endswith(end)
    assert images and prompt("spatialscore_hard_blind", id_).parts == (text,)


def test_spatialmqa_prompts(annotations):
    ending = "Question: If you were the rider, where is the {gate}?, Options: in front of; behind; left of; right of. "
    assert prompt("spatialmqa", "1").parts[1:] == (MediaPath("images/1.jpg"), f", {ending}\nOutput: ")
    [blind] = prompt("spatialmqa_blind", "1").parts
    assert "use your common sense" in blind and blind.endswith(f"\nInput: {ending}\nOutput: ")


def test_instructions_are_exactly_the_authors():
    import json

    from spatial_tasks.benchmarks import spatialmqa, spatialscore_2025

    sheet = shared("facts/spatialscore.md").read_text()
    for name in ("LETTER_INSTRUCTION", "CONCISE_INSTRUCTION", "DISTANCE_INSTRUCTION"):
        assert json.dumps(getattr(spatialscore_2025, name)) in sheet
    sheet = shared("facts/spatialmqa.md").read_text().replace('{options joined by "; "}', "{options}")
    assert spatialmqa.SIGHTED_TEMPLATE.replace("\n", "\\n") + "\n" in sheet
    assert "\\n" + spatialmqa.BLIND_TEMPLATE.partition("\n")[2].replace("\n", "\\n") + "\n" in sheet


@pytest.mark.parametrize(
    ("id_", "reply", "score", "official", "paper"),
    [
        ("10", "<answer>B</answer>", 1, 0, 0),
        ("57", "I cannot tell.", 0, 1, 1),
        ("3", "4", 0.6, 0.6, 1),
        ("3", "10", 0, 0, 1),
        ("31", "0.8 meters", 1, 0, 0),
        ("25", "4.7 meters", 1, 1, 1),
        ("25", "4.8 meters", 0, 0, 0),
        ("25", "2.4", 1, 0, 0),
        ("58", "[LMMS_EVAL_REQUEST_FAILED after 5 retries] (A)", 0, 0, 0),
    ],
)
def test_the_three_scores_of_hard(annotations, id_, reply, score, official, paper):
    task = load_task("spatialscore_hard")
    assert list(score_reply(task.items[id_], reply, task.origin).scores.values()) == [score, official, paper]


@pytest.mark.parametrize(
    ("question", "unit"),
    [
        ("What is the height of the table in cm?", "cm"),
        ("How wide is the door (m)?", "m"),
        ("How many inches deep is it?", "in"),
        ("What is the size of this room (in square meters)?", "m2"),
        ("What is the speed of the car in meters per second?", "m/s"),
        ("If the table is 80 centimeters high, how tall is the door in m?", "m"),
        ("If the table is 2 meters long, what is its volume in cubic meters?", "m3"),
        ("The stove is at 1.4 meters depth. What is the depth of the cabinet?", "m"),
        ("If the rug is 2 meters wide, what is its area?", None),
        ("The chair is 90 degrees to the left. How far is it?", None),
        ("It is 5 m away. How long will it take to arrive?", None),
        ("How far is it, in meters or in feet?", None),
        ("How tall is the man in my room?", None),
    ],
)
def test_the_unit_of_a_bare_gold_is_the_one_asked_for(question, unit):
    assert golds.quantity("2", question=question).get("unit") == unit
