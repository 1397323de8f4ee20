"""The forms in which people have the questions and pictures of their own benchmarks."""

import io

import pytest
from PIL import ExifTags, Image

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.tasks import load_task
from support.files import jsonl, write


@pytest.fixture
def load(tmp_path, monkeypatch):
    def call(name, content):
        write(tmp_path / name, content)
        task = write(tmp_path / f"{name}.yaml", f"task: mine\nitems: {name}".encode())
        monkeypatch.setenv("SPATIAL_TASKS_PATH", str(task))
        return load_task("mine")

    return call


def test_a_phones_photo_is_upright_in_ones_own_task_and_as_stored_in_a_benchmark(load, annotations, tmp_path):
    photo, exif = Image.new("RGB", (40, 20), "white"), Image.Exif()
    photo.paste("black", (0, 0, 20, 20))
    exif[ExifTags.Base.Orientation] = 6  # Its left side is its top.
    photo.save(saved := io.BytesIO(), "JPEG", exif=exif)
    for place in (tmp_path / "a.jpg", annotations / "spatialmqa/images/a.jpg"):
        write(place, saved.getvalue())
    task = load(
        "a.jsonl", jsonl([{"id": 1, "question": "Is it dark?", "kind": "yesno", "gold": "no", "media": "a.jpg"}])
    )
    [stored] = task.media.stored("a.jpg")
    for image in (stored.decoded(), Image.open(io.BytesIO(stored.plain_file("items").read_bytes()))):
        assert (image.size, image.getpixel((15, 5)), image.getexif()) == ((20, 40), (0, 0, 0), {})
    assert get_benchmark("spatialmqa").media().open("images/a.jpg")[0].size == (40, 20)


def test_deeply_nested_yaml_is_refused_in_one_message(tmp_path, monkeypatch):
    task = write(tmp_path / "deep.yaml", b"task: mine\nitems: " + b"[" * 5000 + b"]" * 5000)
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(task))
    with pytest.raises(SpatialTasksError, match="nested too deeply"):
        load_task("mine")
