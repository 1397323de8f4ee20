"""`spatial-tasks leaks` for a task whose media are videos."""

from functools import cache
from random import Random

import pytest
from PIL import Image

from spatial_tasks.checks.leaks import hashing
from spatial_tasks.checks.leaks.fingerprints import fingerprint
from spatial_tasks.checks.leaks.samples import Sample, SampleImage
from support.clips import animation, clip
from support.files import encoded, jsonl, write, zipped

BLACK = Image.new("RGB", (96, 72))


@cache
def walk(room):
    """The frames of a camera that pans along a wall, by 2% of its view in each."""
    wall = Image.frombytes("RGB", (56, 12), Random(room).randbytes(2016)).resize((336, 72), Image.Resampling.BICUBIC)
    return [wall.crop((left, 0, left + 96, 72)) for left in range(0, 240, 2)]


@pytest.fixture
def leaks(spatial_tasks, tmp_path, monkeypatch):
    """Search for the task `walks`, which has a video of each of three rooms. The last starts in the dark."""
    videos = {"kitchen": walk("kitchen"), "hall": walk("hall"), "cellar": [BLACK] * 10 + walk("cellar")}
    for room, frames in videos.items():
        write(tmp_path / f"tasks/{room}.mp4", clip(frames))
    question = {"question": "Is it near?", "kind": "yesno", "gold": "no"}
    write(tmp_path / "tasks/walks.jsonl", jsonl(question | {"id": room, "media": [f"{room}.mp4"]} for room in videos))
    write(tmp_path / "tasks/walks.yaml", b"task: walks\nitems: walks.jsonl\n")
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(tmp_path / "tasks"))
    return lambda *arguments: spatial_tasks("leaks", *arguments, "--task", "walks")


TRAINING_FILES = {
    "same.mp4": lambda frames: clip(frames),
    "slower.mkv": lambda frames: clip(frames[::5], "matroska", rate=2),
    "part.mp4": lambda frames: clip(frames[17:58]),
    "videos.zip": lambda frames: zipped({"a.mp4": clip(frames)}),
    "frames.zip": lambda frames: zipped({f"{n}.jpg": encoded(one, "JPEG") for n, one in enumerate(frames[::17])}),
    "moving.webp": lambda frames: animation([walk("porch")[0], *frames[::3]], "WEBP"),
    "moving.png": lambda frames: animation([walk("porch")[0], *frames[::3]], "PNG"),
}


@pytest.mark.parametrize("name", TRAINING_FILES)
def test_a_video_is_found_whole_in_part_or_as_frames(leaks, tmp_path, name):
    file = write(tmp_path / name, TRAINING_FILES[name](walk("hall")))
    assert leaks(file, "--json")["ids"] == ["hall"]


def test_black_frames_are_no_leak(leaks, tmp_path):
    file = write(tmp_path / "other.mp4", clip([BLACK] * 10 + walk("porch")))
    assert leaks(file, "--json")["ids"] == []


def test_it_says_that_only_some_frames_were_looked_for(leaks, tmp_path, monkeypatch):
    file = write(tmp_path / "frame.png", encoded(walk("hall")[0]))
    assert "Looked for 30 frames of each of the task's videos" in leaks(file)
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "120")
    found = leaks(file, "--json")
    assert (found["ids"], found["frames_per_video"]) == (["hall"], 120)


def test_a_video_is_found_by_its_ends_however_the_task_spaces_its_frames(leaks, tmp_path):
    views = [walk(f"room {number}")[0] for number in range(100)]
    write(tmp_path / "tasks/last.png", encoded(views[-1]))
    row = {"id": "end", "question": "Is it near?", "kind": "yesno", "gold": "no", "media": ["last.png"]}
    write(tmp_path / "tasks/walks.jsonl", jsonl([row]))
    assert leaks(write(tmp_path / "cuts.mp4", clip(views)), "--json")["ids"] == ["end"]


def test_a_batch_holds_few_samples_if_each_has_many_frames(monkeypatch):
    monkeypatch.setattr(hashing, "cpu_count", lambda: 1)
    frames = [SampleImage("", encoded(BLACK))] * hashing._IMAGES_A_CORE
    stream = iter([Sample(str(number), frames) for number in range(10)])
    with hashing.open_hasher(frames=1) as hasher:
        next(hasher.hashed(stream, fingerprint))
    assert next(stream).where == "2"
