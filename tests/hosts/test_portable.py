"""`export --for HOST`: a task that runs in a host where nothing of ours is installed."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support.command import refusal
from support.files import ROOT, jsonl, read_jsonl, write
from support.host import Warm, evaluate, run, varied

TASKS = ["spatialmqa", "spatial_demo_blind", "mmsi_circular"]
# Any other environment that has lmms-eval and not our package can be tried in its place.
FORK = Path(os.environ.get("FORK", ROOT / ".venv-fork"))
OLD_WRAPPER = """
import base64, importlib.util, io, requests
from lmms_eval.api.model import lmms
from lmms_eval import __main__ as host, evaluator, models

class Own(lmms):
    loglikelihood = generate_until_multi_round = None

    def __init__(self, url, model, skips="", **_):
        super().__init__()
        self.url, self.skips = url, skips

    def generate_until(self, instances):
        replies = []
        for text, _, to_visual, row, task, split in (one.args for one in instances):
            parts = []
            for image in [] if self.skips and self.skips in text else to_visual(self.task_dict[task][split][row]):
                image.save(file := io.BytesIO(), "PNG")
                url = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
                parts.append({"type": "image_url", "image_url": {"url": url}})
            body = {"messages": [{"role": "user", "content": [*parts, {"type": "text", "text": text}]}]}
            replies.append(requests.post(self.url, json=body).json()["choices"][0]["message"]["content"])
        return replies

models.get_model = evaluator.get_model = lambda *_, **__: Own
assert not importlib.util.find_spec("spatial_tasks")
host.cli_evaluate()
"""


@pytest.fixture
def export(everything, spatial_tasks, tmp_path):
    """Exports tasks, and moves them, as a copy to another machine would."""

    def call(host, *tasks):
        for task in tasks:
            spatial_tasks("export", task, "--for", host, "--output", tmp_path / "made" / task)
        return Path(shutil.move(tmp_path / "made", tmp_path / "exported"))

    return call


@pytest.fixture(scope="module")
def _fork():
    if not FORK.is_dir():
        pytest.skip("needs an old lmms-eval, which `make test` installs")
    started = Warm(FORK / "bin/python", "import lmms_eval.__main__")
    yield started
    started.close()


@pytest.fixture
def old_host(_fork, endpoint, tmp_path):
    """An old lmms-eval with a fork's own wrapper, which sends the pixels that it is given."""
    script = write(tmp_path / "fork.py", OLD_WRAPPER.encode())

    def call(folder, tasks, *flags, more="", logs=("--log_samples", "--output_path", "out")):
        names = ",".join(f"{task}_portable" for task in tasks)
        model = ("--model", "own", "--model_args", f"model=tuned,url={endpoint.url}{more}")
        return _fork.run(script, "--include_path", folder, "--tasks", names, *model, *logs, *flags, cwd=tmp_path)

    return call


def by_content(asked):
    return ["A", "(B)", "The answer is C.", "yes", "2 m", "left of", "3"][len(asked.text) % 7] + varied_by_pixels(asked)


def varied_by_pixels(asked):
    return "." * (sum(sum(pixels) for _, pixels in asked.images) % 3)


def sent(endpoint):
    found, endpoint.asked = sorted((asked.text, asked.images) for asked in endpoint.asked), []
    return found


@pytest.fixture
def native(everything, endpoint):
    """What a run with our package sends, and its summaries."""
    endpoint.reply = by_content
    summaries = evaluate(TASKS, "openai", endpoint.model_args)["spatial_tasks"]
    return sent(endpoint), json.loads(json.dumps(summaries))


def assert_scored_alike(spatial_tasks, folder, summaries, monkeypatch):
    monkeypatch.delenv("SPATIAL_TASKS_DATA")  # The log is enough.
    for task, expected in summaries.items():
        found = spatial_tasks("score", folder, "--task", task, "--json")
        names = ("task", "n", "score", "official_score", "ci95", "breakdowns", "complete", "data_revision")
        assert [found[name] for name in names] == [expected[name] for name in names]
        assert (found["model"], found["truncated"]) == ("tuned", None)
        assert any("could not be checked" in note for note in found["notes"])


def test_an_old_lmms_eval_sends_the_same_and_scores_the_same(
    native, export, old_host, endpoint, spatial_tasks, tmp_path, monkeypatch
):
    done = old_host(export("lmms-eval", *TASKS), TASKS)
    assert sent(endpoint) == native[0], done.output
    assert_scored_alike(spatial_tasks, tmp_path / "out", native[1], monkeypatch)


