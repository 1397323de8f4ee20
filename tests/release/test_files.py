"""What a release wrote opens whole, and the calls that were made of it give the same keys and scores."""

import json
import shutil
from importlib.metadata import version as version_of
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow.parquet as pq
import pytest
from release import shapes
from release.recorded import each, in_the_latest, those_with

from spatial_metrics import READER_VERSION
from support.files import read_jsonl, write
from support.host import ASKED_AGAIN, records_in, varied
from support.writable_hub import Repo

# Scores that were corrected on purpose, by release and task: the old metric, and the one that still has its rule.
CORRECTED = {("0.1.0", "spatialmqa"): {"official_score": "one_way_score"}}
# `compare` now calls a run what `table` does: one whose file is named only by its task is named after its folder.
RENAMED = {("comparisons/0/baseline", "mmsi"): "records"}


def under_old_names(output, version):
    """A summary or a Record, with the old rule's figures in place of a corrected score's."""
    if not isinstance(output, dict):
        return output
    for old, new in CORRECTED.get((version, output.get("task")), {}).items():
        scores = output | output.get("other_scores", {})
        output = output | {key.replace(new, old): value for key, value in scores.items() if key.startswith(new)}
    return output


def is_of_a_short_copy(output):
    """A run on a copy of the data that lacks questions is partial. 0.1.0 called it complete, and ranked it."""
    return "expected" in output and output["expected"] > output["n"] + output["missing"]


def assert_kept(old, new):
    """Today's reader has read the replies again, and must say so."""
    old = {path: READER_VERSION if path.endswith("reader_version") else value for path, value in old.items()}
    both = {path: (value, new.get(path, "absent")) for path, value in old.items()}
    changed = {path: (then, now) for path, (then, now) in both.items() if now != pytest.approx(then)}
    assert not changed, changed


def by_request(records):
    return {(record["id"], record["rotation"], record.get("repeat", 0)): record for record in records}


def assert_whole(then, now, version):
    then, now = by_request(then), by_request(now)
    assert now.keys() == then.keys()
    for key, record in then.items():
        assert record.keys() <= now[key].keys()
        assert_kept(shapes.leaves(record), shapes.leaves(under_old_names(now[key], version)))


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def repeat(version, restore, spatial_tasks):
    def run(line, call):
        restore(line, call["environment"])
        printed = json.dumps(spatial_tasks(*line.split(), "--json"))
        output = json.loads(printed.replace(str(Path.cwd()), shapes.ANY_FOLDER))
        keys, values, places = shapes.keys(output), call["values"], call["keys"]
        values = {path: RENAMED.get((path, value), value) for path, value in values.items()}
        if is_of_a_short_copy(output):
            assert not (output["published"] and output["published"]["nearest"])
            values = values | {"complete": False}
            places = {place: old for place, old in places.items() if place != "published/nearest/*"}
        for place, old in places.items():
            assert set(old) <= set(keys.get(place, ())), place
        assert_kept(values, shapes.values(under_old_names(output, version)))

    return run


@each("calls", "line")
def test_calls(release, repeat, hub, line):
    repeat(line, release["calls"][line])
    assert hub.requests == []


@each("opened", "source")
def test_records_logs_and_published_rows_keep_every_field(version, release, restore, spatial_tasks, source):
    then = release["opened"][source]
    restore(f"{source} {then['records']}", then["environment"])
    spatial_tasks("score", source, "--items", "out/again.jsonl", "--json")
    records = read_jsonl(then["records"])
    if source == "predicted":  # Such a log has no version, so it takes that of the task which scores it.
        records = [{name: value for name, value in one.items() if name != "task_version"} for one in records]
    assert_whole(records, read_jsonl("out/again.jsonl"), version)


@each("judge_calls", "line")
def test_a_judge_is_not_asked_again(release, repeat, at_the_fixed_address, line):
    repeat(line, release["judge_calls"][line])
    assert at_the_fixed_address.requests == []


@each("cached_calls", "line")
def test_the_cache_needs_no_request(release, repeat, hub, line):
    repeat(line, release["cached_calls"][line])
    assert hub.requests == []


@each("uncached_calls", "line")
def test_what_the_cache_lacks_comes_from_its_pinned_commit(release, repeat, hub, hub_that_moved_on, line):
    repeat(line, release["uncached_calls"][line])
    assert hub.paths("|".join(release["commits"].values()))
    assert hub.paths("|".join(hub_that_moved_on)) == []


