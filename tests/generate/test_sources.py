"""Questions from annotated photos and from plain ones."""

import json
import math
import re

import cv2
import numpy as np
import pytest
from PIL import Image

from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.naming import numbered
from spatial_tasks.generate.sources import kitti, omni3d
from spatial_tasks.generate.stream import ask
from spatial_tasks.training.corpus.plan import Plan
from support.annotated import (
    STREET,
    about_y,
    omni3d_row,
    outline,
    problem_with,
    questions,
    texture,
    write_kitti,
    write_omni3d,
)
from support.files import encoded, shared, write


def answer(item):
    return item.options[item.gold] if item.options else item.gold


def test_real_kitti_boxes_project_onto_their_2d_boxes():
    misses = []
    for frame in kitti.read(shared("data/scenes3d/kitti")).frames:
        [view] = frame.scene("k").views
        for thing, sighting in view.seen.items():
            pixels = view.camera.project(thing.corners)
            left, top, right, bottom = np.abs(np.subtract([*pixels.min(axis=0), *pixels.max(axis=0)], sighting.box))
            # A walker's 2D box follows the body, and so is narrower than the 3D box.
            misses.append(max(top, bottom, max(left, right) / (5 if thing.kind == "pedestrian" else 1)))
    assert len(misses) == 6 and max(misses) < 2.5


def check_against(made, scene, truth):
    """Check a question against each outlined thing's centre and height, which `truth` gives for its 2D box."""
    [view], item = scene.views, made.item
    known = {name: truth(view.seen[thing].box) for thing, name in numbered(scene, view).names.items()}
    last, family = item.question.split(". ")[-1], item.categories["family"]
    things = [known[name] for name in re.findall(r"object \d", last)]
    if family.startswith("absolute"):
        (centre, height), other = things[0], things[-1][0]
        value = {"depth": math.hypot(*centre), "distance": math.dist(centre, other), "size": height}[family[9:]]
        said = item.gold if item.kind == "length" else float(re.search(r"([\d.]+) m", answer(item) + last)[1])
        assert (said == pytest.approx(value, abs=0.06)) == (item.gold != "no"), item
    elif family == "relative_position":
        asked, other = things[:: -1 if "which side of" in last else 1]
        side = "left" if asked[0][0] < other[0][0] else "right"
        assert (side in (answer(item) if item.options else last)) == (item.gold != "no"), item
    elif item.options:
        measure = (lambda n: known[n][1]) if family == "relative_size" else (lambda n: math.hypot(*known[n][0]))
        assert answer(item) == (min if re.search("closer|nearer|less|smaller", last) else max)(
            item.options.values(), key=measure
        )


CHECKED = (
    "absolute_depth",
    "absolute_distance",
    "absolute_size",
    "relative_position",
    "relative_depth",
    "relative_size",
)


def test_the_real_nuscenes_frame_gives_right_questions(tmp_path):
    folder = shared("data/scenes3d/nuscenes")
    given = json.loads((folder / "nus_infos_mono3d.coco.json").read_text())
    images = [
        one | {"file_path": one["file_name"].split("/")[-1], "K": one["cam_intrinsic"]} for one in given["images"]
    ]
    rows = []
    for one in given["annotations"]:
        *centre, width, length, height, turn = one["bbox_cam3d"]
        [intrinsics] = (image["K"] for image in images if image["id"] == one["image_id"])
        rows.append(
            omni3d_row(
                one["image_id"], one["category_name"], centre, (width, height, length), about_y(turn), intrinsics
            )
        )
    file = write(tmp_path / "nuscenes.json", json.dumps({"images": images, "annotations": rows}).encode())

    def truth(box):
        own = min(given["annotations"][5:10], key=lambda one: math.dist(one["bbox"][:2], box[:2]))
        assert math.dist(own["bbox"][:2], box[:2]) < 8
        return own["bbox_cam3d"][:3], own["bbox_cam3d"][5]

    [frame] = omni3d.read(file, folder).frames
    asked = questions(f"omni3d:{file}", *CHECKED, images=folder)
    # All are 15 m away. The two people crouch in boxes of 1.7 m, so only the cones have heights, which are alike.
    assert {made.item.categories["family"] for made in asked} == set(CHECKED) - {"relative_depth", "relative_size"}
    assert not any(re.search(r"1\.7\d m tall", made.item.question) for made in asked)
    for made in asked:
        check_against(made, frame.scene("omni3d-0"), truth)
    # One of the three cones is behind a pedestrian, so only the pedestrians can be counted.
    counts = [ask(frame.scene(str(seed)), FAMILIES["counting"]) for seed in range(12)]
    assert {(made.item.gold, "pedestrians" in made.item.question) for made in counts if made} == {(2, True)}