def test_vlmevalkit_sends_the_same_and_scores_the_same(
    native, export, vlmeval_bin, endpoint, spatial_tasks, tmp_path, monkeypatch
):
    for table in export("vlmevalkit", *TASKS).rglob("*.tsv"):
        shutil.copy(table, tmp_path / "LMUData")
    [runner] = vlmeval_bin.parent.glob("lib/*/site-packages/vlmeval/run.py")
    code = f"import runpy, sys; sys.modules['spatial_tasks'] = None; runpy.run_path('{runner}', run_name='__main__')"
    flags = ("--model", "tuned", "--base-url", endpoint.url, "--local-media", "--mode", "infer", "--api-nproc", "32")
    done = run(vlmeval_bin / "python", "-c", code, "--data", *(f"{t}_portable" for t in TASKS), *flags, cwd=tmp_path)
    assert sent(endpoint) == native[0], done.output
    assert_scored_alike(spatial_tasks, tmp_path / "outputs", native[1], monkeypatch)


def test_a_chat_wrapper_gets_text_and_images_in_our_order(
    export, lmms_eval, old_host, endpoint, spatial_tasks, tmp_path
):
    evaluate(["spatialmqa_2shot"], "openai", endpoint.model_args)
    ours, endpoint.asked = sorted(repr(asked.parts) for asked in endpoint.asked), []
    folder = export("lmms-eval", "spatialmqa_2shot")
    flags = ("--include_path", folder, "--tasks", "spatialmqa_2shot_portable", "--log_samples", "--output_path", "new")
    done = lmms_eval(*flags)
    assert sorted(repr(asked.parts) for asked in endpoint.asked) == ours, done.output
    old_host(folder, ["spatialmqa_2shot"])
    assert [spatial_tasks("score", tmp_path / name, "--json")["n"] for name in ("new", "out")] == [4, 4]


def test_a_question_whose_images_were_never_opened_is_not_scored(export, old_host, spatial_tasks, tmp_path, caplog):
    folder = export("lmms-eval", "spatialmqa")
    old_host(folder, ["spatialmqa"], more=",skips=owl")
    summary = spatial_tasks("score", tmp_path / "out", "--json")
    assert (summary["n"], summary["missing"], "without opening their images" in caplog.text) == (3, 1, True)
    shutil.rmtree(tmp_path / "out")
    old_host(folder, ["spatialmqa"], more=",skips=e")
    assert "4 of 4 requests without opening" in refusal(spatial_tasks, "score", tmp_path / "out")


def test_the_probe_and_a_limit(export, old_host, endpoint, spatial_tasks, tmp_path):
    def first_image_only(asked):
        centre = asked.opened()[0].getpixel((112, 112))
        return ["red", "green", "blue"][centre.index(max(centre))] if min(centre) < 200 else "none"

    folder = export("lmms-eval", "spatial_probe", "mmsi_circular")
    endpoint.reply = lambda asked: first_image_only(asked) if "circle" in asked.text else varied(asked)
    old_host(folder, ["spatial_probe", "mmsi_circular"], "--limit", "22")
    probe, circular = (
        spatial_tasks("score", tmp_path / "out", "--task", task, "--json")
        for task in ("spatial_probe", "mmsi_circular")
    )
    assert (probe["verdict"]["status"], circular["n"], circular["missing_rotations"]) == ("broken", 5, 0)


def test_a_log_that_is_not_of_the_export_is_refused(export, old_host, endpoint, spatial_tasks, tmp_path):
    folder = export("lmms-eval", "spatialmqa")
    done = old_host(folder, ["spatialmqa"], logs=())
    assert (done.returncode, endpoint.asked, "Give --log_samples" in done.stderr) == (1, [], True)
    old_host(folder, ["spatialmqa"])
    [log] = (tmp_path / "out").rglob("*_samples_*")
    assert "are from spatialmqa, not mmsi" in refusal(spatial_tasks, "score", log, "--task", "mmsi")
    first, *others = read_jsonl(log)
    notes = first["images_opened"]
    changes = [
        {"input": "Another question?"},
        {"target": "nowhere"},
        {"images_opened": notes | {"portable": notes["portable"].replace('"gold": "', '"gold": "x')}},
    ]
    for change in changes:
        write(log, jsonl([*others, first | change]))
        assert "does not belong to the export" in refusal(spatial_tasks, "score", log)

    first_image, second_image, *_ = (folder / "spatialmqa/images").iterdir()
    shutil.copy(second_image, first_image)
    assert "is not the image that was exported" in old_host(folder, ["spatialmqa"]).output


def test_added_texts(everything, spatial_tasks, tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_POST_PROMPT", "Use a box.")
    spatial_tasks("export", "mmsi_blind", "--for", "lmms-eval", "-o", tmp_path / "one")
    assert all("Use a box." in row["parts"] for row in read_jsonl(tmp_path / "one/questions.jsonl"))
    monkeypatch.setenv("SPATIAL_TASKS_SYSTEM_PROMPT", "Think.")
    assert "system prompt" in refusal(spatial_tasks, "export", "mmsi", "--for", "vlmevalkit", "-o", tmp_path / "two")
