"""The `lmms_eval` command and registration, each in a process of its own."""

import json
import sys

import pytest

from spatial_tasks.catalog.specs import known_names
from spatial_tasks.hosts.lmms import registration
from spatial_tasks.hosts.lmms.index import asking_for
from spatial_tasks.hosts.lmms.task_files import include_folder
from support.files import read_jsonl
from support.host import BIN, results_in, run


def test_a_run_prints_its_table_and_its_samples_score_the_same_with_no_data(
    data, lmms_eval, endpoint, tmp_path, monkeypatch
):
    endpoint.reply = lambda asked: "<think>Option A?\n\nHmm.</think>B"
    done = lmms_eval("--tasks", "spatialscore_hard", "--log_samples", "--output_path", "out")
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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tasks", "no_such_task"], "Tasks not found: no_such_task"),
        (["--tasks", "spatial_demo,spatial_probe_blind"], "error: spatial_probe_blind is not offered"),
        ([], "no task was named"),
    ],
)
def test_a_failed_evaluation_exits_with_its_cause(lmms_eval, arguments, message):
    done = lmms_eval(*arguments)
    assert (done.returncode, message in done.stderr.splitlines()[-1]) == (1, True)


def test_a_run_in_which_every_request_failed_is_a_failure(lmms_eval, endpoint):
    endpoint.reply = lambda asked: None
    done = lmms_eval("--tasks", "spatial_demo_blind")
    assert (done.returncode, "every request of spatial_demo_blind failed" in done.stderr) == (1, True)


def test_a_folder_with_the_tasks_name_does_not_hide_the_task(lmms_eval, endpoint, tmp_path):
    (tmp_path / "spatial_demo_blind").mkdir()
    assert (lmms_eval("--tasks", "spatial_demo_blind").returncode, len(endpoint.asked)) == (0, 32)


def test_the_hosts_task_files_are_indexed_only_if_one_may_be_needed():
    from lmms_eval.tasks import TaskManager

    registration.register()
    with asking_for(["mmsi", "spatial_suite"]):
        assert "mmsi_bench" not in TaskManager().all_tasks
    with asking_for(names := ["mmsi_bench", "mmsi_msr*", "mmsi_motion_c*_cot"]):
        assert TaskManager().match_tasks(names) == ["mmsi_bench", "mmsi_motion_cam_cot", "mmsi_msr"]


def test_the_include_folder_serves_a_host_that_we_are_not_registered_with(tmp_path):
    code = (
        "from lmms_eval.tasks import TaskManager\n"
        f"manager = TaskManager(include_path={str(include_folder())!r}, include_defaults=False)\n"
        "[task] = manager.load_task_or_group('spatial_demo_circular').values()\n"
        "print(len(manager.all_tasks), 'consistency' in task.aggregation())"
    )
    done = run(sys.executable, "-c", code, cwd=tmp_path)
    assert done.stdout.splitlines()[-1:] == [f"{len(known_names())} True"], done.output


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
    monkeypatch.setattr("spatial_tasks.hosts.lmms.index.our_offers", lambda: {}["task"])
    assert "mmsi_bench" in TaskManager().all_tasks
    assert "could not be read" in caplog.text


@pytest.mark.parametrize(
    ("module", "advice"), [("lmms_eval.tasks", "pip install"), ("lmms_eval.models.registry_v2", "--include_path")]
)
def test_the_entry_point_warns_and_never_raises(monkeypatch, caplog, module, advice):
    monkeypatch.setitem(sys.modules, module, None)
    registration.entry_point()
    assert advice in caplog.text
