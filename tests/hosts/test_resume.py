"""A run that is killed keeps its replies, and the same command asks only the rest."""

import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from support import tiny_qwen
from support.files import jsonl, png_of, write
from support.host import ASKED_AGAIN, BIN, as_if_fresh, evaluate, records_in, run, two_processes, varied

TASKS = ["spatial_demo", "spatial_demo_blind"]
SAVING = ["--tasks", ",".join(TASKS), "--log_samples", "--output_path"]


def all_records(folder):
    return [as_if_fresh(records_in(folder, task)) for task in TASKS]


def killing_at(endpoint, number, kill):
    """The request of that number gets no answer, and nor does any later one."""

    def reply(asked):
        if len(endpoint.asked) >= number:
            kill()
            threading.Event().wait(1)
            return None
        return varied(asked)

    endpoint.reply = reply


@pytest.mark.parametrize(
    ("sign", "flags"),
    [
        (signal.SIGTERM, []),
        (signal.SIGINT, []),
        (signal.SIGKILL, ["--gen_kwargs", "temperature=0.7", "--repeats", "2"]),
    ],
)
def test_the_same_command_asks_only_the_rest(lmms_eval, endpoint, tmp_path, sign, flags):
    command = ["--model_args", f"{endpoint.model_args},num_concurrent=1", *flags, *SAVING]
    endpoint.reply = varied
    assert lmms_eval(*command, "whole").returncode == 0
    total, endpoint.asked, process = len(endpoint.asked), [], []
    killing_at(endpoint, total - 19, lambda: process and os.kill(process.pop(), sign))
    killed = lmms_eval(*command, "out", started=process.append)
    assert killed.returncode == (130 if sign == signal.SIGINT else -sign), killed.output

    endpoint.reply, endpoint.asked = varied, []
    done = lmms_eval(*command, "out")
    assert (done.returncode, len(endpoint.asked)) == (0, 20 + 2 * ASKED_AGAIN), done.output
    assert "resuming spatial_demo" in done.stderr
    assert all_records(tmp_path / "out") == all_records(tmp_path / "whole")
    assert list((tmp_path / "out").glob(".*")) == []

    again = lmms_eval(*command, "out")  # A finished run's replies are never reused.
    assert (len(endpoint.asked), "resuming" in again.output) == (20 + 2 * ASKED_AGAIN + total, False)


@pytest.mark.slow
def test_two_processes_resume(lmms_eval, endpoint, tmp_path):
    model = ["--model", "openai", "--model_args", f"{endpoint.model_args},num_concurrent=1"]
    command = [*model, "--gen_kwargs", "temperature=0.7", *SAVING]
    endpoint.reply = varied
    assert lmms_eval(*command, "whole").returncode == 0
    endpoint.asked = []
    two = ["--no-python", BIN / "lmms_eval", *command, "out"]
    with subprocess.Popen([*two_processes(sys.executable), *two], cwd=tmp_path) as launcher:
        killing_at(endpoint, 45, launcher.terminate)
    assert launcher.returncode

    endpoint.reply, endpoint.asked = varied, []
    done = run(*two_processes(sys.executable), *two, cwd=tmp_path)
    assert done.returncode == 0, done.output
    assert len(endpoint.asked) <= 21 + 4 * ASKED_AGAIN  # The other process may have had a request under way.
    assert sum(one.get("resumed", 0) for task in TASKS for one in records_in(tmp_path / "out", task)) in (43, 44)
    assert all_records(tmp_path / "out") == all_records(tmp_path / "whole")
    assert list((tmp_path / "out").glob(".*")) == []


def test_replies_outlive_a_failure_to_save_the_results(lmms_eval, endpoint, tmp_path):
    assert lmms_eval(*SAVING, "out").returncode == 0  # Its results are not taken for those of the next run.
    (tmp_path / "out/scripted").rename(tmp_path / "out/earlier")
    in_the_way = write(tmp_path / "out/scripted", b"")
    done = lmms_eval(*SAVING, "out")
    assert done.returncode == 1
    assert "could not be saved" in done.stderr.splitlines()[-1]
    in_the_way.unlink()
    assert (lmms_eval(*SAVING, "out").returncode, len(endpoint.asked)) == (0, 2 * 64 + 2 * ASKED_AGAIN)


