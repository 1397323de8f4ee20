"""What Omni3D's authors ignore, and files of any size."""

import gc
import hashlib
import json
import math
import pickle
import tempfile
import tracemalloc

import pytest

from spatial_tasks.generate.sources import omni3d
from support.annotated import problem_with, questions, write_omni3d


def with_truck(root, **fields):
    return write_omni3d(root, lambda content: content["annotations"][2].update(fields))


def fingerprint(file):
    return hashlib.sha256(b"".join(frame.fingerprint() for frame in omni3d.read(file).frames)).hexdigest()[:12]


IGNORED = [
    *({"dimensions": size} for size in ([0, 3.2, 7], [2.5, -3.2, 7], [2.5, 3.2, 0], [-1] * 3)),
    {"center_cam": [5, 0, 2e8]},
    {"behind_camera": True},
    {"behind_camera": -1},
    {"truncation": 0.99},
    {"visibility": 0.01},
    {"bbox2D_trunc": [370, 100, 440, 100]},
    {"bbox2D_trunc": [-1] * 4, "bbox2D_proj": [370, -60, 440, 300]},
]


@pytest.mark.parametrize("fault", [{}, {"R_cam": -1}], ids=["well formed", "malformed"])
@pytest.mark.parametrize("fields", IGNORED, ids=str)
def test_a_box_that_the_authors_ignore_is_no_error_and_no_thing(tmp_path, fields, fault):
    [frame] = omni3d.read(with_truck(tmp_path, **fields, **fault)).frames
    scene = frame.scene("o")
    assert [thing.kind for thing in scene.things] == ["car", "pedestrian", "pedestrian"]
    assert [seen.share for thing, seen in scene.views[0].seen.items() if thing.kind == "truck"] == [0]


@pytest.mark.parametrize(
    "fields",
    [
        {"truncation": 0.98},
        {"visibility": 0.02},
        {"depth_error": 0.5},
        {"depth_error": math.nan},
        {"bbox2D_proj": [370, -60, 440, 300]},
        {"bbox2D_trunc": [-1] * 4, "bbox2D_proj": [370, -60, 440, 299]},
        {"image_id": 1.0},
    ],
    ids=str,
)
def test_a_box_just_within_their_limits_is_kept(tmp_path, fields):
    [frame] = omni3d.read(with_truck(tmp_path, **fields)).frames
    assert len(frame.scene("o").things) == 4


def test_the_things_of_a_photo_that_may_be_sideways_are_not_asked_about(tmp_path, caplog):
    file = write_omni3d(tmp_path, lambda content: content["images"][0].update(src_flagged=True))
    families = {made.item.categories["family"] for made in questions(f"omni3d:{file}", n=12)}
    assert "homography" in families and families <= {"homography", "point_tracking", "camera_intrinsics"}
    assert "1 of the photos" in caplog.text and "src_flagged" in caplog.text


def test_a_source_keeps_the_fingerprint_that_its_unfinished_corpora_have(tmp_path):
    def change(content):
        content["images"][0]["src_flagged"] = True
        changes = ({"visibility": 0}, {"valid3D": False, "bbox2D_trunc": -1}, {"bbox2D_trunc": -1}, {"truncation": 1})
        for row, fields in zip(content["annotations"], changes, strict=True):
            row.update(fields)

    file = write_omni3d(tmp_path, change)
    (tmp_path / "street/a.png").write_bytes(b"A size that no encoder decides")
    assert fingerprint(file) == "56e06e2e3cdf"  # Recorded from the reader that held all in memory.


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_order_of_the_lists_and_the_encoding_do_not_matter(tmp_path, encoding):
    before = fingerprint(file := write_omni3d(tmp_path))
    content = json.loads(file.read_text()) | {"about": {"images": []}, "categories": [{"id": 1}], "count": 4}
    file.write_text(json.dumps(content, sort_keys=True, indent=1), encoding=encoding)
    assert fingerprint(file) == before


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda text: text[:-300], "is not valid JSON"),
        (lambda text: text.replace('"images":', '"images"'), "a colon is missing"),
        (lambda text: text.replace("annotations", "labels"), "has no list `annotations`"),
        (lambda text: "[]", "has no list `images`"),
        (lambda text: "", "has no list `images`"),
    ],
)
def test_a_file_that_is_broken_or_of_another_kind_is_refused(tmp_path, spoil, expected):
    file = write_omni3d(tmp_path)
    file.write_text(spoil(file.read_text()))
    assert expected in problem_with(f"omni3d:{file}")


def test_memory_does_not_grow_with_the_annotations(tmp_path, monkeypatch):
    monkeypatch.setattr("spatial_tasks.files.json_lines._PIECE", 4096)

    def peak_bytes(times):
        file = write_omni3d(tmp_path, lambda content: content.update(annotations=content["annotations"] * times))
        tracemalloc.start()
        try:
            [frame] = omni3d.read(file).frames
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert len(list(frame.labels)) == 4 * times and len(pickle.dumps(frame)) < 2000
        return peak

    assert peak_bytes(250) < peak_bytes(25) + 200_000  # Holding them would take 5 kB each.


def test_the_temporary_file_outlives_a_workers_copy_and_goes_with_the_source(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    file = write_omni3d(tmp_path)
    assert "Set TMPDIR" in problem_with(f"omni3d:{file}")
    scratch.mkdir()
    [frame] = omni3d.read(file).frames
    assert pickle.loads(pickle.dumps(frame)).fingerprint() == frame.fingerprint()
    gc.collect()
    assert len(list(scratch.iterdir())) == 1
    del frame
    gc.collect()
    assert list(scratch.iterdir()) == []
