"""Which changed images count as copies, and which do not."""

from functools import cache
from random import Random

import pytest
from PIL import Image, ImageOps, ImageStat

from spatial_tasks.checks.leaks.fingerprints import FingerprintIndex, fingerprint, fingerprints_of_copies
from support.files import encoded, shared


def padded(image, colour, centering=(0.5, 0.5)):
    return ImageOps.pad(image, (max(image.size),) * 2, color=colour, centering=centering)


def cropped(image, left, top, right, bottom):
    width, height = image.size
    return image.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))


CHANGES = {
    "black bars": lambda image: padded(image, "black"),
    "white bars": lambda image: padded(image, "white"),
    "bars of CLIP's mean": lambda image: padded(image, (122, 116, 104)),
    "bars of its own mean": lambda image: padded(image, tuple(map(round, ImageStat.Stat(image).mean))),
    "one bar": lambda image: padded(image, "black", centering=(0, 0)),
    "cropped all round": lambda image: cropped(image, 0.02, 0.02, 0.02, 0.02),
    "cropped on one side": lambda image: cropped(image, 0, 0, 0.04, 0),
    "grey": lambda image: image.convert("L"),
    "all at once": lambda image: ImageOps.mirror(padded(cropped(image, 0.03, 0.01, 0, 0.02), "black")).convert("L"),
}


def texture(seed):
    return Image.frombytes("RGB", (16, 12), Random(seed).randbytes(576)).resize((480, 360), Image.Resampling.BICUBIC)


def index_of(images):
    return FingerprintIndex([fingerprints_of_copies(encoded(image, "JPEG", quality=95)) for image in images])


def matches(index, image):
    return set(index.close_to(fingerprint(encoded(ImageOps.contain(image, (336, 336)), "JPEG"))))


@cache
def real_photos():
    files = sorted(file for ending in ("jpg", "png") for file in shared("data").rglob(f"*.{ending}"))
    return [ImageOps.contain(Image.open(file).convert("RGB"), (640, 640)) for file in files]


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_texture_matches_its_original_alone(change):
    index = index_of(map(texture, range(4)))
    found = [matches(index, CHANGES[change](texture(seed))) for seed in range(6)]
    assert found == [{0}, {1}, {2}, {3}, set(), set()]


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_photo_matches_its_original_alone(change):
    index = index_of(real_photos())
    found = [matches(index, CHANGES[change](photo)) for photo in real_photos()]
    assert found == [{number} for number in range(len(found))]


def test_a_crop_with_another_object_in_it_is_no_copy():
    other = cropped(texture(0), 0.02, 0.02, 0.02, 0.02)
    other.paste("red", (200, 150, 250, 200))
    assert matches(index_of([texture(0)]), other) == set()


def drawing(x):
    image = Image.new("RGB", (480, 320), "white")
    image.paste("blue", (x, 100, x + 120, 220))
    return image


def test_a_shape_that_moved_on_a_plain_background_is_no_crop():
    assert matches(index_of([drawing(100)]), drawing(80)) == set()


def test_a_drawing_is_found_padded_with_its_own_background():
    assert matches(index_of([drawing(100), drawing(300)]), padded(drawing(100), "white")) == {0}
