"""The released scorers, against values recorded from the authors' own code."""

import json

import pytest

from spatial_metrics.official import spatialmqa, spatialscore_2025
from support.files import read_jsonl, shared


def vectors(edition):
    return [row for row in read_jsonl(shared("data/spatialscore/scoring_vectors.jsonl")) if row["edition"] == edition]


def test_every_recorded_2025_score():
    rows = {row["index"]: row for row in json.loads(shared("data/spatialscore/SpatialScore-Hard.json").read_text())}

    def score(vector):
        row = rows[vector["index"]]
        fields = {"gold": row["answer"], "question_type": row["question_type"], "source": row["source"]}
        return spatialscore_2025.score(vector["response"], **fields)

    assert len(vectors("2025")) == 348
    assert [vector for vector in vectors("2025") if score(vector) != vector["score"]] == []


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("<answer>B</answer>", "A"),
        ("The answer is **B**", "E"),
        ("The answer is: **(B)**", "E"),
        ("\\boxed{C}", "B"),
        ("Answer: Based on the image, (C)", "B"),
        ("The best option appears to be (C)", "A"),
        ("It is a chair, so C", "A"),
        ("Not (A). The answer is (C).", "A"),
        ("<think>Option A fails</think>(C)", "A"),
        ("I cannot tell.", "C"),
        ("Left", "E"),
        ("Yes", "E"),
        ("<conclusion>(A) or <conclusion>\n(D) it is</conclusion>", "D"),
    ],
)
def test_spatialscore_letter_faults_are_kept(reply, letter):
    assert spatialscore_2025.score(reply, gold=letter, question_type="multi-choice", source="BLINK") == 1


@pytest.mark.parametrize("reply", ["No, it is on the right.", "That is not correct.", "Not true"])
def test_spatialscore_takes_these_for_yes(reply):
    assert spatialscore_2025.score(reply, gold="Yes", question_type="judgment", source="VGBench") == 1


@pytest.mark.parametrize(
    ("source", "gold", "reply", "score"),
    [
        ("spatialbench", "1", "1,200", 1),
        ("spatialbench", "1", "In frame 1 I count 4 chairs", 1),
        ("spatialbench", "6", "sixteen", 1),
        ("spatialbench", "0", "no idea", 1),
        ("RealWorldQA", "3", "3.", 0),
        ("RealWorldQA", "Left", "Left", 0),
        ("VSI-Bench_8", "100", "145", 0.1),
        ("VGBench", "1.72 meters", "1.72", 0),
        ("VGBench", "1.72 meters", "**1.7** meters", 0),
        ("VGBench", "1.72 meters", "\\scalar{1.7} meters", 0),
        ("VGBench", "1.72 meters", "1720 millimeters", 0),
        ("VGBench", "1.72 meters", "Region 2 is 1.7 meters away", 0),
        ("VGBench", "1.72 meters", "\\scalar{6} \\distance_unit{feet}", 1),
    ],
)
def test_spatialscore_2025_open_questions(source, gold, reply, score):
    assert spatialscore_2025.score(reply, gold=gold, question_type="open-ended", source=source) == score


@pytest.mark.parametrize(
    ("reply", "gold", "score"),
    [
        (" Left.. ", "left of", 1),
        ("of", "right of", 1),
        ("on", "in front of", 1),
        ("", "below", 1),
        ("The cup is left of the plate", "left of", 0),
    ],
)
def test_spatialmqa(reply, gold, score):
    assert spatialmqa.score(reply, gold=gold) == score
