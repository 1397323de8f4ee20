"""KITTI's photos, labels and calibrations must fit each other."""

import math
import shutil

import pytest
from PIL import Image

from spatial_tasks.generate.sources import kitti
from support.annotated import SIZE, STREET, K, problem_with, questions, write_kitti
from support.files import shared

MEASURED = [[401.3, 0, 322.7], [0, 401.3, 116.2], [0, 0, 1]]
CAR = (1.7, 1.4, 4)
AT_THE_EDGES = [
    STREET,
    [("Car", (7.5, 0.9, 10), CAR, 0), ("Car", (-1, 0.9, 5), CAR, 0)],
    [("Car", (15.5, 0.9, 20), CAR, 0), ("Car", (-1, 1.1, 4), CAR, 0)],
]
KITTI_DAYS = [
    (721.5377, 609.5593, 172.854, (1242, 375)),
    (707.0493, 604.0814, 180.5066, (1224, 370)),
    (718.3351, 600.3891, 181.5122, (1238, 374)),
    (707.0912, 601.8873, 183.1104, (1226, 370)),
    (718.856, 607.1928, 185.2157, (1241, 376)),
]


def resized(factor):
    return lambda image: image.resize((round(image.width * factor), round(image.height * factor)))


def cropped(left=0, top=0, right=0, bottom=0):
    return lambda image: image.crop((left, top, image.width - right, image.height - bottom))


CHANGES = {
    **{f"to {factor:.0%}": resized(factor) for factor in (0.5, 0.85, 0.98, 1.02, 1.15, 2)},
    **{f"cut at its {side}": cropped(**{side: 10}) for side in ("left", "top", "right", "bottom")},
}


def change_photos(root, change, pattern="*"):
    for file in root.glob(f"image_2/{pattern}"):
        with Image.open(file) as image:
            change(image).save(file, compress_level=0)


def set_in_first_row(root, **values):
    file = root / "label_2/000000.txt"
    first, *others = file.read_text().splitlines()
    words = first.split()
    for name, value in values.items():
        words[{"alpha": 3, "turn": 14}[name]] = str(value)
    file.write_text("\n".join([" ".join(words), *others]))


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    ("frames", "intrinsics", "size", "reason"),
    [
        ([STREET], [[721.5377, 0, 609.5593], [0, 721.5377, 172.854], [0, 0, 1]], (1242, 375), "KITTI's photos"),
        ([STREET], K, SIZE, "its principal point is the middle"),
        (AT_THE_EDGES, MEASURED, SIZE, "the 2D boxes are cut off"),
    ],
    ids=["KITTI's camera", "a simulated camera", "another camera"],
)
def test_a_resized_or_cropped_photo_is_refused(tmp_path, frames, intrinsics, size, reason, change):
    assert not kitti.read(write_kitti(tmp_path, frames, intrinsics, size)).problems
    change_photos(tmp_path, CHANGES[change])
    album = kitti.read(tmp_path)
    assert not album.frames and [reason in problem for problem in album.problems] == [True] * len(frames)


@pytest.mark.parametrize("change", [resized(0.85), resized(1.2), cropped(right=70)])
def test_with_no_box_at_an_edge_a_large_change_is_still_refused(tmp_path, change):
    street = [*STREET, ("Car", (12, 0.9, 20), CAR, 0)]
    assert not kitti.read(write_kitti(tmp_path, [street], MEASURED)).problems
    change_photos(tmp_path, change)
    assert "its principal point and the 2D boxes suit" in problem_with(f"kitti:{tmp_path}")


@pytest.mark.parametrize(("focal", "across", "down", "size"), KITTI_DAYS)
def test_each_of_kittis_own_sizes_passes_with_truncated_things(tmp_path, focal, across, down, size):
    album = kitti.read(write_kitti(tmp_path, AT_THE_EDGES, [[focal, 0, across], [0, focal, down], [0, 0, 1]], size))
    assert (len(album.frames), album.problems, album.licence) == (3, [], "cc-by-nc-sa-3.0")


def test_real_frames_pass_until_they_are_resized(tmp_path):
    root = shutil.copytree(shared("data/scenes3d/kitti"), tmp_path / "kitti", copy_function=shutil.copyfile)
    assert len(kitti.read(root).frames) == 3
    change_photos(root, resized(0.85))
    assert "3 of the annotations cannot be used" in problem_with(f"kitti:{root}")


def test_a_resized_photo_can_be_skipped_or_vouched_for(tmp_path, caplog):
    source = f"kitti:{write_kitti(tmp_path, [STREET] * 2)}"
    change_photos(tmp_path, cropped(right=40), "000001.png")
    message = problem_with(source)
    assert "000001.png is 600 by 240 pixels" in message and "use the original" in message and "--skip-bad" in message
    assert {made.item.cluster for made in questions(source, n=9, skip_bad=True)} == {"kitti-0-000000"}
    assert "000001.png is 600 by 240" in caplog.text
    with (tmp_path / "calib/000001.txt").open("a") as file:
        file.write(message.split("`")[1])
    assert len(kitti.read(tmp_path).frames) == 2
    change_photos(tmp_path, resized(0.9), "000001.png")
    assert "its row S_rect_02 says 600 pixels wide" in problem_with(source)


@pytest.mark.parametrize("turn", [3.14, 1.57, -1.57, 0.4, 90])
def test_a_rotation_that_contradicts_alpha_is_refused(tmp_path, turn):
    source = f"kitti:{write_kitti(tmp_path, [STREET] * 2)}"
    set_in_first_row(tmp_path, turn=turn)
    message = problem_with(source)
    assert f"000000.txt, row 1: its rotation_y is {turn}, where its alpha" in message and "write -10" in message
    assert {made.item.cluster for made in questions(source, n=9, skip_bad=True)} == {"kitti-0-000001"}


@pytest.mark.parametrize(
    ("place", "alpha"),
    [
        ((-5, 0.9, 10), -10),
        ((-5, 0.9, 10), 0),  # The file's only alpha, so it is a placeholder.
        ((-5, 0.9, 10), 0.46 - math.tau),
        ((1.5, 0.9, 1), -math.atan2(1.5, 1.27)),  # As KITTI measures it, from its laser scanner.
    ],
)
def test_an_alpha_that_is_unknown_or_near_enough_passes(tmp_path, place, alpha):
    set_in_first_row(write_kitti(tmp_path, [[("Car", place, CAR, 0)]]), alpha=alpha)
    assert len(kitti.read(tmp_path).frames) == 1
