"""Pins that several processes write at once. Threads stand for them, since each takes the file's lock anew."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from spatial_tasks.data.pins import Pin
from spatial_tasks.files import storage

PIN = Pin("media.zip", "MEDIA_REVISION")


@pytest.fixture
def written(monkeypatch):
    """Count the writes to each file, on a disk so slow that every writer looks before the first has finished."""
    paths, write_whole = [], storage.write_whole

    def slowly(path, data):
        time.sleep(0.1)
        paths.append(path)
        write_whole(path, data)

    monkeypatch.setattr(storage, "write_whole", slowly)
    return paths


@pytest.mark.parametrize("lost", [0, 1])
def test_a_missing_note_is_written_once(tmp_path, written, lost):
    PIN.find(tmp_path, lambda: "abc", [])
    PIN.notes(tmp_path)[lost].unlink()
    written.clear()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(PIN.recall, [tmp_path] * 4)) == ["abc"] * 4
    assert written == [PIN.notes(tmp_path)[lost]]


def test_a_note_is_not_written_again_by_one_who_looks_between_the_two_writes(tmp_path, written):
    with ThreadPoolExecutor(1) as pool:
        pinning = pool.submit(PIN.find, tmp_path, lambda: "abc", [])
        while not (PIN.recall(tmp_path) or pinning.done()):
            time.sleep(0.01)
    assert (pinning.result(), Counter(written)) == ("abc", Counter(PIN.notes(tmp_path)))


def test_jobs_that_choose_other_revisions_keep_each_others_pins(tmp_path, written, monkeypatch):
    pins = [Pin(PIN.name, f"MEDIA_REVISION_{number}") for number in range(4)]
    for number, pin in enumerate(pins):
        monkeypatch.setenv(pin.variable, f"branch{number}")
    with ThreadPoolExecutor(4) as pool:
        commits = list(pool.map(lambda pin: pin.find(tmp_path, lambda: f"tip of {pin.chosen}", []), pins))
    assert [pin.recall(tmp_path) for pin in pins] == commits
