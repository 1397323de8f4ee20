"""`spatial-tasks list`, `fetch` and `check`, and scoring circular runs."""

import json

import pytest
from typer.testing import CliRunner

from spatial_tasks import SpatialTasksError
from spatial_tasks.analysis.summary import summarise
from spatial_tasks.catalog.specs import task_names
from spatial_tasks.cli import app
from spatial_tasks.logs.rescoring import load_run
from support.files import HARD_ROWS, jsonl, media_zip, publish_hard, write
from support.layouts import sibench_files


def command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_list_needs_no_data(hub):
    listed = {row["name"]: row for row in json.loads(command("list", "--json").stdout)}
    assert set(listed) == set(task_names())
    assert (listed["mmsi_motion_cam"]["rows"], listed["mmsi_blind"]["download"]) == (74, "questions only")
    assert "28,093" in command("list").stdout and "sibench_counting" in command("list", "sibench").stdout
    assert hub.requests == []


def test_after_fetch_a_task_needs_no_request(annotations, hub, monkeypatch):
    publish_hard(hub, media_zip(HARD_ROWS))
    hub.commit("Two-hot/SIBench", sibench_files())
    assert command("check", "sibench").exit_code == 1
    assert hub.requests == []
    fetched = json.loads(command("fetch", "spatialscore_hard,sibench", "--json").stdout)
    assert [(row["rows"], row["media"]) for row in fetched] == [(10, 30), (23, 3)]
    hub.requests.clear()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert (
        command("fetch", "spatialscore_hard_circular", "sibench").exit_code
        == command("check", "sibench").exit_code
        == 0
    )
    assert hub.requests == []


def test_check_names_what_is_wrong_with_a_copy_and_with_the_data(data):
    twin = HARD_ROWS[1] | {"index": 99, "answer": "(A)"}
    write(data / "spatialscore/SpatialScore-Hard.json", json.dumps([*HARD_ROWS, twin]).encode())
    (data / "spatialscore" / HARD_ROWS[2]["img_paths"][0]).unlink()
    write(data / "spatialscore" / HARD_ROWS[3]["img_paths"][0], b"junk")
    done = command("check", "spatialscore_hard", "--json")
    [report] = json.loads(done.stdout)
    assert (done.exit_code, report["rows"], report["matches_pin"]) == (1, 11, False)
    assert (report["missing_media"], len(report["unreadable_media"])) == (["SpatialSense/11/view_9.png"], 1)
    assert report["duplicate_pairs"] == report["contradictory_pairs"] == [["10", "99"]]
    assert "1 missing: SpatialSense/11/view_9.png" in command("check", "spatialscore_hard").stdout


def test_a_circular_table_by_rotation_or_by_the_authors_key(everything, tmp_path):
    by_column = [{"id": 0, "rotation": k, "response": letter} for k, letter in enumerate("ADCB")]
    by_key = [{"id": 1 + k * 1_000_000, "response": letter} for k, letter in enumerate("BAD")]
    summary = summarise(load_run([write(tmp_path / "t.jsonl", jsonl(by_column + by_key))], "mmsi_circular"))
    assert [summary[name] for name in ("n", "score", "first_rotation_score", "missing_rotations")] == [2, 0.5, 1, 0.5]
    assert summary["baselines"] == {"chance": 1 / 256, "best_constant": 0, "consistent_guess": 0.25}
    with pytest.raises(SpatialTasksError, match="rotation 1 of question 0"):
        load_run([write(tmp_path / "t.jsonl", jsonl(by_column))], "mmsi")
