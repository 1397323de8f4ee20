"""The gold of a user's question that has no options is read rightly or refused."""

import re

import pytest

from spatial_tasks.benchmarks.common.own_golds import checked_answer
from spatial_tasks.tasks import load_task

FAR, MANY, LEFT, WHAT = "How far is the chair?", "How many chairs are there?", "Is the cup left of it?", "What is it?"
MISSING = ["#DIV/0!", "#N/A", "#NAME?", "#WERT!", "#¡VALOR!", "####", "Err:502", "=B2/C2", "NaN", "N/A", "null", "-"]
NOT_ONE_NUMBER = ["2-3", "2 to 3 m", "about 2 m", ">3", "1 200", "5 ft 3 in", "$5", "2026-01-02", "3:00", "1/0", "½"]

# A question, its answer, and words of the message. No kind or unit is stated.
REFUSED = [
    *((WHAT, answer, "marks a missing value") for answer in MISSING),
    *((WHAT, answer, "may mark a missing answer") for answer in ("None", "unknown")),
    *((WHAT, answer, "needs options") for answer in ("B", "(b)", "B. left", "['cup', 'mug']", '{"x": 1}')),
    *((FAR, answer, "comma may be a decimal one") for answer in ("2,5", "2,5 m", "1,200", "0,500", "1.200,5")),
    (MANY, "1,2", "comma may be a decimal one"),
    *((question, answer, "is not one number") for question in (FAR, WHAT) for answer in NOT_ONE_NUMBER),
    (FAR, "3 cubits", "is not one number"),
    *((MANY, answer, "asks for a count") for answer in ("Yes", "left", "a few", "3 m", "3 or 4", "2-3", "3 tables")),
    ("Count the chairs.", "No", "asks for a count"),
    *((MANY, answer, "is no count") for answer in ("2.5", "1/2", "-1", "1.200")),
    ("What is the total number of chairs?", "2.5", "is no count"),
    (LEFT, "no idea", "may mark a missing answer"),
    *((LEFT, answer, "write yes or no") for answer in ("no clue", "yes or no", "Yes/No", "no one knows")),
    *((LEFT, answer, "asks for yes or no") for answer in ("maybe", "1", "left")),
    ("Look closely. From the door, is the cup visible? Be brief.", "2 m", "asks for yes or no"),
    *((FAR, answer, "asks for a length") for answer in ("Yes", "-1")),
    ("How far is the chair, in meters?", "close", "asks for a length"),
    ("Where is the mug?", "Yes", "asks for words"),
    *(
        (question, "1.5", "does not say which one it wants")
        for question in (
            "The table is 80 cm tall. How far is the chair?",
            "If the table is 80 cm tall, how far is the chair?",
            "The table is 80 cm tall and 2 m long. How far is the chair?",
            "The table's height in cm is 80. How far is the chair?",
            "The clock counts in seconds. How far is the chair?",
            "How far is the chair, in meters or in feet? Answer in meters or in feet.",
        )
    ),
    *((WHAT, answer, "not one short phrase") for answer in ("cup, mug", "left or right")),
]


