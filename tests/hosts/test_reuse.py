"""A saved reply is reused only for the same weights, words, pixels and settings, and none that was paid for is lost."""

import json
import os
import random
import shutil
import signal
import threading
from itertools import groupby

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.tasks import load_task
from support import colours, tiny_qwen
from support.files import ROOT, read_jsonl, write
from support.host import ASKED_AGAIN, ask, evaluate, oracle, records_in, results_in, simple_wrapper
from support.servers import completion

SAVING = ("--log_samples", "--output_path", "out")


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(colours.write_task(tmp_path / "own")))
    return tmp_path / "own"


@pytest.fixture(params=["lmms-eval", "VLMEvalKit"])
def host(request, own, endpoint):
    """Runs the task `colours` one question at a time, with its replies kept as the host keeps them by default."""
    if request.param == "VLMEvalKit":
        start = ("--data", "colours", "--model", "m", "--base-url", f"{endpoint.url}/v1", "--work-dir", "out")
        command, flags = request.getfixturevalue("in_vlmeval"), (*start, "--api-nproc", "1", "--retry", "1")
    else:
        one_by_one = ("--model_args", f"{endpoint.model_args},num_concurrent=1")
        command, flags = request.getfixturevalue("lmms_eval"), ("--tasks", "colours", *one_by_one, *SAVING)

    def call(model, *more, kill_at=None, sign=signal.SIGKILL):
        endpoint.asked, process = [], []

        def reply(asked):
            if kill_at and len(endpoint.asked) >= kill_at:
                if process:
                    os.kill(process.pop(), sign)
                threading.Event().wait(0.3)
                return None
            return model(asked)

        endpoint.reply = reply
        return command(*flags, *more, started=process.append)

    call.twin = lambda: command(*flags)
    call.caching = () if request.param == "VLMEvalKit" else ("--use_cache", "responses")
    return call


@pytest.fixture
def score(spatial_tasks, tmp_path):
    return lambda: spatial_tasks("score", tmp_path / "out", "--json")


@pytest.mark.parametrize(
    "report", [{}, {"model": "second"}, {"system_fingerprint": "fp_2"}, "checkpoint"], ids=lambda report: str(report)
)
def test_other_weights_under_the_same_name_are_never_blended(host, endpoint, score, tmp_path, report):
    # Where the server tells, the first model is the second but for one question, which no sample would find.
    first = colours.wrong_on({25}) if report else colours.wrong_on(range(0, 40, 2))
    endpoint.reports = {"system_fingerprint": "fp_1"} if "system_fingerprint" in report else {}
    endpoint.checkpoint = "/ckpt/first" if report == "checkpoint" else None
    host(first, kill_at=40)
    [saved] = (tmp_path / "out").rglob("*.replies")
    before = saved.read_bytes()
    if report == "checkpoint":
        endpoint.checkpoint = "/ckpt/second"
    else:
        endpoint.reports = report
    done = host(colours.right)
    assert (done.returncode, "resuming" in done.output) == (0, False), done.output
    assert (score()["score"], score()["n"], saved.read_bytes()) == (1, 40, before)


def test_a_resumed_run_says_so_and_a_noisy_server_does_not_stop_it(host, endpoint, spatial_tasks, tmp_path):
    chance = random.Random(0)

    def noisy(asked):
        return f"The answer is {colours.right(asked)}." if chance.random() < 0.2 else colours.right(asked)

    host(noisy, kill_at=31)
    done = host(noisy)
    assert "resuming colours: 30 of 40" in done.output
    assert len(endpoint.asked) <= 10 + 3 * ASKED_AGAIN
    spatial_tasks("score", tmp_path / "out", "--items", tmp_path / "items.jsonl")
    assert sum(record.get("resumed", False) for record in read_jsonl(tmp_path / "items.jsonl")) == 30


def test_a_model_that_changes_during_a_run_is_not_scored(host, endpoint, score):
    def swapped(asked):
        endpoint.reports = {"system_fingerprint": "fp_1" if len(endpoint.asked) <= 15 else "fp_2"}
        return "A" if len(endpoint.asked) <= 15 else colours.right(asked)

    done = host(swapped)
    assert (done.returncode, "The model changed during the run" in done.output) == (1, True), done.output
    assert (host(colours.right).returncode, score()["score"]) == (0, 1)
    assert len(endpoint.asked) < 30


