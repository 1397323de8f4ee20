"""What a release wrote opens whole, and the calls that were made of it give the same keys and scores."""

from pathlib import Path

import pytest
from release import shapes
from release.recorded import each

from support.files import read_jsonl

# Scores that were corrected on purpose, by release and task: the old metric, and the one that still has its rule.
CORRECTED = {("0.1.0", "spatialmqa"): {"official_score": "one_way_score"}}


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
    assert {path: new.get(path, "absent") for path in old} == pytest.approx(old)


def records_in(path):
    return {(record["id"], record["rotation"]): record for record in read_jsonl(path)}


@pytest.fixture
def repeat(version, stored, spatial_tasks, monkeypatch):
    def run(line, call):
        for name, value in shapes.environment(call, stored).items():
            monkeypatch.setenv(name, value)
        output = spatial_tasks(*line.split(), "--json")
        assert isinstance(output, dict | list), output
        keys, values, places = shapes.keys(output), call["values"], call["keys"]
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


@each("records", "name")
def test_records_keep_every_field(version, stored, spatial_tasks, name):
    spatial_tasks("score", f"records/{name}.jsonl", "--items", "out/again.jsonl")
    then, now = records_in(f"records/{name}.jsonl"), records_in("out/again.jsonl")
    assert now.keys() == then.keys()
    for key, record in then.items():
        assert record.keys() <= now[key].keys()
        assert_kept(shapes.leaves(record), shapes.leaves(under_old_names(now[key], version)))


@each("judge_calls", "line")
def test_a_judge_is_not_asked_again(release, repeat, endpoint, monkeypatch, line):
    for name, value in shapes.through_proxy(endpoint).items():
        monkeypatch.setenv(name, value)
    repeat(line, release["judge_calls"][line])
    assert endpoint.requests == []


@each("cached_calls", "line")
def test_the_cache_needs_no_request(release, repeat, hub, line):
    repeat(line, release["cached_calls"][line])
    assert hub.requests == []


@each("uncached_calls", "line")
def test_what_the_cache_lacks_comes_from_its_commit_after_the_hub_has_moved_on(release, repeat, hub, line):
    newer = []
    for repo, commit in release["commits"].items():
        folder = Path("hub", repo)
        files = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
        hub.commit(repo, files, commit)
        newer.append(hub.commit(repo, dict.fromkeys(files, b"another file")))
    repeat(line, release["uncached_calls"][line])
    assert hub.paths("|".join(release["commits"].values()))
    assert hub.paths("|".join(newer)) == []
