"""`evaluate` on a plain function, which needs no host and no PyTorch."""

import random

import numpy as np
import pytest
from PIL import Image

from spatial_tasks import SpatialTasksError, evaluate, load_runs
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import load_task
from support.files import read_jsonl, write
from support.servers import fingerprint


def seen(conversation):
    parts = conversation[-1]["content"]
    text = "".join(part["text"] for part in parts if part["type"] == "text")
    return text, *(fingerprint(part["image"]) for part in parts if part["type"] == "image")


def knowing(name):
    """Gives the gold only for exactly a question's words and pixels."""
    task, golds = load_task(name, TaskOptions.from_environment()), {}
    for item in task.requests(task.items.values()):
        prompt = task.prompt(item)
        images = [image for path in prompt.images for image in task.media.open(path)]
        golds[(prompt.text, *map(fingerprint, images))] = item.target
    return lambda conversations: [golds.get(seen(one), "I cannot tell.") for one in conversations]


class Counting:
    def __init__(self, function, stop_after=None):
        self.function, self.stop_after, self.asked = function, stop_after, 0

    def __call__(self, conversations):
        if self.asked == self.stop_after:
            raise KeyboardInterrupt
        self.asked += len(conversations)
        return self.function(conversations)


def saying(text):
    return lambda conversations: [text] * len(conversations)


def scores(study):
    return {(row.model, row.task): (row.n, row.score) for row in study.scores().itertuples()}


def test_a_function_gets_each_question_with_its_images_and_none_when_blind(tmp_path):
    study = evaluate(knowing("spatial_demo"), "spatial_demo,spatial_demo_blind", name="org/m", output=tmp_path / "o")
    assert scores(study) == {("org/m", "spatial_demo"): (32, 1.0), ("org/m", "spatial_demo_blind"): (32, 0.0)}
    assert scores(load_runs(tmp_path / "o")) == scores(study)
    files = sorted(file for file in (tmp_path / "o").rglob("*") if file.is_file())
    [run] = {str(row["run"]): row["run"] for file in files for row in read_jsonl(file)}.values()
    assert (len(files), run["host"], bool(run["id"] and run["version"])) == (2, "spatial-tasks", True)


def test_a_limit_never_splits_a_question(data):
    study = evaluate(knowing("spatialmqa_circular"), ["spatialmqa_circular"], name="m", limit=1)
    assert scores(study) == {("m", "spatialmqa_circular"): (1, 1.0)}


def test_options_are_keywords_that_win_over_the_environment_and_last_for_one_call(monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_POST_PROMPT", "From outside.")
    got = []

    def function(conversations):
        got.extend(conversations)
        return ["yes"] * len(conversations)

    evaluate(function, "spatial_demo", name="m", items=["4"], system_prompt="Be brief.", post_prompt="Think.")
    evaluate(function, "spatial_demo", name="m", items=["4"])
    (system, user), (alone,) = got
    assert system == {"role": "system", "content": [{"type": "text", "text": "Be brief."}]}
    assert isinstance(user["content"][0]["image"], Image.Image)
    assert [turn["content"][-1]["text"].rpartition("\n")[2] for turn in (user, alone)] == ["Think.", "From outside."]


def test_the_callers_random_numbers_go_on_as_if_nothing_had_happened():
    def draws(between):
        random.seed(5)
        np.random.seed(5)
        between()
        return random.random(), np.random.rand()

    def drawing(conversations):
        return [f"{random.random()} {np.random.rand()}" for _ in conversations]

    assert draws(lambda: evaluate(drawing, "spatial_demo_blind", name="m")) == draws(lambda: None)


@pytest.mark.parametrize(("then", "asked", "score"), [("the same", 8 + 16, 1.0), ("another", 32, 0.0)])
def test_a_stopped_call_goes_on_only_with_the_same_model(tmp_path, then, asked, score):
    first = Counting(knowing("spatial_demo"), stop_after=16)
    with pytest.raises(KeyboardInterrupt):
        evaluate(first, "spatial_demo", name="m", output=tmp_path / "runs")
    second = Counting(first.function if then == "the same" else saying("No idea."))
    study = evaluate(second, "spatial_demo", name="m", output=tmp_path / "runs")
    assert (second.asked, scores(study)) == (asked, {("m", "spatial_demo"): (32, score)})


def test_a_question_that_crashes_the_function_fails_alone():
    oracle = knowing("spatial_demo")

    def function(conversations):
        if any("blue ball to the left of the red cube" in seen(one)[0] for one in conversations):
            raise MemoryError("too large")
        return oracle(conversations)

    [row] = evaluate(function, "spatial_demo", name="m").scores().itertuples()
    assert (row.failed, row.score) == (1 / 32, 31 / 32)


@pytest.mark.parametrize(
    ("model", "arguments", "said"),
    [
        (lambda conversations: ["A"], {}, "returned 1 replies to 8 conversations"),
        (lambda conversations: "ABCDABCD", {}, "returned str. It must return a list"),
        (saying({"text": "A"}), {}, "a reply of the type dict"),
        (saying(None), {}, "every request of spatial_demo_blind failed"),
        (saying(""), {}, "every reply to spatial_demo_blind is empty"),
        (lambda conversations: 1 / 0, {}, "crashed on 10 requests .* ZeroDivisionError"),
        ("org/model", {}, "A str cannot be evaluated"),
        (saying("A"), {"name": ""}, "`name` is what tables call the model"),
        (saying("A"), {"limit": 0.5}, "`limit` is 0.5"),
        (saying("A"), {"frame": 8}, "no option named 'frame'.*frames"),
        (saying("A"), {"gen_kwargs": {"temperature": 1}}, "cannot reach a function"),
        (saying("A"), {"tasks": ["spatial_demo_blnd"]}, "spatial_demo_blind"),
    ],
)
def test_what_would_give_a_wrong_number_is_refused(model, arguments, said):
    with pytest.raises(SpatialTasksError, match=said):
        evaluate(model, **{"tasks": "spatial_demo_blind", "name": "m"} | arguments)


def test_an_output_that_cannot_be_written_is_refused_before_any_request(tmp_path):
    function = Counting(saying("A"))
    with pytest.raises(SpatialTasksError, match="Give `output` a writable folder"):
        evaluate(function, "spatial_demo_blind", name="m", output=write(tmp_path / "file", b""))
    assert function.asked == 0
