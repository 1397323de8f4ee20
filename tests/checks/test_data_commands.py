"""`spatial-tasks list`, `fetch` and `check`."""

import json

from typer.testing import CliRunner

from spatial_tasks.catalog.specs import task_names
from spatial_tasks.cli import app
from support.files import HARD_ROWS, media_zip, publish_hard, write
from support.layouts import sibench_files


def command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_list_needs_no_data(hub):
    listed = {row["name"]: row for row in json.loads(command("list", "--json").stdout)}
    assert set(listed) == set(task_names())
    assert (listed["mmsi_motion_cam"]["rows"], listed["mmsi_blind"]["download"]) == (74, "questions only")
    assert "28,093" in command("list").stdout and "sibench_counting" in command("list", "sibench").stdout
    assert "mmsi_msr_blind" not in command("list", "mmsi").stdout
    assert "mmsi_msr_blind" in command("list", "mmsi", "--all").stdout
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