@pytest.mark.parametrize(("question", "answer", "words"), REFUSED)
def test_a_gold_in_doubt_is_refused(question, answer, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        checked_answer(answer, question=question)


def fields(kind, gold, unit=None):
    return {"kind": kind, "gold": gold} | ({"unit": unit} if unit else {})


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        *((MANY, answer, ("count", 3)) for answer in ("3", "3.0", "Three", "3 chairs", "<answer>3</answer>")),
        (MANY, "1,200", ("count", 1200)),
        ("Distances are in meters. How many chairs are within 2 m?", "3", ("count", 3)),
        ("Which floor is it?", "2", ("count", 2)),
        ("How many times taller is the door?", "2.5", ("number", 2.5)),
        ("How many meters away is it?", "2.5", ("length", 2.5, "m")),
        ("The table is 80 cm tall. How far is the chair? Answer in meters.", "1.5", ("length", 1.5, "m")),
        ("The table is 80 cm tall. How far is the chair?", "1.5 m", ("length", 1.5, "m")),
        ("All distances are in meters. How far is the chair?", "2", ("length", 2, "m")),
        ("What is the room's area (in square meters)?", "20", ("number", 20, "m2")),
        (FAR, "2", ("number", 2)),
        ("What is the size label on the box?", "12", ("count", 12)),
        (FAR, "two meters", ("length", 2, "m")),
        (FAR, "1,200.5 mm", ("length", 1200.5, "mm")),
        (FAR, "3 miles", ("length", 3, "miles")),
        (FAR, "very close", ("phrase", "very close")),
        (WHAT, "25%", ("number", 25, "%")),
        (WHAT, "\N{MINUS SIGN}5", ("number", -5)),
        *((LEFT, answer, ("yesno", "no")) for answer in ("No.", "FALSE", "No, it is behind.")),
        ("Is the number of chairs above 3?", "Yes", ("yesno", "yes")),
        ("Count the chairs. Are there more than 3?", "Yes", ("yesno", "yes")),
        ("杯子在左边吗", "yes", ("yesno", "yes")),
        ("Is the cup left or right of it?", "Left", ("phrase", "left")),
        ("Can you tell how many chairs there are?", "3", ("count", 3)),
        ("Which shelf has the largest number of books?", "top", ("phrase", "top")),
        *((WHAT, answer, ("phrase", answer.lower())) for answer in ("No entry sign", "2nd floor", "Room 101")),
        (WHAT, "A chair", ("phrase", "chair")),
    ],
)
def test_a_clear_gold_shows_its_kind(question, answer, expected):
    assert checked_answer(answer, question=question) == fields(*expected)


@pytest.mark.parametrize(
    ("question", "answer", "stated", "expected"),
    [
        ("The table is 80 cm tall. How far is the chair?", "1.5", {"unit": "meters"}, ("length", 1.5, "m")),
        ("How heavy is it?", "3", {"unit": "kg"}, ("number", 3, "kg")),
        (MANY, "3", {"unit": "chairs"}, ("count", 3)),
        (MANY, "2.5", {"kind": "number"}, ("number", 2.5)),
        (MANY, "Yes", {"kind": "yesno"}, ("yesno", "yes")),
        (WHAT, "1,200", {"kind": "count"}, ("count", 1200)),
        (FAR, "2.5", {"kind": "length", "unit": "m"}, ("length", 2.5, "m")),
        *((LEFT, answer, {"kind": "phrase"}, ("phrase", answer.lower())) for answer in ("None", "B", "2-3")),
    ],
)
def test_stating_the_kind_or_unit_settles_a_doubt(question, answer, stated, expected):
    assert checked_answer(answer, question=question, **stated) == fields(*expected)


@pytest.mark.parametrize(
    ("answer", "stated", "words"),
    [
        *(("#REF!", {"kind": kind}, "failed formula") for kind in ("count", "number", "yesno", "phrase")),
        ("", {"kind": "phrase"}, "missing value"),
        ("B", {"kind": "choice"}, "needs options"),
        ("no idea", {"kind": "yesno"}, "write yes or no"),
        ("2.5", {"kind": "count"}, "is no count"),
        ("2,500", {"kind": "number"}, "not a plain number"),
        ("2", {"kind": "length"}, "needs a unit"),
        ("2 cm", {"kind": "length", "unit": "m"}, "its unit goes in `unit`"),
        ("2", {"kind": "length", "unit": "deg"}, "Cannot convert lengths"),
        ("2", {"unit": "metters"}, "Did you mean"),
        ("2 cm", {"unit": "m"}, "make them agree"),
    ],
)
def test_what_is_stated_must_fit_the_gold(answer, stated, words):
    with pytest.raises(ValueError, match=words):
        checked_answer(answer, question=FAR, **stated)


def test_the_golds_of_a_real_benchmark_pass_as_they_are_exported(real_data):
    items = [item for item in load_task("spatialscore_hard").items.values() if item.kind != "choice"]
    checked = [checked_answer(str(i.gold), question=i.question, kind=i.kind, unit=i.unit or "") for i in items]
    assert checked == [fields(item.kind, item.gold, item.unit) for item in items]
