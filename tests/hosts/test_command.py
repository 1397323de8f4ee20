"""The `lmms_eval` command and registration, each in a process of its own."""

import json
import sys

import pytest

from spatial_tasks.hosts.lmms import command, registration
from support.files import read_jsonl
from support.host import BIN, results_in, run, task_manager


def test_a_run_prints_its_table_and_its_samples_score_the_same_with_no_data(data, endpoint, tmp_path, monkeypatch):
    endpoint.reply = lambda asked: "<think>Option A?\n\nHmm.</think>B"
    arguments = ["--model", "openai", "--model_args", endpoint.model_args, "--log_samples", "--output_path", "out"]
    done = run(BIN / "lmms_eval", "--tasks", "spatialscore_hard", *arguments, cwd=tmp_path)
    assert done.returncode == 0, done.output
    for metric in ("score ", "official_score", "paper_score", "unread", "failed", "score_counting", "Stderr"):
        assert f"|{metric}" in done.stdout
    [samples] = tmp_path.rglob("*_samples_*.jsonl")
    assert {row["record"]["response"] for row in read_jsonl(samples)} == {"<think>Option A?\n\nHmm.</think>B"}

    monkeypatch.delenv("SPATIAL_TASKS_DATA")
    summary = json.loads(run(BIN / "spatial-tasks", "score", samples, "--json", cwd=tmp_path).stdout)
    reported = results_in(tmp_path / "out")["spatialscore_hard"]
    for metric in ("score", "official_score", "paper_score", "unread"):
        assert summary[metric] == pytest.approx(reported[f"{metric},none"])


@pytest.fixture
def lmms_eval(monkeypatch, endpoint, tmp_path):
    """The command in this process, with the host's own tasks left unindexed. Returns its exit status."""
    import lmms_eval.__main__ as host

    monkeypatch.setattr(host, "cli_evaluate_single", host.cli_evaluate_single)
    monkeypatch.setattr(host, "TaskManager", lambda *_, **__: task_manager())
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        model = ["--model", "openai", "--model_args", endpoint.model_args]
        monkeypatch.setattr(sys, "argv", ["lmms_eval", *model, *arguments])
        try:
            command.main()
        except SystemExit as stop:
            return stop.code
        finally:
            host.eval_logger.remove()
        return None

    return call


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tasks", "no_such_task"], "Tasks not found: no_such_task"),
        ([], "no task was named"),
        (["--tasks", "spatialmqa"], "spatial-tasks: error: Cannot fetch test.jsonl"),
        (["--tasks", "spatial_demo_blind", "--model", "no_such_model"], "no_such_model"),
        (["--tasks", "spatial_demo_blind", "--output_path", "a_file/out"], "could not be saved"),
    ],
)
def test_a_failed_evaluation_exits_with_its_cause(lmms_eval, tmp_path, arguments, message):
    (tmp_path / "a_file").touch()
    assert message in lmms_eval(*arguments)


def test_a_run_in_which_every_request_failed_is_a_failure(lmms_eval, endpoint):
    endpoint.reply = lambda asked: None
    assert "every request of spatial_demo_blind failed" in lmms_eval("--tasks", "spatial_demo_blind")


def test_a_folder_with_the_tasks_name_does_not_hide_the_task(lmms_eval, endpoint, tmp_path):
    (tmp_path / "spatial_demo_blind").mkdir()
    assert lmms_eval("--tasks", "spatial_demo_blind") is None
    assert len(endpoint.asked) == 32


def test_listing_tasks_is_no_failure(lmms_eval):
    assert lmms_eval("--tasks", "list") is None


def test_predictions_alone_can_be_scored_later(lmms_eval, data, tmp_path):
    assert lmms_eval("--tasks", "spatialscore_hard", "--predict_only", "--output_path", "out") is None
    [samples] = tmp_path.rglob("*_samples_*.jsonl")
    assert json.loads(run(BIN / "spatial-tasks", "score", samples, "--json", cwd=tmp_path).stdout)["score"] == 0.3


def test_registration_imports_none_of_our_heavy_parts(tmp_path):
    code = "import sys, lmms_eval.evaluator; print(sorted(m for m in sys.modules if m.startswith('spatial_')))"
    loaded = run(sys.executable, "-c", code, cwd=tmp_path).stdout
    assert "spatial_tasks.hosts.lmms.registration" in loaded
    assert "spatial_metrics" not in loaded


def test_registering_twice_wraps_once():
    from lmms_eval.tasks import TaskManager

    import spatial_tasks

    spatial_tasks.register()
    wrapped = TaskManager.initialize_tasks
    spatial_tasks.register()
    assert TaskManager.initialize_tasks is wrapped
    assert TaskManager(include_defaults=False).all_tasks == []


def test_broken_task_files_leave_the_hosts_tasks_alone(monkeypatch, caplog):
    from lmms_eval.tasks import TaskManager

    registration.register()
    monkeypatch.setattr("spatial_tasks.yaml_folder.yaml_folder", lambda: None)
    assert "mmsi_bench" in TaskManager().all_tasks
    assert "could not be read" in caplog.text


def test_the_entry_point_never_raises(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "lmms_eval.tasks", None)
    assert registration.entry_point() == []
    assert "--include_path" in caplog.text