def test_two_spellings_of_a_class_are_one_kind(tmp_path):
    def rename(content):
        content["annotations"][1]["category_name"] = "Caf\u00e9_table"
        content["annotations"][3]["category_name"] = "cafe\u0301  table"

    [frame] = omni3d.read(write_omni3d(tmp_path, rename)).frames
    assert [label.kind for label in frame.labels] == ["car", "café table", "truck", "café table"]


@pytest.mark.parametrize("kind", ["kitti", "omni3d"])
def test_both_formats_give_right_questions(tmp_path, kind):
    path = write_kitti(tmp_path) if kind == "kitti" else write_omni3d(tmp_path)
    plan = Plan(200, 0, f"{kind}:{path}", CHECKED)

    def truth(box):
        _, centre, size, _ = min(STREET, key=lambda one: abs(outline(np.array([one[1]]))[0] - (box[0] + box[2]) / 2))
        return centre, size[1]

    asked = list(plan.questions(0))
    assert {made.item.categories["family"] for made in asked} == set(CHECKED)
    assert len({(made.item.question, made.item.media) for made in asked}) == len(asked) < 200
    for made in asked:
        check_against(made, plan.album.frames[0].scene(f"{kind}-0"), truth)
        if made.item.categories["family"].startswith("absolute"):
            assert re.search(r"Object \d is [\d.]+ m (tall|from the camera)\.", made.item.question)


def test_kitti_things_face_as_their_turn_says(tmp_path):
    [frame] = kitti.read(write_kitti(tmp_path)).frames
    fronts = [thing.axes[0] for thing in frame.scene("k").things]
    assert np.allclose(fronts, [(1, 0, 0), (0, -1, 0), (0, 1, 0), (-1, 0, 0)], atol=0.01)
    assert all(np.linalg.det(thing.axes) > 0.99 for thing in frame.scene("k").things)


def test_up_is_found_for_a_camera_that_is_tilted(tmp_path):
    [frame] = omni3d.read(write_omni3d(tmp_path, tilt=cv2.Rodrigues(np.array([0.1, 0, 0.05]))[0])).frames
    assert [thing.centre[2] for thing in frame.scene("o").things] == pytest.approx([-one[1][1] for one in STREET])


def test_existence_is_asked_only_where_another_photo_gives_the_other_answer(tmp_path):
    source = f"kitti:{write_kitti(tmp_path, [STREET, STREET[1:2]] * 7)}"
    asked = [made.item for made in questions(source, "existence")]
    assert {item.gold for item in asked} == {"yes", "no"} and not any("pedestrian" in item.question for item in asked)
    assert all((int(item.cluster[-2:]) % 2 == 0) == (item.gold == "yes") for item in asked)


