"""What must hold for any reply. The examples are seeded."""

import math
import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spatial_metrics import grade, read_answer
from spatial_metrics.official import mmsi, sibench, spatialmqa, spatialscore_2025, spatialscore_2026
from spatial_tasks.scoring import score_reply
from spatial_tasks.study.summary import summarise
from spatial_tasks.tasks import load_task
from support.host import run

PIECES = [
    *"ABCDabIİß0129²½٣一十两半点米 \n\r\t.,:;?!-~/*_`$#'\"()[]{}<>=×。，\0\ud83d",
    *("the answer is ", "Answer:", "option ", "so ", "not ", " or ", " and ", " to ", "wait, ", "if ", " is correct"),
    *("<think>", "</think>", "<answer>", "</answer>", "\\boxed{", "\\scalar{", "\\frac{", "}{", '{"answer": "', "**"),
    *("left", "front", "yes", "no", "one ", "hundred ", "half ", " m", " ft ", " in", "e999", "e-999", "9" * 400),
    *("cannot tell", "but ", "total", "ASSISTANT:", "\nQuestion:", "\nA. left\nB. front-left\n", "答案是", "1/0"),
]
QUESTIONS = [
    ("choice", {"A": "left", "B": "front-left", "C": "A", "D": ""}, None),
    ("choice", {"A": "1 m", "B": "2", "C": "yes"}, None),
    ("choice", {"A": "Yes", "B": "No"}, None),
    ("choice", {"on/above": "on/above", "left of": "left of"}, None),
    ("yesno", None, None),
    ("count", None, None),
    ("number", None, "m2"),
    ("length", None, "cm"),
]


def check(reply, question):
    for kind, options, unit in QUESTIONS:
        reading = read_answer(reply, kind, options, unit, question)
        start, end = reading.span
        if reading.value is None:
            assert reading.span == (0, 0)
            continue
        assert 0 <= start < end <= len(reply)
        allowed = options or (("yes", "no") if kind == "yesno" else None)
        assert reading.value in allowed if allowed else math.isfinite(reading.value)
    scores = [mmsi.score(reply, gold="B"), spatialmqa.score(reply, gold="left of")]
    scores += [sibench.score(reply, gold="2", answer_type=kind) for kind in ("MCQ", "YN", "Number", "Number_Int")]
    for kind, gold in (("multi-choice", "B"), ("judgment", "No"), ("open-ended", "4"), ("open-ended", "2 meters")):
        scores.append(spatialscore_2025.score(reply, gold=gold, question_type=kind, source="VSI-Bench_8"))
        scores.append(spatialscore_2025.paper_score(reply, gold=gold, question_type=kind, source="VSI-Bench_8"))
        scores.append(spatialscore_2026.score(reply, gold=gold, question_type=kind.replace("gm", "gem"), options=["1"]))
    assert all(0 <= score <= 1 for score in scores)


@given(st.text(), st.none() | st.text())
def test_no_text_raises(reply, question):
    check(reply, question)


@pytest.mark.parametrize("seed", range(3))
def test_no_jumble_of_cues_raises(seed):
    rng = random.Random(seed)
    for _ in range(500):
        reply = "".join(rng.choices(PIECES, k=rng.randint(1, 12)))
        check(reply, rng.choice([None, "Is the cup left of the plate?", "How many cups?", "Which is closer?"]))


OPTION_SETS = [
    ["left", "front-left", "right", "back-right"],
    ["on/above", "below", "in front of", "behind", "left of", "right of"],
    ["table", "table lamp", "floor lamp", "sofa"],
    ["bed, desk, chair", "desk, bed, chair", "chair, desk, bed"],
    ["Turn Left, Turn Right", "Turn Right, Turn Left", "Turn Left"],
    ["0.5 m", "1.5 m", "15 m", "5 m"],
    ["Point A", "Point B", "Point C"],
    ["左边", "右边", "左前方"],
]
FRAMES = ["{}", "**{}**", "The answer is {}.", "<answer>{}</answer>", "I looked twice, so it must be {}."]


@given(st.sampled_from(OPTION_SETS).flatmap(st.permutations), st.integers(0, 2), st.sampled_from(FRAMES))
def test_the_letter_moves_with_the_text(texts, index, frame):
    options = dict(zip("ABCDEF", texts, strict=False))
    assert read_answer(frame.format(texts[index]), "choice", options).value == "ABC"[index]


@given(st.integers(1, 2000), st.integers(1, 2000), st.sampled_from(["exact", "ratio", "mra", "mra_strict"]))
def test_the_replys_unit_changes_no_score(centimetres, gold_cm, grading):
    replies = [f"{centimetres / 100} m", f"{centimetres} cm", f"{centimetres * 10} mm", f"{centimetres / 1e5} km"]
    values = [read_answer(reply, "length", unit="m").value for reply in replies]
    assert len({grade(predicted=value, gold=gold_cm / 100, grading=grading) for value in values}) == 1


@given(st.integers(1, 2000), st.integers(1, 2000), st.sampled_from(["ratio", "mra", "mra_strict"]))
def test_the_golds_unit_changes_no_score_away_from_a_limit(inches, gold_in, grading):
    gold = gold_in + 0.123
    scores = {
        grade(predicted=read_answer(f"{inches} inches", "length", unit=unit).value, gold=gold * size, grading=grading)
        for unit, size in (("in", 1), ("ft", 1 / 12), ("m", 0.0254), ("cm", 2.54))
    }
    assert len(scores) == 1


@pytest.mark.parametrize("seed", range(5))
def test_row_order_changes_no_aggregate(seed):
    rng, task = random.Random(seed), load_task("spatial_demo")
    replies = ["A", "B", "yes", "2", "2.3 m", "5.5", "?"]
    records = [score_reply(item, rng.choice(replies), task.origin) for item in task.items.values()]
    records = [record.model_copy(update={"cluster": str(rng.randrange(9))}) for record in records]
    assert summarise(rng.sample(records, len(records))) == summarise(records)


def test_importing_the_metrics_loads_no_other_package(tmp_path):
    code = (
        "import sys; before = set(sys.modules); import spatial_metrics; "
        "print({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert run(sys.executable, "-c", code, cwd=tmp_path).stdout.strip() == "{'spatial_metrics'}"
