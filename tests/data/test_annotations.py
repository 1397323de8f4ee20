import hashlib

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.data.annotations import AnnotationFile, OnGitHub, OnHub
from spatial_tasks.data.local import LocalCopy
from spatial_tasks.tasks import load_task
from support.files import shared, write, zipped

GOOD, OLDER = b'{"right": true}\n', b'{"right": false}\n'
DIGEST = hashlib.sha256(GOOD).hexdigest()
FILE = AnnotationFile(
    "rows.json",
    DIGEST,
    (OnGitHub("them/code", "abc", "rows.json"), OnHub("them/data", "rows.json")),
    {hashlib.sha256(OLDER).hexdigest(): "the faulty first release"},
)


def load(folder=None):
    return FILE.load(LocalCopy("bench", folder))


def test_the_right_version_is_found_in_the_hubs_history_and_cached(hub):
    for files in ({"rows.json": GOOD}, {"rows.json": OLDER}, {}):
        hub.commit("them/data", files)
    assert (load().data, load().revision) == (GOOD, f"sha256:{DIGEST[:12]}")
    hub.requests.clear()
    assert load().data == GOOD
    assert hub.requests == []


def test_github_serves_where_the_hub_does_not_and_gets_no_token(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    hub.github["them/code/abc/rows.json"] = GOOD
    assert load().data == GOOD
    assert "hf_made_up" not in str(hub.requests[-1])


def test_a_wrong_hash_is_refused_and_every_source_is_named(hub):
    hub.github["them/code/abc/rows.json"] = GOOD[:-3]
    with pytest.raises(SpatialTasksError, match=rf"them/data.*them/code.*not {DIGEST}.*SPATIAL_TASKS_DATA"):
        load()


def test_a_damaged_cache_is_fetched_again(hub, tmp_path):
    hub.github["them/code/abc/rows.json"] = GOOD
    load()
    next(tmp_path.rglob(DIGEST)).write_bytes(GOOD[:4])
    assert load().data == GOOD


@pytest.mark.parametrize(
    ("name", "content", "revision", "warning"),
    [
        ("rows.json", GOOD, "sha256", ""),
        ("rows.json", GOOD.replace(b"\n", b"\r\n"), "sha256", ""),
        ("download.zip", zipped({"top/rows.json": GOOD}), "sha256", ""),
        ("rows.json", OLDER, "sha256", "the faulty first release"),
        ("rows.json", b"{}", "unverified", "differs from the pinned file"),
    ],
)
def test_the_users_copy_wins_and_is_identified(annotations, hub, caplog, name, content, revision, warning):
    write(annotations / "bench" / name, content)
    assert load(annotations / "bench").revision.startswith(revision)
    assert warning in caplog.text and bool(warning) == bool(caplog.text)
    assert hub.requests == []


def test_a_data_root_that_does_not_exist_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setenv("SPATIAL_TASKS_DATA", str(tmp_path / "typo"))
    with pytest.raises(SpatialTasksError, match="typo, which is not a folder"):
        load_task("spatialmqa")


def test_the_pins_are_those_of_the_real_files(hub):
    hard = "haoningwu3639/SpatialScore/06398b13e3b15de42c52b7312943029a19a9071b/dataset/SpatialScore-Hard.json"
    hub.github[hard] = shared("data/spatialscore/SpatialScore-Hard.json").read_bytes()
    files = {"test.jsonl": shared("data/spatialmqa/test.jsonl").read_bytes()}
    hub.commit("liuziyan/SpatialMQA", files, "2c297135743209b91fe0729c033b49bb1d72f788")
    assert [len(load_task(name).items) for name in ("spatialscore_hard", "spatialmqa")] == [1400, 1076]