def test_nothing_is_counted_beside_a_region_that_is_not_labelled(tmp_path):
    source = f"kitti:{write_kitti(tmp_path, [[*STREET, ('Pedestrian', (2, 0.7, 5), (0.6, 1.7, 0.6), 0)]])}"
    assert [made.item.gold for made in questions(source, "counting")] == [3]
    with (tmp_path / "label_2/000000.txt").open("a") as file:
        file.write("DontCare -1 -1 -10 5 5 20 20 -1 -1 -1 -1000 -1000 -1000 -10\n")
    assert questions(source, "counting") == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (" 3.20 ", " ", "row 3: it has 13 numbers"),
        (" 3.20 ", " 3,20 ", "row 3: could not convert"),
        (" 3.20 ", " nan ", "row 3: it has a number that is not finite"),
        (" 3.20 ", " -3.20 ", "row 3: one of its boxes has no positive size"),
        (" 3.20 ", " 320 ", "row 3: its 3D box is 320 long, and lengths must be in metres"),
        (" -5.00 ", " 5.00 ", "row 1: its 3D box does not project onto its 2D box"),
    ],
)
def test_a_bad_kitti_label_is_named_by_file_and_row(tmp_path, caplog, old, new, expected):
    file = write_kitti(tmp_path, [STREET] * 2) / "label_2/000001.txt"
    file.write_text(file.read_text().replace(old, new))
    assert f"{file}, {expected}" in (message := problem_with(f"kitti:{tmp_path}")) and "--skip-bad" in message
    assert {made.item.cluster for made in questions(f"kitti:{tmp_path}", n=9, skip_bad=True)} == {"kitti-0-000000"}
    assert expected in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_kitti_files_read_alike_as_windows_saves_them(tmp_path, encoding):
    before = [made.item for made in questions(f"kitti:{write_kitti(tmp_path)}", n=20)]
    for file in tmp_path.rglob("*.txt"):
        file.write_bytes(f"{file.read_text()}\n".replace("\n", " \r\n").encode(encoding))
    assert [made.item for made in questions(f"kitti:{tmp_path}", n=20)] == before


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("dimensions", [7, 3.2, 2.5], "bbox3D_cam is not the box"),
        ("center_cam", [1, 2], "field center_cam"),
        ("center_cam", [1, 2, math.nan], "finite"),
        ("R_cam", [[1, 0, 0]] * 3, "not a rotation"),
        ("image_id", 7, "no image has the id 7"),
        ("category_name", None, "field category_name"),
    ],
)
def test_a_bad_omni3d_annotation_is_named_by_file_and_row(tmp_path, key, value, expected):
    file = write_omni3d(tmp_path, lambda content: content["annotations"][2].update({key: value}))
    assert f"{file}, annotations, row 3" in (message := problem_with(f"omni3d:{file}")) and expected in message


@pytest.mark.parametrize(
    "unknown",
    [
        {"valid3D": False, "center_cam": -1, "dimensions": [-1] * 3, "R_cam": -1},
        *({name: 0} for name in ("lidar_pts", "segmentation_pts", "visibility")),
        {"depth_error": 0.7},
        {"category_name": "dontcare"},
        {"bbox2D_tight": [385, 120, 430, 150]},  # Half of the 3D box's height.
    ],
)
def test_a_doubtful_omni3d_box_is_no_error_and_is_not_asked_about(tmp_path, unknown):
    [frame] = omni3d.read(write_omni3d(tmp_path, lambda content: content["annotations"][2].update(unknown))).frames
    [view] = frame.scene("o").views
    assert len(view.seen) == 4 and sorted(thing.kind for thing in view.clear) == ["car", "pedestrian", "pedestrian"]
    assert view.is_complete == ("category_name" not in unknown)


def test_a_photo_of_another_size_than_its_annotations_is_refused(tmp_path):
    file = write_omni3d(tmp_path, lambda content: content["images"][0].update(width=1280))
    assert "a.png has the size (640, 240), and its annotations are for (1280, 240)" in problem_with(f"omni3d:{file}")


def test_plain_photos_give_homographies_that_matched_points_confirm(tmp_path):
    image, turned = texture(size=(900, 1400)), Image.Exif()
    turned[274] = 6
    write(tmp_path / "trip/één (1).JPG", encoded(image, "JPEG", exif=turned))
    write(tmp_path / "blank.png", encoded(Image.new("RGB", (300, 300))))
    for name in ("._hidden.jpg", "corpus/images/a.jpg", "corpus/.generation/plan.json"):
        write(tmp_path / name, b"no image")
    asked = questions(f"photos:{tmp_path}", n=12)
    assert {made.item.categories["family"] for made in asked} == {"homography", "point_tracking"}
    assert len({made.item.cluster for made in asked}) == 1
    for made in (made for made in asked if made.item.options and "homography" in made.item.id):
        first, second = (np.asarray(drawing.draw()) for drawing in made.drawings.values())
        assert first.shape == (658, 1024, 3) and "1024 by 658" in made.item.question
        misses = {
            label: cv2.absdiff(cv2.warpPerspective(first, np.array(json.loads(text)), (1024, 658)), second).mean()
            for label, text in made.item.options.items()
        }
        assert [label for label, miss in misses.items() if miss < 5] == [made.item.gold]


def test_a_damaged_photo_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)  # As after lmms-eval is imported.
    write(tmp_path / "cut.png", encoded(texture())[:200])
    assert f"{tmp_path / 'cut.png'} cannot be read as an image" in problem_with(f"photos:{tmp_path}")
