"""The mirror through both real hosts, with a model that answers from the pixels that reach it."""

import json
import re

import pytest
from PIL import Image

from support.files import encoded, jsonl, write
from support.host import evaluate

TASKS = ["spatialmqa_mirror", "marks_mirror"]
SIDES = ["left", "right", "left", "left"]


def dark_on_the(side):
    image = Image.new("RGB", (64, 48), "white")
    image.paste("black", (0, 0, 20, 48) if side == "left" else (44, 0, 64, 48))
    return encoded(image, "JPEG")


def sees(asked):
    [image] = asked.opened()
    side = "left" if image.convert("L").getpixel((5, 5)) < 100 else "right"
    if named := re.search(r"Is the bar on the (\w+)\?", asked.text):
        return "yes" if named[1] == side else "no"
    lettered = re.search(rf"(?m)^(\w)\. {side}$", asked.text)
    return lettered[1] if lettered else f"{side} of"


def keeps_to_one_answer(asked):
    return "left of" if "left of" in asked.text else "A"


@pytest.fixture(autouse=True)
def _tasks(tmp_path, monkeypatch):
    rows, own = [], []
    for n, side in enumerate(SIDES):
        write(tmp_path / f"data/spatialmqa/images/{n}.jpg", dark_on_the(side))
        options = ["behind", "left of", "right of"]
        rows.append({"image": f"{n}.jpg", "question": "Where is the bar?", "options": options, "answer": f"{side} of"})
        choice = {"question": "Where is the bar?", "kind": "choice", "options": ["left", "right"]}
        yes_no = {"question": "Is the bar on the left?", "kind": "yesno", "gold": side == "left"}
        media = {"media": [f"data/spatialmqa/images/{n}.jpg"]}
        own += [media | choice | {"id": f"c{n}", "gold": "AB"[side == "right"]}, media | yes_no | {"id": f"y{n}"}]
    write(tmp_path / "data/spatialmqa/test.jsonl", jsonl([*rows, rows[0] | {"question": "Where is the letter k?"}]))
    write(tmp_path / "marks.jsonl", jsonl(own))
    monkeypatch.setenv("SPATIAL_TASKS_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(write(tmp_path / "marks.yaml", b"task: marks\nitems: marks.jsonl")))


@pytest.fixture(params=["lmms-eval", "VLMEvalKit"])
def run_host(request, endpoint, tmp_path):
    def in_lmms():
        results = evaluate(TASKS, "openai", endpoint.model_args)["results"]
        return [{name.removesuffix(",none"): value for name, value in results[task].items()} for task in TASKS]

    def in_the_other():
        model = ["--model", "m", "--base-url", f"{endpoint.url}/v1", "--key", "none", "--retry", "1"]
        done = request.getfixturevalue("in_vlmeval")(*model, "--work-dir", "out", "--data", *TASKS)
        assert done.returncode == 0, done.output
        [status] = (tmp_path / "out").rglob("status.json")
        return [json.loads(status.read_text())["datasets"][task]["metrics"] for task in TASKS]

    return in_lmms if request.param == "lmms-eval" else in_the_other


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (sees, {"score": 1, "official_score": 1, "must_change_score": 1, "consistency": 1, "kept_answer": 0}),
        (keeps_to_one_answer, {"score": 0, "must_change_score": 0, "consistency": 0, "kept_answer": 1}),
    ],
)
def test_seeing_scores_one_and_a_constant_nothing(run_host, endpoint, model, expected):
    endpoint.reply = model
    spatialmqa, own = run_host()
    assert {name: spatialmqa[name] for name in expected} == {name: own[name] for name in expected} == expected
    assert (spatialmqa["left_out"], own["left_out"], len(endpoint.asked)) == (pytest.approx(0.2), 0, 24)
