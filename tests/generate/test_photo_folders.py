"""Which of a folder's files are taken as photos."""

from spatial_tasks.generate.sources import photos
from support.annotated import problem_with
from support.files import write


def names_in(folder):
    return [frame.name for frame in photos.read(folder).frames]


def test_links_are_followed_and_each_photo_is_taken_once(tmp_path, caplog):
    for name in ("mine/z/own.jpg", "disk/trip/far.jpg", "disk/single.png", "beside/private.jpg"):
        write(tmp_path / name, b"")
    links = {
        "mine/trip": "disk/trip",
        "mine/trip again": "disk/trip",
        "mine/single.png": "disk/single.png",
        "mine/a": "mine/z",
        "mine/best.jpg": "mine/z/own.jpg",
        "mine/z/top": "mine",
        "mine/up": ".",
        "disk/trip/back": "mine",
        "shortcut": "mine",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    expected = ["single.png", "trip/far.jpg", "z/own.jpg"]
    assert (names_in(tmp_path / "mine"), names_in(tmp_path / "shortcut"), caplog.text) == (expected, expected, "")


def test_links_that_lead_nowhere_are_counted(tmp_path, caplog):
    write(tmp_path / "a.jpg", b"")
    (tmp_path / "disk").symlink_to(tmp_path / "unplugged")
    (tmp_path / "itself").symlink_to(tmp_path / "itself")
    assert names_in(tmp_path) == ["a.jpg"]
    assert f"cannot be opened are left out: 2, such as {tmp_path / 'disk'}" in caplog.text


def test_photos_in_other_formats_are_counted_until_they_are_converted(tmp_path, caplog):
    for name in ("a.HEIC", "trip/b.heic", "trip/c.CR2", "notes.txt", "._a.HEIC"):
        write(tmp_path / name, b"")
    message = problem_with(f"photos:{tmp_path}")
    assert "(.cr2, .heic) are left out: 3" in message and "Convert them to JPEG" in message
    write(tmp_path / "a.jpg", b"")
    assert names_in(tmp_path) == ["a.jpg"]
    assert f"left out: 2, such as {tmp_path / 'trip/b.heic'}" in caplog.text
