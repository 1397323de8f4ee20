"""Users' own copies, loose files on the Hub, and decoding."""

import stat
import zipfile

import numpy as np
import pytest
from PIL import Image, ImageFile

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import get_benchmark, spatialmqa
from spatial_tasks.data.images import ImageError, check_image, decode_image
from spatial_tasks.files.locations import relative_path
from support.files import colour_of, encoded, png_of, publish_hard, write, zipped
from support.servers import Response

PATH = "MMIU/a/1.png"


def pixel(path=PATH, benchmark="spatialscore_2025"):
    return get_benchmark(benchmark).media().open(path)[0].getpixel((0, 0))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (f"dataset/{PATH}", png_of(PATH)),
        (PATH, png_of(PATH)),
        (f"SpatialScore/dataset/{PATH}", png_of(PATH)),
        ("SpatialScore.zip", zipped({f"dataset/{PATH}": png_of(PATH), f"__MACOSX/dataset/{PATH}": b""})),
        ("my copy.zip", zipped({"top\\dataset\\MMIU\\.\\a\\1.png": png_of(PATH)})),
    ],
)
def test_own_copies_are_read_in_place(annotations, hub, tmp_path, name, content):
    write(annotations / "spatialscore" / name, content)
    assert pixel() == colour_of(PATH)
    assert hub.requests == []
    assert not (tmp_path / "cache").exists()


def test_what_the_copy_lacks_is_fetched_and_the_other_editions_archive_is_ignored(annotations, hub):
    write(annotations / "spatialscore/SpatialScore_benchmark.zip", zipped({PATH: png_of("2026")}))
    write(annotations / "spatialscore/dataset/own.png", png_of("mine"))
    publish_hard(hub, zipped({PATH: png_of(PATH), "own.png": png_of("theirs")}))
    assert (pixel(), pixel("own.png")) == (colour_of(PATH), colour_of("mine"))


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (zipped({PATH: png_of(PATH)})[:-30], "is cut off"),
        (zipped({f"x/{PATH}": b"1", f"y/{PATH}": b"2"}), "could be"),
    ],
)
def test_an_unusable_zip_is_named(annotations, archive, message):
    write(annotations / "spatialscore/SpatialScore.zip", archive)
    with pytest.raises(SpatialTasksError, match=rf"SpatialScore\.zip: .*{message}.* Replace it with a good copy\.$"):
        pixel()


@pytest.mark.parametrize("path", ["../x.png", "a/../../x.png", "/x.png", "C:\\x.png", "./C:/x.png", "a\\..\\x", ""])
def test_paths_cannot_leave_their_folder(path):
    with pytest.raises(ValueError, match="does not stay inside"):
        relative_path(path)


def test_members_that_climb_out_or_are_links_are_never_used(hub, tmp_path):
    link = zipfile.ZipInfo(f"dataset/{PATH}")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    publish_hard(hub, zipped({f"../../{PATH}": png_of(PATH), f"/{PATH}": png_of(PATH), link: b"../elsewhere"}))
    with pytest.raises(SpatialTasksError, match="Missing media"):
        pixel()
    assert list(tmp_path.rglob("*.png")) == []


def test_loose_files_are_downloaded_once_and_absent_ones_are_all_named(hub):
    paths = [f"images/{number}.jpg" for number in range(12)]
    hub.commit(spatialmqa.HUB_REPO, {path: png_of(path) for path in paths[:10]}, spatialmqa.REVISION)
    with pytest.raises(SpatialTasksError, match=r"Missing media: images/10\.jpg, images/11\.jpg\."):
        get_benchmark("spatialmqa").media().prepare(paths)
    assert pixel(paths[3], "spatialmqa") == colour_of(paths[3])
    assert (len(hub.paths(method="HEAD")), len(hub.paths())) == (12, 10)


def test_only_a_damaged_file_that_we_fetched_is_to_be_deleted(annotations, hub):
    write(annotations / "spatialmqa/images/own.jpg", b"damaged")
    hub.commit(spatialmqa.HUB_REPO, {"images/fetched.jpg": b"damaged"}, spatialmqa.REVISION)
    remedies = r"own\.jpg \(it is not an image\)\. Replace it with a good copy\. .*fetched\.jpg \([\w ]+\)\. Delete it"
    with pytest.raises(SpatialTasksError, match=remedies):
        get_benchmark("spatialmqa").media().prepare(["images/own.jpg", "images/fetched.jpg"])


def test_a_loose_file_with_the_wrong_hash_is_not_kept(hub, tmp_path):
    hub.commit(spatialmqa.HUB_REPO, {"images/1.jpg": png_of("1")}, spatialmqa.REVISION)
    hub.interfere = lambda request, response: Response(200, png_of("2"), response.headers)
    with pytest.raises(SpatialTasksError, match="checksum"):
        pixel("images/1.jpg", "spatialmqa")
    assert list(tmp_path.rglob("*.jpg")) == []


@pytest.mark.parametrize("function", [check_image, decode_image])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_a_cut_off_image_is_refused_even_where_the_host_allows_them(monkeypatch, function, format):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    data = encoded(Image.effect_noise((200, 200), 50).convert("RGB"), format)
    with pytest.raises(ImageError):
        function(data[: len(data) * 9 // 10])
    assert ImageFile.LOAD_TRUNCATED_IMAGES


def test_a_16_bit_depth_map_keeps_its_contrast():
    depth_mm = Image.fromarray(np.array([[0, 1000, 5000]], dtype=np.uint16))
    assert np.asarray(decode_image(encoded(depth_mm)))[0].tolist() == [[0] * 3, [51] * 3, [255] * 3]


@pytest.mark.parametrize(
    ("image", "format", "expected"),
    [
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("RGB", (8, 8), "red").convert("P"), "PNG", (255, 0, 0)),
        (Image.new("L", (8, 8), 9), "PNG", (9, 9, 9)),
        (Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", (0, 255, 255)),
    ],
)
def test_every_mode_becomes_rgb(image, format, expected):
    assert decode_image(encoded(image, format)).getpixel((0, 0)) == expected


def test_exif_orientation_is_neither_applied_nor_passed_on():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = decode_image(encoded(Image.new("RGB", (8, 4)), "JPEG", exif=exif))
    assert (image.size, dict(image.getexif())) == ((8, 4), {})
