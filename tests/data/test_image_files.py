"""What is handed to the hosts has exactly the decoded pixels."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from spatial_tasks import SpatialTasksError
from spatial_tasks.data.image_files import StoredImage
from support.files import PLACE, encoded, with_position, write

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (37, 53, 3), np.uint8))


def turned():
    exif = Image.Exif()
    exif[0x112] = 6
    return encoded(NOISE, "JPEG", exif=exif)


@pytest.mark.parametrize(
    ("name", "data", "is_plain"),
    [
        ("a.JPG", encoded(NOISE, "JPEG"), True),
        ("a.png", encoded(NOISE), True),
        ("no_suffix", encoded(NOISE, "JPEG"), True),
        ("turned.jpg", turned(), False),
        ("print.jpg", encoded(NOISE.convert("CMYK"), "JPEG"), False),
        ("clear.png", encoded(Image.new("RGBA", (9, 9))), False),
        ("moving.png", encoded(NOISE, save_all=True, append_images=[ImageOps.flip(NOISE)]), False),
        ("depth.png", encoded(Image.fromarray(np.arange(900, dtype=np.uint16).reshape(30, 30))), False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_plain_bytes_and_files_show_the_same_however_they_are_opened(tmp_path, name, data, is_plain):
    stored = StoredImage(data, name, write(tmp_path / name, data))
    decoded, file = stored.decoded(), stored.plain_file("mmsi")
    assert type(decoded) is Image.Image
    assert (stored.plain_bytes() == data, file == tmp_path / name) == (is_plain, is_plain and "." in name)
    assert file.suffix.lower() in (".jpg", ".png")
    for source in (file, io.BytesIO(stored.plain_bytes())):
        assert ImageOps.exif_transpose(Image.open(source)).tobytes() == decoded.tobytes()


def test_bytes_that_are_no_image_are_named():
    with pytest.raises(SpatialTasksError, match=r"here \(it is not an image\)"):
        StoredImage(b"text", "here").plain_bytes()


def png_with_text():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Location", PLACE.decode())
    return with_position(NOISE, "PNG", pnginfo=notes)


@pytest.mark.parametrize(
    "data",
    [
        with_position(NOISE),
        with_position(NOISE, progressive=True, comment=PLACE, restart_marker_blocks=2),
        encoded(NOISE, "JPEG") + with_position(NOISE),  # As a phone appends a depth map or a clip.
        png_with_text() + PLACE,
    ],
    ids=["exif", "progressive", "appended", "png"],
)
def test_a_photos_position_is_dropped_and_its_pixels_are_not_encoded_again(tmp_path, data):
    stored = StoredImage(data, "photo", write(tmp_path / "photo.jpg", data))
    for plain in (stored.plain_bytes(), stored.plain_file("items").read_bytes()):
        assert (PLACE in data, PLACE in plain) == (True, False)
        assert Image.open(io.BytesIO(plain)).tobytes() == stored.decoded().tobytes()
        assert plain[-200:-20] in data
