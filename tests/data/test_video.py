"""Which frames of a video are taken, when they are shown, and how they are kept."""

import os
import tracemalloc

import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.data.local import Found
from spatial_tasks.data.video import Sampling, SamplingInTime, decoded_frames, sampled_frames
from spatial_tasks.options import TaskOptions
from support.clips import SHADES, clip, grey, shades
from support.files import write
from support.layouts import video


@pytest.fixture
def frames(tmp_path):
    def sample(data, name="clip", **sampling):
        path = write(tmp_path / "source" / name, data) if data else tmp_path / "source" / name
        return [frame.decoded() for frame in sampled_frames(Found(path), Sampling(**sampling), tmp_path / "frames")]

    return sample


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
    short = Found(write(tmp_path / "clip.mp4", video(SHADES[:20])))
    decoded, cached = (sampled_frames(short, Sampling(3), tmp_path) for _ in range(2))
    assert decoded == cached
    assert [frame.moment for frame in cached] == [pytest.approx((seconds, 2)) for seconds in (0.5, 1, 1.5)]


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts"])
def test_an_uneven_rate_is_sampled_evenly_in_time_except_for_sibench(tmp_path, container):
    times_ms = [*range(0, 1800, 20), *range(1800, 19_800, 1800)]
    data = clip(map(grey, SHADES), container, times_ms=[5000 + time for time in times_ms])
    uneven = Found(write(tmp_path / "clip", data))
    in_time, by_index = (sampled_frames(uneven, sampling(8), tmp_path) for sampling in (SamplingInTime, Sampling))
    duration = in_time[0].moment.duration
    assert 18 < duration < 19.81  # Containers differ in how long the last frame stays.
    on_screen = [89 + int(step * duration / 9 / 1.8) for step in range(1, 9)]
    assert [frame.moment.seconds for frame in in_time] == pytest.approx([times_ms[one] / 1000 for one in on_screen])
    assert shades(frame.decoded() for frame in in_time) == pytest.approx([SHADES[one] for one in on_screen], abs=6)
    assert shades(frame.decoded() for frame in by_index) == pytest.approx(SHADES[11:89:11], abs=6)


@pytest.mark.parametrize("count", [4, 9, 30])
def test_a_constant_rate_gives_sibenchs_frames_though_its_times_are_rounded(tmp_path, count):
    data = clip(map(grey, SHADES), "matroska", times_ms=[round(number * 1001 / 30) for number in range(100)], rate=30)
    even = Found(write(tmp_path / "clip", data))
    assert decoded_frames(even, SamplingInTime(count)) == decoded_frames(even, Sampling(count))


def test_the_cache_never_gives_one_videos_frames_to_another(frames, tmp_path, monkeypatch):
    assert shades(frames(video([20] * 5), "a.mp4", frames=1))[0] < 30
    assert shades(frames(video([220] * 5), "b.mp4", frames=1))[0] > 200
    os.utime(write(tmp_path / "source/a.mp4", video([120] * 5)), ns=(1, 1))
    assert shades(frames(None, "a.mp4", frames=1))[0] == pytest.approx(120, abs=5)
    monkeypatch.setattr("av.open", None)
    assert shades(frames(None, "b.mp4", frames=1))[0] > 200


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
    plain = video(SHADES[:10])
    titled = plain.replace(b"VideoHandler", "空间推理视频".encode("gbk"))
    assert titled != plain
    assert shades(frames(titled, "titled", frames=3)) == shades(frames(plain, frames=3))


def test_a_long_video_takes_a_few_bytes_for_each_frame(tmp_path):
    def peak(length):
        long = Found(write(tmp_path / "clip", clip([grey(0, (16, 16))] * length, codec="mpeg4")))
        tracemalloc.start()
        decoded_frames(long, SamplingInTime(2))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)  # What is imported on first use is not counted.
    assert peak(5000) - peak(100) < 24 * 5000
