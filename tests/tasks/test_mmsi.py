import dataclasses
import hashlib
import random

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import mmsi
from spatial_tasks.tasks import load_task
from support.files import colour_of, write, zipped
from support.layouts import MMSI_ROWS, mmsi_parquet, mmsi_tsv


def colours(task, id_):
    return [image.getpixel((0, 0)) for image in task.media.open(id_)]


def expected(id_):
    return [colour_of(f"mmsi {id_} {view}") for view in range(2 + id_ % 3)]


AS_RECORDS = [
    row
    | {
        "images": [{"bytes": b, "path": None} for b in row["images"]],
        "question_type": row["question_type"].replace("–", "-"),
    }
    for row in MMSI_ROWS
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("MMSI_Bench.parquet", mmsi_parquet()),
        ("MMSI_Bench.parquet", mmsi_parquet(AS_RECORDS)),
        ("download.zip", zipped({"top/MMSI_Bench.parquet": mmsi_parquet()})),
        ("MMSI_bench.tsv", mmsi_tsv(["位置关系 cam-cam", "位置关系 object-object", "位置关系 scene-scene"])),
    ],
)
def test_every_form_of_the_file(annotations, name, content):
    write(annotations / "mmsi" / name, content)
    task = load_task("mmsi")
    assert task.items["2"].categories["category"] == "Positional Relationship (Reg.–Reg.)"
    assert colours(task, "2") == expected(2)
    assert "SECRET" not in str(task.items)


def test_the_instruction_is_the_authors():
    digest = "53c4ef680df1519b9e56c300bcb25a637609f17bba653c8373bfa3b3196eb90d"
    assert hashlib.sha256(mmsi.INSTRUCTION.encode()).hexdigest() == digest


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (mmsi_parquet()[:-20], "Cannot read .*MMSI_Bench.parquet"),
        (b"PAR1" + bytes(400) + mmsi_parquet()[404:], "Cannot read .*MMSI_Bench.parquet"),
        (mmsi_parquet([MMSI_ROWS[0] | {"images": [b"junk"]}]), "image 1 of id 0 .* not an image"),
        (mmsi_parquet([MMSI_ROWS[0] | {"images": []}, MMSI_ROWS[1]]), "no images for the id 0"),
    ],
    ids=["cut off", "damaged page", "corrupt image", "no images"],
)
def test_damage_is_named(annotations, content, message):
    write(annotations / "mmsi/MMSI_Bench.parquet", content)
    with pytest.raises(SpatialTasksError, match=message):
        load_task("mmsi").media.prepare(["0"])


@pytest.fixture
def published(hub, monkeypatch):
    rng = random.Random(0)
    data = mmsi_parquet([row | {"images": [b + rng.randbytes(400_000) for b in row["images"]]} for row in MMSI_ROWS])
    hub.commit(mmsi.FILES.parquet.repo, {mmsi.FILES.parquet.path: data}, mmsi.FILES.parquet.revision)
    monkeypatch.setattr(mmsi, "FILES", dataclasses.replace(mmsi.FILES, sha256=hashlib.sha256(data).hexdigest()))
    return len(data)


def test_questions_come_without_their_images_and_a_part_with_only_its_row_group(hub, published, monkeypatch):
    assert len(load_task("mmsi_blind").items) == 11
    assert hub.bytes_sent < published / 100
    assert colours(load_task("mmsi_msr"), "10") == expected(10)
    assert hub.bytes_sent < published / 5
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert colours(load_task("mmsi"), "10") == expected(10)


@pytest.mark.parametrize("ranges", [True, False])
def test_the_whole_file_is_downloaded_once(hub, published, ranges):
    hub.ranges = ranges
    task = load_task("mmsi")
    task.media.prepare(task.items)
    hub.requests.clear()
    assert [colours(task, str(id_)) for id_ in range(11)] == list(map(expected, range(11)))
    assert hub.requests == []


def test_a_file_that_is_not_the_pinned_one_is_refused(hub):
    hub.commit(mmsi.FILES.parquet.repo, {mmsi.FILES.parquet.path: mmsi_parquet()}, mmsi.FILES.parquet.revision)
    with pytest.raises(SpatialTasksError, match="not 72a9c94699ca"):
        load_task("mmsi")


def test_the_users_file_is_held_against_the_pin(annotations, monkeypatch, caplog):
    write(annotations / "mmsi/MMSI_Bench.parquet", data := mmsi_parquet())
    assert load_task("mmsi").origin.data_revision.startswith("unverified:")
    assert "differs from the pinned file" in caplog.text
    monkeypatch.setattr(mmsi, "FILES", dataclasses.replace(mmsi.FILES, sha256=hashlib.sha256(data).hexdigest()))
    assert load_task("mmsi").origin.data_revision.startswith("sha256:")
