"""A model with a planted fault is asked by lmms-eval, and `diagnose` finds the fault in the host's log."""

import re
from random import Random

import pytest

from support import planted
from support.files import jsonl, write

ITEMS = [item.model_copy(update={"question": f"Kitchen {item.id}. {item.question}"}) for item in planted.questions()]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (planted.sides_exchanged, ["exchanged"]),
        (planted.lengths_doubled, ["wrong_scale", "wrong_scale"]),
        (planted.constant, ["constant", "typical_value", "typical_value"]),
        (planted.noisy, []),
    ],
)
def test_a_planted_fault_is_found(lmms_eval, endpoint, spatial_tasks, monkeypatch, tmp_path, model, expected):
    fields = {"id", "question", "kind", "options", "gold", "unit", "grading", "cluster", "categories"}
    rows = [item.model_dump(include=fields) | {"media": []} for item in ITEMS]
    write(tmp_path / "tasks/kitchens.jsonl", jsonl(rows))
    write(tmp_path / "tasks/kitchens.yaml", b"task: kitchens\nitems: kitchens.jsonl")
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(tmp_path / "tasks"))
    random = Random("replies 0")
    replies = {item.id: planted.as_reply(item, model(item, random)) for item in ITEMS}
    endpoint.reply = lambda asked: replies[re.search(r"Kitchen (\d+)", asked.text)[1]]

    done = lmms_eval("--tasks", "kitchens", "--log_samples", "--output_path", "out")
    assert done.returncode == 0, done.output
    [diagnosis] = spatial_tasks("diagnose", tmp_path / "out", "--json")["diagnoses"]
    assert (diagnosis["n"], [finding["kind"] for finding in diagnosis["findings"]]) == (len(ITEMS), expected)