@pytest.mark.parametrize("broken", ["", completion("The", "abort"), completion("The", "error")], ids=range(3))
def test_empty_and_aborted_replies_are_asked_again(host, endpoint, score, broken):
    host(lambda asked: colours.right(asked) if len(endpoint.asked) <= 9 else broken, kill_at=31, sign=signal.SIGINT)
    done = host(colours.right)
    assert (done.returncode, score()["score"], len(endpoint.asked)) == (0, 1, 31 + ASKED_AGAIN), done.output


def test_empty_replies_of_a_finished_run_are_asked_again(host, endpoint, score, spatial_tasks, tmp_path):
    host(lambda asked: colours.right(asked) if len(endpoint.asked) <= 30 else "")
    spatial_tasks("score", tmp_path / "out", "--retry", tmp_path / "retry.txt")
    assert len((tmp_path / "retry.txt").read_text().split()) == 10
    assert (host(colours.right).returncode, len(endpoint.asked), score()["score"]) == (0, 10 + ASKED_AGAIN, 1)


def test_new_images_are_asked_again_and_compare_names_them(host, own, endpoint, spatial_tasks, tmp_path):
    host(colours.right, *host.caching)
    assert (host(colours.right, *host.caching).returncode, len(endpoint.asked)) == (0, ASKED_AGAIN)
    colours.repaint(own, range(10))
    done = host(colours.right, *host.caching)
    assert (done.returncode, len(endpoint.asked)) == (0, 10 + ASKED_AGAIN), done.output
    [result] = spatial_tasks("compare", tmp_path / "out", "--json")["comparisons"]
    assert (abs(result["difference"]), result["protocol"][-1]["what"][:19]) == (0.25, "images, in 10 of 40")


@pytest.mark.parametrize(
    ("host", "flags"),
    [("lmms-eval", []), ("lmms-eval", ["--force_simple"]), ("VLMEvalKit", []), ("VLMEvalKit", ["--api-mode"])],
    indirect=["host"],
)
def test_questions_about_one_image_are_asked_one_after_another(host, own, endpoint, score, flags):
    colours.write_task(own, size=12, images=4)
    assert host(colours.right, *flags).returncode == 0
    assert [len(list(same)) for _, same in groupby(asked.colours for asked in endpoint.asked)] == [3, 3, 3, 3]
    assert (score()["n"], score()["score"]) == (12, 1)


def test_an_unfinished_run_is_scored_as_that(host, score):
    host(colours.wrong_on(range(40)), kill_at=13, sign=signal.SIGINT)
    summary = score()
    assert (summary["n"], summary["missing"], summary["complete"], summary["model"] is None) == (12, 28, False, False)
    assert any(note.startswith("Unfinished run") for note in summary["notes"])


def test_saved_replies_outlive_a_server_that_is_still_down(host, endpoint, score):
    host(colours.right, kill_at=31)
    done = host(lambda _: None)
    assert (done.returncode, "cannot be checked" in done.output, score()["n"]) == (1, True, 30), done.output


def test_credit_that_ends_is_not_paid_again_without_a_log(own, lmms_eval, endpoint):
    command = ("--tasks", "colours", "--model_args", f"{endpoint.model_args},num_concurrent=1")
    endpoint.reply = lambda asked: colours.right(asked) if len(endpoint.asked) <= 30 else None
    lmms_eval(*command)
    endpoint.reply, endpoint.asked = colours.right, []
    done = lmms_eval(*command)
    assert (len(endpoint.asked), "colours  40  100.00" in done.stdout) == (10 + ASKED_AGAIN, True), done.output


