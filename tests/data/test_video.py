import os
import sys

import numpy as np
import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.data import video as video_module
from spatial_tasks.data.images import ImageError
from spatial_tasks.data.local import Found
from spatial_tasks.data.video import Sampling, sampled_frames
from spatial_tasks.options import TaskOptions
from support.files import write
from support.layouts import video

SHADES = [number * 37 % 250 for number in range(100)]  # Neighbours differ widely.


@pytest.fixture
def frames(tmp_path):
    def sample(data, name="clip", **sampling):
        path = write(tmp_path / "source" / name, data) if data else tmp_path / "source" / name
        return [frame.decoded() for frame in sampled_frames(Found(path), Sampling(**sampling), tmp_path / "frames")]

    return sample


def shades(images):
    return [image.convert("L").getpixel((30, 30)) for image in images]


def test_sibenchs_indices():
    assert Sampling().indices(30) == list(range(30))
    assert Sampling(3).indices(100) == [25, 50, 75]


@pytest.mark.parametrize("count", [3, 30])
@pytest.mark.parametrize(
    "form",
    [
        {},
        {"container": "matroska"},
        {"container": "webm", "codec": "libvpx-vp9"},
        {"container": "avi", "codec": "mpeg4"},
        {"container": "mov"},
        {"times_ms": [number**2 + 20 * number for number in range(100)]},
    ],
    ids=["mp4", "mkv", "webm", "avi", "fragmented", "variable rate"],
)
def test_the_right_frames_in_every_container(frames, form, count):
    expected = [SHADES[index] for index in Sampling(count).indices(100)]
    assert shades(frames(video(SHADES, **form), frames=count)) == pytest.approx(expected, abs=6)


@pytest.mark.parametrize("length", [1, 9])
def test_a_short_clip_shows_every_frame_in_order(frames, length):
    seen = [round(shade / 25) for shade in shades(frames(video(range(0, 25 * length, 25)), frames=16))]
    assert (len(seen), seen, set(seen)) == (16, sorted(seen), set(range(length)))


def test_frames_have_their_times_from_the_cache_too(tmp_path):
    clip = Found(write(tmp_path / "clip.mp4", video(SHADES[:20])))
    decoded, cached = (sampled_frames(clip, Sampling(3), tmp_path) for _ in range(2))
    assert decoded == cached
    assert [frame.moment for frame in cached] == [pytest.approx((seconds, 2)) for seconds in (0.5, 1, 1.5)]


def test_rotation_metadata_is_applied(frames):
    [image] = frames(video([0] * 5, rotation=90), frames=1)
    assert image.size == (48, 64)
    assert image.convert("L").getpixel((44, 4)) > 200  # A quarter turn clockwise takes the top left to the top right.


def test_timestamps_are_drawn_only_when_asked(frames):
    data = video([90] * 20, size=(320, 240))
    assert np.ptp(np.asarray(frames(data, frames=2)[0])) < 5
    first, second = (np.asarray(image) for image in frames(None, frames=2, timestamps=True))
    assert np.ptp(first[:30]) > 200 and np.ptp(first[60:]) < 5 and (first != second).any()


def test_the_cache_never_gives_one_videos_frames_to_another(frames, tmp_path, monkeypatch):
    assert shades(frames(video([20] * 5), "a.mp4", frames=1))[0] < 30
    assert shades(frames(video([220] * 5), "b.mp4", frames=1))[0] > 200
    os.utime(write(tmp_path / "source/a.mp4", video([120] * 5)), ns=(1, 1))
    assert shades(frames(None, "a.mp4", frames=1))[0] == pytest.approx(120, abs=5)
    monkeypatch.setattr("av.open", None)
    assert shades(frames(None, "b.mp4", frames=1))[0] > 200


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_a_cut_off_video_is_refused(frames, container):
    data = video(SHADES, container=container)
    with pytest.raises(ImageError):
        frames(data[: len(data) * 6 // 10])


@pytest.mark.parametrize(("name", "value"), [("FRAMES", "0"), ("FRAMES", "many"), ("TIMESTAMPS", "maybe")])
def test_unusable_settings(monkeypatch, name, value):
    monkeypatch.setenv(f"SPATIAL_TASKS_{name}", value)
    with pytest.raises(SpatialTasksError, match=f"SPATIAL_TASKS_{name} is"):
        TaskOptions.from_environment()


def test_an_unwritable_cache_is_not_blamed_on_the_video(everything, monkeypatch, tmp_path):
    monkeypatch.setenv("SPATIAL_TASKS_CACHE", str(write(tmp_path / "a file", b"")))
    with pytest.raises(SpatialTasksError, match=r"^Cannot write to"):
        get_benchmark("sibench").media().prepare(["data_sampled_video/VSI/v.mp4"])


def test_a_title_that_is_not_utf_8(frames):
    clip = video(SHADES[:10])
    titled = clip.replace(b"VideoHandler", "空间推理视频".encode("gbk"))
    assert titled != clip
    assert shades(frames(titled, "titled", frames=3)) == shades(frames(clip, frames=3))


def test_a_long_videos_packets_are_not_all_held_at_once(frames, monkeypatch):
    alive, timing = [], video_module._TIMING

    def counting(packet):
        alive.append(sys.getrefcount(counting.first) if counting.first else 0)
        counting.first = counting.first or packet
        return timing(packet)

    counting.first = None
    monkeypatch.setattr(video_module, "_TIMING", counting)
    frames(video(SHADES), frames=1)
    assert (len(alive), alive[-1]) == (100, 2)  # Only this function still has the first.
