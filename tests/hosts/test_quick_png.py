"""What is handed to the hosts has exactly the decoded pixels."""

import copy
import io
import pickle

import numpy as np
import pytest
from PIL import Image, ImageDraw

from spatial_tasks.data.image_files import image_file
from spatial_tasks.data.images import decode_image
from spatial_tasks.hosts.lmms import quick_png
from support.files import encoded, write

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (37, 53, 3), np.uint8))


def reopened(image, format="PNG"):
    again = Image.open(io.BytesIO(encoded(image, format)))
    assert again.format == format
    return again


def test_each_image_of_a_question_keeps_its_own_pixels(monkeypatch):
    originals = [NOISE, NOISE.rotate(90, expand=True), Image.new("RGB", (1, 1), (1, 2, 3))]
    images = quick_png.quick_to_save(originals)
    monkeypatch.setattr(Image.Image, "save", None)  # Pillow's own encoder is not used.
    for original, image in zip(originals[::-1], images[::-1], strict=True):
        again = reopened(image)
        assert (again.mode, again.size, again.tobytes()) == ("RGB", original.size, original.tobytes())


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image.thumbnail((20, 20)),
        lambda image: image.paste("red", (0, 0, 9, 9)),
        lambda image: image.putpixel((0, 0), (1, 1, 1)),
        lambda image: ImageDraw.Draw(image).line([0, 0, 30, 30], "red"),
        lambda image: image.putalpha(9),
    ],
)
def test_a_wrappers_change_in_place_is_saved(change):
    image, expected = quick_png.quick_to_save([NOISE.copy()])[0], NOISE.copy()
    reopened(image)
    change(image)
    change(expected)
    assert reopened(image).tobytes() == expected.tobytes() != NOISE.tobytes()


def test_copies_other_formats_and_very_large_files_are_left_to_pillow(monkeypatch, tmp_path):
    [image] = quick_png.quick_to_save([decode_image(encoded(NOISE))])
    assert encoded(image, "JPEG") == encoded(NOISE, "JPEG")
    for twin in (pickle.loads(pickle.dumps(image)), copy.deepcopy(image), image.convert("RGB")):
        assert reopened(twin).tobytes() == NOISE.tobytes()
    image.save(tmp_path / "a.png")
    monkeypatch.setattr(quick_png, "_HOST_LIMIT", 10)
    assert encoded(image) == encoded(NOISE) == (tmp_path / "a.png").read_bytes()


def turned():
    exif = Image.Exif()
    exif[0x112] = 6
    return encoded(NOISE, "JPEG", exif=exif)


@pytest.mark.parametrize(
    ("name", "data", "is_used_as_it_is"),
    [
        ("a.JPG", encoded(NOISE, "JPEG"), True),
        ("a.png", encoded(NOISE), True),
        ("no_suffix", encoded(NOISE, "JPEG"), False),
        ("turned.jpg", turned(), False),
        ("clear.png", encoded(Image.new("RGBA", (9, 9))), False),
        ("depth.png", encoded(Image.fromarray(np.arange(900, dtype=np.uint16).reshape(30, 30))), False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_for_vlmevalkit_shows_the_same_however_it_is_opened(tmp_path, name, data, is_used_as_it_is):
    from PIL import ImageOps

    image = decode_image(data, write(tmp_path / name, data))
    file = image_file(image, "mmsi")
    assert (file == tmp_path / name) == is_used_as_it_is
    assert file.suffix.lower() in (".jpg", ".png")
    assert ImageOps.exif_transpose(Image.open(file)).tobytes() == image.tobytes()