def test_a_cache_does_not_outlive_an_overwritten_checkpoint(own, qwen, tmp_path):
    from safetensors.torch import load_file, save_file

    shutil.copytree(qwen, model := tmp_path / "model")

    def replies():
        options = {"device": "cpu", "limit": 3, "use_cache": str(tmp_path / "responses")}
        samples = evaluate(["colours"], "qwen2_vl", f"pretrained={model},device_map=cpu", **options)["samples"]
        return {(row["record"]["response"], row["record"].get("resumed")) for row in samples["colours"]}

    assert [replies(), replies()] == [{("B", None)}, {("B", True)}]
    weights = load_file(model / "model.safetensors")
    first, second = (tiny_qwen.token_of(letter) for letter in "AB")
    weights["lm_head.weight"][[first, second]] = weights["lm_head.weight"][[second, first]]
    save_file(weights, model / "model.safetensors", {"format": "pt"})
    assert {(text[0], resumed) for text, resumed in replies()} == {("A", None)}


@pytest.mark.parametrize(("task", "requests"), [("spatial_demo", 1), ("mmsi_circular", 4)])
def test_a_budget_leaves_the_first_whole_questions(everything, lmms_eval, endpoint, score, tmp_path, task, requests):
    right, order = oracle(task), list(load_task(task).items)
    endpoint.reply = lambda asked: completion(right(asked), completion_tokens=9)
    command = ("--tasks", task, "--model_args", f"{endpoint.model_args},num_concurrent=1", *SAVING)
    done = lmms_eval(*command, "--max_tokens", "180")
    assert (done.returncode, len(endpoint.asked), "requests failed" in done.output) == (0, 18, False), done.output
    asked = list(dict.fromkeys(record["id"] for record in records_in(tmp_path / "out", task)))
    assert (asked, results_in(tmp_path / "out")[task]["score,none"]) == (order[: 18 // requests], 1)
    assert (score()["score"], score()["n"], score()["failed"], score()["complete"]) == (1, 18 // requests, 0, False)

    assert lmms_eval(*command, "--max_tokens", "9000").returncode == 0
    assert (len(endpoint.asked), score()["missing"]) == (len(order) * requests + ASKED_AGAIN, 0)


def test_a_limit_never_splits_a_question(everything, endpoint, in_vlmeval, spatial_tasks, tmp_path):
    endpoint.reply, shards = oracle("mmsi_circular"), []
    for offset in range(0, 44, 10):
        if offset == 40:
            with pytest.raises(SpatialTasksError, match="asked whole there"):
                ask(endpoint, "mmsi_circular", limit=2, offset=41)
        metrics, records = ask(endpoint, "mmsi_circular", limit=10, offset=offset)
        assert (metrics["score"], metrics["missing_rotations"]) == (1, 0)
        shards += [(record["id"], record["rotation"]) for record in records]
    assert len(shards) == len(set(shards)) == 44
    flags = ("--model", "m", "--base-url", endpoint.url, "--local-media", "--limit", "10")
    assert in_vlmeval("--data", "mmsi_circular", *flags).returncode == 0
    summary = spatial_tasks("score", tmp_path / "outputs", "--json")
    assert (summary["score"], summary["n"]) == (1, 3)


def test_the_limit_of_another_task_stays_as_it_is(everything, tmp_path):
    from lmms_eval.tasks import TaskManager

    write(tmp_path / "theirs/rows.jsonl", b'{"q": "Why?", "a": "B"}\n' * 9)
    config = {"task": "theirs", "dataset_path": "json", "test_split": "train", "output_type": "generate_until"}
    config |= {"dataset_kwargs": {"data_files": str(tmp_path / "theirs/rows.jsonl")}, "doc_to_text": "q"}
    config |= {"doc_to_target": "a", "doc_to_visual": "q", "metric_list": [{"metric": "exact_match"}]}
    write(tmp_path / "theirs/theirs.yaml", json.dumps(config).encode())
    manager = TaskManager(include_path=str(tmp_path / "theirs"))
    wrapper = simple_wrapper(lambda openers: [opener() and "B" for opener in openers])
    output = evaluate(["theirs", "mmsi_circular"], wrapper, limit=5, task_manager=manager)
    assert (len(output["samples"]["theirs"]), output["n-samples"]["theirs"]["effective"]) == (5, 5)


def test_two_runs_of_one_second_keep_their_own_files(own, lmms_eval, spatial_tasks, tmp_path, monkeypatch):
    script = """
import lmms_eval.utils, spatial_tasks.hosts.lmms.command as command
lmms_eval.utils.get_datetime_str = lambda **_: "20260101_235959"
command.main()
"""
    for seed in "12":
        done = lmms_eval(
            "--tasks", "colours", "--seed", seed, *SAVING, script=write(tmp_path / "s.py", script.encode())
        )
        assert done.returncode == 0, done.output
    runs = spatial_tasks("table", tmp_path / "out", "--json")["runs"]
    assert [(run["seed"], run["n"], len(run["files"])) for run in runs] == [(1, 40, 1), (2, 40, 1)]


def test_a_twin_that_ends_first_leaves_a_live_journal(host, endpoint, tmp_path, monkeypatch):
    def twin_midway(asked):
        if len(endpoint.asked) == 21:
            with monkeypatch.context() as patch:
                patch.setenv("SPATIAL_TASKS_RESUME", "0" if host.caching else "1")
                twins.append(host.twin())
            journals.extend((tmp_path / "out").rglob("*.replies"))
        return colours.right(asked)

    twins, journals = [], []
    done = host(twin_midway)
    assert (done.returncode, twins[0].returncode, len(journals)) == (0, 0, 1), done.output + twins[0].output


def test_vlmevalkit_asks_again_for_another_config_and_keeps_both_runs(
    own, in_vlmeval, endpoint, spatial_tasks, tmp_path
):
    endpoint.reply = lambda asked: colours.right(asked) if asked.settings["max_tokens"] > 5 else "None"
    for limit in (5, 50):
        model = {"class": "LMDeployAPI", "model": "m", "api_base": f"{endpoint.url}/v1/chat/completions"}
        config = {"model": {"m": model | {"max_tokens": limit}}}
        config["data"] = {"colours": {"class": "SpatialTask", "dataset": "colours"}}
        write(tmp_path / "config.json", json.dumps(config).encode())
        assert in_vlmeval("--config", "config.json").returncode == 0
    runs = spatial_tasks("table", tmp_path / "outputs", "--json")["runs"]
    assert {run["name"]: run["score"] for run in runs} == {"m (max_new_tokens 5)": 0, "m (max_new_tokens 50)": 1}


def test_vlmevalkit_asks_again_for_other_local_weights(own, in_vlmeval, tmp_path, monkeypatch):
    monkeypatch.setenv("CHECKPOINT", str(tmp_path / "model"))
    found = []
    for letter in ("A", None, "B"):
        if letter:
            write(tmp_path / "model/model.safetensors", letter.encode())
        done = in_vlmeval("--data", "colours", "--model", "from_a_file", script=ROOT / "tests/support/vlmeval_farm.py")
        assert done.returncode == 0, done.output
        records = read_jsonl(tmp_path / "outputs/from_a_file/from_a_file_colours_records.jsonl")
        found.append({(record["response"], record.get("resumed")) for record in records})
    assert found == [{("A", None)}, {("A", True)}, {("B", None)}]


def test_a_script_that_registers_after_its_imports_gets_the_same_rule(own, in_vlmeval, endpoint, tmp_path):
    code = b"from vlmeval import run\nimport spatial_tasks\nspatial_tasks.register()\nrun.main()"
    flags = ("--data", "colours", "--model", "m", "--base-url", endpoint.url, "--key", "key-of-the-endpoint-0123")
    for model in (colours.wrong_on(range(40)), colours.right):
        endpoint.reply = model
        done = in_vlmeval(*flags, script=write(tmp_path / "script.py", code))
    assert {one["score"] for one in read_jsonl(tmp_path / "outputs/m/m_colours_records.jsonl")} == {1}, done.output
    assert "key-of-the" not in (tmp_path / "outputs/m/status.json").read_text()


def test_replies_that_release_0_4_saved_are_scored_and_resumed(lmms_eval, score, tmp_path):
    shutil.copytree(ROOT / "tests/running/format_1", tmp_path / "out")
    assert (score()["task"], score()["n"]) == ("spatial_demo_blind", 20)
    done = lmms_eval("--tasks", "spatial_demo_blind", "--model", "dummy", "--model_args", "", *SAVING)
    assert "resuming spatial_demo_blind: 20 of 32" in done.stderr, done.output
    assert (score()["complete"], list((tmp_path / "out").glob(".*"))) == (True, [])