@pytest.fixture
def local_run(qwen, tmp_path, monkeypatch):
    """Runs a real model on eight questions, two at a time. Returns how many it was asked, and the Records."""
    from transformers import GenerationMixin

    rows = [{"id": n, "question": "Is it?", "kind": "yesno", "gold": "no", "media": [f"{n}.png"]} for n in range(8)]
    for row in rows:
        write(tmp_path / "own" / row["media"][0], png_of(row["media"][0]))
    write(tmp_path / "own/rows.jsonl", jsonl(rows))
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(write(tmp_path / "own/own.yaml", b"task: own\nitems: rows.jsonl")))
    shutil.copytree(qwen, tmp_path / "model")
    generate = GenerationMixin.generate

    def call(interrupt_after=None, arguments="", **options):
        asked = []

        def counting(self, **inputs):
            if len(asked) == interrupt_after:
                raise KeyboardInterrupt
            asked.extend(inputs["input_ids"])
            return generate(self, **inputs)

        monkeypatch.setattr(GenerationMixin, "generate", counting)
        options = {"device": "cpu", "batch_size": 2, "gen_kwargs": "temperature=999.5,max_new_tokens=6"} | options
        output = evaluate(["own"], "qwen2_vl", f"pretrained={tmp_path}/model,device_map=cpu{arguments}", **options)
        return len(asked), as_if_fresh(sample["record"] for sample in output["samples"]["own"])

    return call


def test_a_sampled_local_run_resumes_to_the_same_records(local_run, tmp_path):
    _, whole = local_run()
    assert len({record["response"] for record in whole}) == 8
    with pytest.raises(KeyboardInterrupt):
        local_run(interrupt_after=6)
    [journal] = (tmp_path / "state").rglob("*.replies")
    journal.write_bytes(journal.read_bytes()[:-9])  # As if it died while it wrote the last batch.
    write(tmp_path / "model/eval.log", b"This is no change to the weights.")
    assert local_run() == (4, whole)
    assert local_run(torch_random_seed=1)[1] != whole


CHANGES = {
    "weights": lambda folder, _: tiny_qwen.build(folder / "model") and {},
    "model arguments": lambda *_: {"arguments": ",max_pixels=50176"},
    "settings": lambda *_: {"gen_kwargs": "temperature=99.5,max_new_tokens=6"},
    "seed": lambda *_: {"torch_random_seed": 1},
    "system prompt": lambda *_: {"system_instruction": "Think."},
    "text after the prompt": lambda _, patch: patch.setenv("SPATIAL_TASKS_POST_PROMPT", "Think."),
    "questions": lambda folder, _: (
        write(rows := folder / "own/rows.jsonl", rows.read_bytes().replace(b"it?", b"so?")) and {}
    ),
    "images": lambda folder, _: [write(file, png_of("new")) for file in folder.glob("own/*.png")] and {},
    "turned off": lambda _, patch: patch.setenv("SPATIAL_TASKS_RESUME", "0"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_nothing_is_reused_after_a_change(local_run, tmp_path, monkeypatch, caplog, change):
    with pytest.raises(KeyboardInterrupt):
        local_run(interrupt_after=6)
    asked, _ = local_run(**CHANGES[change](tmp_path, monkeypatch) or {})
    assert (asked, "resuming" in caplog.text) == (8, False)


def test_replies_that_were_passed_over_do_not_come_back(local_run, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        local_run(interrupt_after=6)
    for setting in "01":
        monkeypatch.setenv("SPATIAL_TASKS_RESUME", setting)
        assert local_run()[0] == 8


def test_a_failed_request_is_asked_again_on_resuming(lmms_eval, endpoint):
    command, process = ["--model_args", f"{endpoint.model_args},num_concurrent=1", *SAVING, "out"], []

    def reply(_):
        if len(endpoint.asked) == 11:
            os.kill(process.pop(), signal.SIGKILL)
        return None if len(endpoint.asked) == 3 else "A"

    endpoint.reply = reply
    lmms_eval(*command, started=process.append)
    assert ": 9 of 32 replies were saved" in lmms_eval(*command).stderr
    assert len(endpoint.asked) == 11 + 64 - 9 + ASKED_AGAIN
