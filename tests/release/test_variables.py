"""Each environment variable that a release's manual shows has its effect."""

from pathlib import Path

import pytest
from release.recorded import in_any, in_the_latest

from support.command import refusal
from support.files import read_jsonl
from support.host import records_in, varied
from support.hub import Hub

HELD = set()
REVISIONS = {
    "SPATIAL_TASKS_SIBENCH_REVISION": ("Two-hot/SIBench", "fetch sibench_mini"),
    "SPATIAL_TASKS_SPATIALSCORE_REVISION": ("haoningwu/SpatialScore", "fetch spatialscore"),
    "SPATIAL_TASKS_SPATIALSCORE_2025_REVISION": ("haoningwu/SpatialScore", "fetch spatialscore_hard"),
    "SPATIAL_TASKS_SPATIALCORPUS_REVISION": ("haoningwu/SpatialCorpus", "spatialcorpus"),
}


def holds(*variables):
    HELD.update(variables)
    return in_the_latest


def test_no_variable_lacks_a_test():
    assert set(in_any("variables")) == HELD


@holds("SPATIAL_TASKS_DATA", "SPATIAL_TASKS_CACHE", "SPATIAL_TASKS_PATH")
@pytest.mark.parametrize(
    ("variable", "folder", "task"),
    [
        ("SPATIAL_TASKS_DATA", "data", "mmsi"),
        ("SPATIAL_TASKS_CACHE", "cache", "mmsi"),
        ("SPATIAL_TASKS_PATH", "mine", "my_bench"),
    ],
)
def test_where_questions_come_from(restore, spatial_tasks, monkeypatch, tmp_path, variable, folder, task):
    monkeypatch.setenv("SPATIAL_TASKS_CACHE", str(tmp_path / "empty"))
    refusal(spatial_tasks, "ids", task)
    restore("", {variable: f"./{folder}"})
    assert "1" in spatial_tasks("ids", task, "--json")


@holds("SPATIAL_TASKS_ITEMS")
def test_a_list_of_ids(restore, spatial_tasks):
    restore("", {"SPATIAL_TASKS_ITEMS": "./ids.txt"})
    assert [task["rows"] for task in spatial_tasks("fetch", "spatial_demo", "--json")] == [12]


@holds("SPATIAL_TASKS_SEED")
def test_the_seed_of_fresh_questions(restore, spatial_tasks):
    restore("replies records", {"SPATIAL_TASKS_CACHE": "./fresh-cache", "SPATIAL_TASKS_SEED": "7"})
    revision = spatial_tasks("score", "replies/fresh.jsonl", "--task", "spatial_fresh", "--json")["data_revision"]
    assert revision.startswith("seed-7:")
    assert revision == read_jsonl("records/fresh.jsonl")[0]["data_revision"]


@holds(*REVISIONS)
@pytest.mark.parametrize("variable", REVISIONS)
def test_a_chosen_revision(release, restore, spatial_tasks, hub, hub_that_moved_on, variable):
    repo, line = REVISIONS[variable]
    questions = {"SPATIAL_TASKS_DATA": "./questions", "SPATIAL_TASKS_CACHE": "./cache"}
    restore("", questions | {variable: release["commits"][repo]})
    for pins in Path("cache").rglob("*.revisions.json"):
        pins.unlink()
    spatial_tasks(*line.split())
    assert hub.paths(release["commits"][repo])
    assert hub.paths("|".join(hub_that_moved_on)) == []


@holds("HF_ENDPOINT", "HF_TOKEN", "HF_HUB_OFFLINE", "SPATIAL_TASKS_GITHUB")
def test_where_requests_go(restore, spatial_tasks, monkeypatch):
    with Hub() as hub, Hub() as github:
        mirrors = {"HF_ENDPOINT": hub.url, "SPATIAL_TASKS_GITHUB": github.url}
        restore("", mirrors | {"HF_TOKEN": "a-token", "HF_HUB_OFFLINE": "1"})
        assert "HF_HUB_OFFLINE" in refusal(spatial_tasks, "fetch", "spatialscore_hard")
        assert hub.requests == github.requests == []
        monkeypatch.delenv("HF_HUB_OFFLINE")
        refusal(spatial_tasks, "fetch", "spatialscore_hard")
    assert github.paths("SpatialScore-Hard.json")
    assert hub.requests and all("Bearer a-token" in headers.values() for _, _, headers in hub.requests)


@holds("OPENAI_BASE_URL", "OPENAI_API_KEY", "SPATIAL_TASKS_STATE")
def test_where_a_judge_is_and_where_its_replies_are_kept(restore, spatial_tasks, endpoint):
    endpoint.reply = lambda asked: "ANSWER: B"
    judge = {"OPENAI_BASE_URL": f"{endpoint.url}/v1", "OPENAI_API_KEY": "a-key"}
    asked_so_far = []
    for state in ("./first", "./first", "./second"):
        restore("records", judge | {"SPATIAL_TASKS_STATE": state})
        spatial_tasks("score", "records/mmsi.jsonl", "--judge", "wise", "--json")
        asked_so_far.append(len(endpoint.asked))
    assert asked_so_far == [3, 3, 6]
    assert all("Bearer a-key" in headers.values() for _, _, headers in endpoint.requests)


@holds("SPATIAL_TASKS_FRAMES", "SPATIAL_TASKS_TIMESTAMPS", "SPATIAL_TASKS_SYSTEM_PROMPT", "SPATIAL_TASKS_POST_PROMPT")
def test_what_the_model_is_sent(restore, lmms_eval, endpoint):
    texts = {"SPATIAL_TASKS_SYSTEM_PROMPT": "Think.", "SPATIAL_TASKS_POST_PROMPT": "Be brief."}
    for stamps in "01":
        video = {"SPATIAL_TASKS_FRAMES": "4", "SPATIAL_TASKS_TIMESTAMPS": stamps}
        restore("", {"SPATIAL_TASKS_DATA": "./data"} | texts | video)
        assert lmms_eval("--tasks", "sibench_occlusion").returncode == 0
    plain, stamped = endpoint.asked
    assert (plain.system, plain.text.splitlines()[-1], len(plain.images)) == ("Think.", "Be brief.", 4)
    assert not set(plain.images) & set(stamped.images)


@holds("SPATIAL_TASKS_RESUME")
def test_resuming_can_be_turned_off(release, restore, lmms_eval, at_the_fixed_address):
    restore("resuming", release["unfinished_run"]["environment"] | {"SPATIAL_TASKS_RESUME": "0"})
    at_the_fixed_address.reply = varied
    done = lmms_eval(*release["unfinished_run"]["line"].split(), "resuming/killed")
    assert (done.returncode, "saved replies" in done.output) == (0, False), done.output
    then, now = (records_in(Path("resuming", folder), "spatialscore") for folder in ("whole", "killed"))
    assert len(at_the_fixed_address.asked) == len(then)
    assert [record["response"] for record in now] == [record["response"] for record in then]
