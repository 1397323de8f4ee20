"""Shrinking images, and the questions that must keep theirs at full size."""

from collections import Counter

import pytest
from PIL import Image

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.data.image_files import Moment, StoredImage, images_checksum
from spatial_tasks.data.shrinking import shrunk
from spatial_tasks.item import Item
from spatial_tasks.tasks import load_task
from support.files import encoded


def stored(size, format="PNG", mode="RGB", **fields):
    return StoredImage(encoded(Image.new(mode, size), format), "a test", **fields)


@pytest.mark.parametrize(
    ("size", "max_pixels", "expected"),
    [
        ((1280, 960), 640 * 480, (640, 480)),
        ((90, 160), 3600, (45, 80)),
        ((100, 100), 9999, (99, 99)),
        ((5000, 2), 784, (784, 1)),
    ],
)
def test_the_shape_is_kept_within_the_limit(size, max_pixels, expected):
    assert shrunk(stored(size), max_pixels).decoded().size == expected


def test_a_small_image_is_not_touched():
    image = stored((40, 30), "WEBP")
    assert shrunk(image, 1200) is image


@pytest.mark.parametrize(
    ("format", "mode", "suffix"),
    [("JPEG", "RGB", ".jpg"), ("JPEG", "CMYK", ".jpg"), ("PNG", "RGBA", ".png"), ("WEBP", "RGB", ".png")],
)
def test_a_jpeg_stays_one_and_a_frame_keeps_its_time(tmp_path, format, mode, suffix):
    small = shrunk(stored((80, 60), format, mode, moment=Moment(1.5, 9), path=tmp_path / "large"), 1200)
    assert (small.plain_suffixes[0], small.moment, small.path) == (suffix, Moment(1.5, 9), None)


@pytest.mark.parametrize(("follows_exif", "size"), [(True, (30, 40)), (False, (40, 30))])
def test_a_photo_is_turned_as_it_is_at_full_size(follows_exif, size):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = StoredImage(encoded(Image.new("RGB", (80, 60)), "JPEG", exif=exif), "a test", follows_exif=follows_exif)
    assert shrunk(photo, 1200).decoded().size == size


def test_the_checksum_follows_the_original_and_the_size_but_not_the_encoder(monkeypatch):
    image, other = stored((80, 60), "JPEG"), stored((80, 60), "JPEG", "L")
    small = shrunk(image, 1200)
    assert len({images_checksum([one]) for one in (image, small, shrunk(image, 900), shrunk(other, 1200))}) == 4
    monkeypatch.setattr("spatial_tasks.data.altered._QUALITY", 50)
    again = shrunk(image, 1200)
    assert again.data != small.data and images_checksum([again]) == images_checksum([small])


def test_a_damaged_image_is_named():
    with pytest.raises(SpatialTasksError, match=r"a\.png .*not an image"):
        shrunk(StoredImage(b"nothing", "a.png"), 1200)


FIRED = [
    "How many pixels wide is the cat?",
    "Is the gap wider than 40px?",
    "Is the object at 320,180 red?",
    "猫的宽度是多少像素?",
    {"question": "How wide is the cat?", "kind": "number", "gold": 40, "unit": "px"},
    "How deep is the area (588, 433, 713, 529), in meters?",
    "Which 3D box fits [0.0, 0.0, 765.9, 12.5]? A: (-0.3, -0.2, 1.6)",
    "What is at (218,392)?",
    "What is at \uff08218\uff0c392\uff09?",
    "What is at (3, 7)?",
    "What is at 218, 392?",
    "What is in <box>120 45 300 200</box>?",
    'What is at <point x="218" y="392">?',
    'What is in {"left": 12, "top": 40}?',
    "What is in row 120, column 340?",
    "What is inside [10, 20, 80, 20, 80, 90, 10, 90]?",
    {"options": {"A": '{"translation_dx": -95.8}', "B": '{"translation_dx": 6.1}'}},
    {"question": "Point to the cat.", "gold": "120, 45"},
    {"raw": {"prompt": "Look at [120, 45, 300, 200]. What is it?"}},
    "What is the x coordinate of the cat's nose?",
    "What is the area of the bounding box of the cat?",
    "What is the image's resolution?",
    "The photo is 640x480. Where is the cat?",
    "What is at [0.4, 0.3]? The width of the input RGB image is 854.",
    "Estimate the focal length.",
    "What is cy?",
    "With K = [[500, 0, 320], [0, 500, 240], [0, 0, 1]], how deep is the cat in meters?",
    "Which homography fits?",
    "Which transformation matrix turns the first image into the second?",
    "What is the optical flow of the car?",
]
SPARED = [
    "Is the flower left of the bus number 260?",
    "Are there 2, 3 or 4 chairs?\n(1) two\n(2) three",
    {"options": {"A": "1,200", "B": "15", "C": "30"}},
    {"options": {"A": "[1, 3, 2, 4]", "B": "2, 1, 4, 3"}},
    "Is the desk 120 x 200 cm?",
    "Is the picture frame 30 cm wide?",
    "What happens at 12, 15 seconds?",
    "Is the face pixelated?",
    "Which bounding box touches the outermost pixels of the kite, A or B?",
    "What is in [0.73, 0.36, 0.94, 0.62], where the corners are (0, 0) and (1., 1.)?",
    "What is the normalised x coordinate of the cat?",
    "Is the lamp at (-0.34, 0.24, 1.62)?",
    "Is the car at [331.1, 1052.5, 0.6], in meters?",
    "Is the car at (12.5, 40) m on the map?",
    "Is the car at x=12, y=40, z=1?",
    "Is the extrinsic transformation matrix [[0.9, 0.1, 0.2, 23.4], [0, 0, 0, 1]]?",
    "In the camera coordinate system, +Y is up. Did the camera move along the X-axis?",
    "In the car's intrinsic frame of reference, where is the dog?",
    "What is the horizontal field of view in degrees?",
]


@pytest.mark.parametrize("question", FIRED + SPARED, ids=str)
def test_which_questions_speak_in_pixels(question):
    fields = {"question": question} if isinstance(question, str) else question
    item = Item(**{"id": "1", "question": "Which?", "kind": "phrase", "gold": "cat", "cluster": "1"} | fields)
    assert get_benchmark("items").speaks_in_pixels(item) == (question in FIRED)


def test_the_2026_edition_knows_from_its_sub_tasks(everything):
    task = load_task("spatialscore")
    found = {item.categories["sub_task"] for item in task.items.values() if task.benchmark.speaks_in_pixels(item)}
    assert found == {"Homography Matrix", "Camera Intrinsics"}


def test_a_solved_example_in_pixels_keeps_the_whole_prompt_at_full_size(everything, monkeypatch):
    task = load_task("spatialmqa_1shot")
    monkeypatch.setattr(task.benchmark, "speaks_in_pixels", lambda item: item.question == "Where is thing 2?")
    verdicts = [task.condition.speaks_in_pixels(item) for item in task.items.values()]
    assert verdicts == ["Where is thing 2?" in task.prompt(item).text for item in task.items.values()]
    assert any(verdicts)


def test_on_real_rows_the_kinds_that_speak_in_pixels(real_data):
    task = load_task("spatialscore_hard")
    found = Counter(item.raw["source"] for item in task.items.values() if task.benchmark.speaks_in_pixels(item))
    assert found == {"VGBench": 165, "MMIU": 52, "cvbench": 26}