@in_the_latest
def test_pins_outlive_the_cache(restore, spatial_tasks, hub, hub_that_moved_on):
    restore("state")
    [of_that_hub] = Path("state/pins").iterdir()
    of_that_hub.rename(of_that_hub.with_name(urlsplit(hub.url).netloc.replace(":", "_")))
    assert [task["rows"] for task in spatial_tasks("fetch", "sibench_mini", "--json")] == [23]
    assert hub.paths("|".join(hub_that_moved_on)) == []


def test_a_published_data_set_takes_a_new_run_and_loads_with_both(restore, writable_hub, spatial_tasks, tmp_path):
    from datasets import load_dataset

    restore("published records")
    before = contents(Path("published/mmsi_circular/dataset"))
    repo = writable_hub.repos["datasets", "me/results"] = Repo(private=True)
    repo.add(before)
    spatial_tasks("publish", "records/mmsi_circular.jsonl", "--repo", "me/results", "--model", "m")
    assert repo.files().keys() == before.keys()

    spatial_tasks("publish", "records/mmsi.jsonl", "--repo", "me/results", "--model", "new")
    assert repo.files()["README.md"].count(b"[files]") == 2
    for path, data in repo.files().items():
        write(tmp_path / "both" / path, data)
    for name, rows in {"summary": 2, "items": 4 * 11 + 11}.items():
        [table] = load_dataset(str(tmp_path / "both"), name, cache_dir=str(tmp_path / "loaded")).values()
        assert (len(table), set(table["model"])) == (rows, {"m", "new"})


def questions_in(corpus):
    """Without their images, whose bytes depend on Pillow's encoder."""
    if (corpus / "conversations.jsonl").is_file():
        return read_jsonl(corpus / "conversations.jsonl")
    parts = (pq.read_table(file).drop_columns("images") for file in sorted(corpus.glob("data/*.parquet")))
    return [row for part in parts for row in part.to_pylist()]


@each("corpora", "name")
def test_a_half_done_corpus_is_finished_as_the_release_would_have(release, restore, spatial_tasks, name):
    half, whole = Path(f"half-{name}"), Path(f"whole-{name}")
    restore(f"{half} {whole} photos")
    begun = contents(half / "data")
    result = spatial_tasks(*release["corpora"][name].split(), "--output", half, "--json")
    assert (result["parts_written"], result["rows"]) == (1, len(questions_in(whole)))
    assert begun.items() <= contents(half / "data").items()
    assert questions_in(half) == questions_in(whole)
    assert contents(half / "images").keys() == contents(whole / "images").keys()
    assert "not finished" not in (half / "README.md").read_text()


@those_with("unfinished_run")
def test_the_saved_replies_of_an_unfinished_run_are_scored(release, restore, spatial_tasks):
    restore("resuming", release["unfinished_run"]["environment"])
    spatial_tasks("score", "resuming/killed", "--items", "out/saved.jsonl", "--json")
    saved, whole = read_jsonl("out/saved.jsonl"), by_request(records_in(Path("resuming/whole"), "spatialscore"))
    assert len(saved) == release["unfinished_run"]["saved"]
    for key, record in by_request(saved).items():
        assert (record["response"], record["score"]) == (whole[key]["response"], whole[key]["score"])


@those_with("unfinished_run")
def test_an_unfinished_run_goes_on(version, release, restore, lmms_eval, at_the_fixed_address):
    restore("resuming", release["unfinished_run"]["environment"])
    run, at_the_fixed_address.reply = release["unfinished_run"], varied
    done = lmms_eval(*run["line"].split(), "resuming/killed")
    assert done.returncode == 0, done.output
    whole = records_in(Path("resuming/whole"), "spatialscore")
    assert run["host"] == version_of("lmms-eval"), "No run resumes in another version. Take the snapshot again."
    assert len(at_the_fixed_address.asked) == len(whole) - run["saved"] + ASKED_AGAIN, done.output
    assert_whole(whole, records_in(Path("resuming/killed"), "spatialscore"), version)


def test_vlmevalkit_scores_its_old_predictions_again(version, release, restore, in_vlmeval, endpoint):
    records = Path("vlmeval/m/m_mmsi_records.jsonl")
    restore("vlmeval", release["opened"]["vlmeval"]["environment"])
    shutil.copy(records, "out/then.jsonl")
    model = ["--model", "m", "--base-url", f"{endpoint.url}/v1", "--key", "none"]
    done = in_vlmeval(*model, "--data", "mmsi", "--work-dir", "vlmeval", "--mode", "eval")
    assert (done.returncode, endpoint.asked) == (0, []), done.output
    assert_whole(read_jsonl("out/then.jsonl"), read_jsonl(records), version)
