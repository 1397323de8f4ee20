"""`spatial-tasks fetch --dry-run`."""

import dataclasses
import hashlib
import json

import pytest

from spatial_tasks.benchmarks import mmsi, spatialmqa
from spatial_tasks.options import TaskOptions
from spatial_tasks.running import fetching
from support.command import CommandError
from support.files import HARD_ROWS, MQA_ROWS, media_zip, png_of, publish_hard, write
from support.layouts import mmsi_parquet, sibench_files
from support.writable_hub import Repo


@pytest.fixture
def survey(spatial_tasks):
    return lambda task: spatial_tasks("fetch", task, "--dry-run", "--json")[0]


@pytest.mark.parametrize("task", ["spatialscore_hard", "spatialmqa", "sibench"])
def test_it_foretells_what_fetch_moves_and_fetches_no_media(annotations, hub, survey, spatial_tasks, tmp_path, task):
    publish_hard(hub, media_zip(HARD_ROWS, others=40, padding=200_000))
    images = {f"images/{row['image']}": png_of(row["image"]) + bytes(200_000) for row in MQA_ROWS}
    hub.commit(spatialmqa.HUB_REPO, images, spatialmqa.REVISION)
    hub.commit("Two-hot/SIBench", sibench_files())
    found = survey(task)
    assert [path for path in tmp_path.rglob("media/**/*.*") if path.suffix != ".tsv"] == []
    assert hub.bytes_sent < 50_000
    assert "every source is there" in spatial_tasks("fetch", task, "--dry-run")
    hub.bytes_sent = 0
    spatial_tasks("fetch", task)
    assert found["downloads"][0]["is_exact"] and hub.bytes_sent == pytest.approx(found["bytes"], rel=0.01)
    assert survey(task) == {"task": task, "ok": True, "bytes": 0, "downloads": []}


def test_a_source_that_is_gone_fails_it(annotations, hub, spatial_tasks):
    hub.commit("haoningwu/SpatialScore", {"README.md": b""})
    assert (
        "nowhere in the history" in fetching.survey_task("spatialscore_hard", TaskOptions.from_environment())["error"]
    )
    with pytest.raises(CommandError):
        spatial_tasks("fetch", "spatialscore_hard", "spatialscore_hard_blind", "--dry-run")
    assert "nothing to download" in spatial_tasks("fetch", "spatialscore_hard_blind", "--dry-run")


def test_an_absent_loose_file_is_named(annotations, hub):
    hub.commit(spatialmqa.HUB_REPO, {}, spatialmqa.REVISION)
    assert (
        f"images/{MQA_ROWS[0]['image']}" in fetching.survey_task("spatialmqa", TaskOptions.from_environment())["error"]
    )


def test_what_is_too_large_to_read_gives_an_upper_bound(hub, survey, monkeypatch):
    monkeypatch.setattr(fetching, "_DRY_RUN_BYTES", 1000)
    archive, questions = media_zip(HARD_ROWS), json.dumps(HARD_ROWS).encode() + b" " * 50_000
    hub.commit("haoningwu/SpatialScore", {"SpatialScore.zip": archive, "SpatialScore.json": questions})
    sizes = [(one["size"], one["is_exact"]) for one in survey("spatialscore_2025")["downloads"]]
    assert (sizes, hub.bytes_sent) == ([(len(questions), True), (len(archive), False)], 0)


def test_mmsi_reads_only_its_questions(hub, survey, monkeypatch):
    table, data = mmsi.FILES.parquet, mmsi_parquet()
    hub.commit(table.repo, {table.path: data}, table.revision)
    monkeypatch.setattr(mmsi, "FILES", dataclasses.replace(mmsi.FILES, sha256=hashlib.sha256(data).hexdigest()))
    assert (survey("mmsi")["bytes"], survey("mmsi_blind")["bytes"]) == (len(data), 0)


def test_a_users_large_data_set_on_the_hub_is_not_downloaded(writable_hub, survey, tmp_path, monkeypatch):
    repo = writable_hub.repos["datasets", "me/large"] = Repo()
    repo.add({"test.jsonl": bytes(7_000_000)})
    task = write(tmp_path / "mine.yaml", b"task: mine\nitems: hf://datasets/me/large")
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(task))
    assert (survey("mine")["bytes"], writable_hub.bytes_sent < 10_000) == (7_000_000, True)
