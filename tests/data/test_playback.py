"""A video's frames look as a player shows them, and a damaged video is refused."""

import io
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageChops

from spatial_tasks.data.images import ImageError
from spatial_tasks.data.local import Found
from spatial_tasks.data.playback import take_by_seeking
from spatial_tasks.data.timeline import survey, video_stream
from spatial_tasks.data.video import SamplingInTime, decoded_frames
from support.clips import SHADES, animation, clip, grey, shades
from support.files import encoded, write

GREYS = [grey(shade) for shade in SHADES[:40]]
NOISE = [Image.fromarray(one) for one in np.random.default_rng(0).integers(0, 256, (24, 48, 64, 3), np.uint8)]


@pytest.fixture
def play(tmp_path):
    def sample(data, name="clip", frames=3):
        return decoded_frames(Found(write(tmp_path / name, data)), SamplingInTime(frames))

    return sample


def pixels(frames):
    return [frame.decoded() for frame in frames]


def marked():
    """Its top left corner is white."""
    image = grey(0)
    image.paste("white", (0, 0, 16, 16))
    return image


def white_corner(image):
    places = {"top left": (4, 4), "top right": (-5, 4), "bottom left": (4, -5), "bottom right": (-5, -5)}
    [name] = (name for name, place in places.items() if image.getpixel(place)[0] > 200)
    return name


def with_matrix(mp4, a, b, c, d):
    at = mp4.index(b"tkhd") + 44
    return mp4[:at] + struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16) + mp4[at + 20 :]


def packets(data):
    with av.open(io.BytesIO(data)) as file:
        return [packet for packet in file.demux(video=0) if packet.size]


def test_an_ordinary_frame_is_pyavs_pixels_as_pillows_default_jpeg(play):
    data = clip(NOISE)
    with av.open(io.BytesIO(data)) as file:
        expected = [encoded(frame.to_image(), "JPEG") for frame in file.decode()]
    assert [frame.data for frame in play(data)] == expected[6::6]


@pytest.mark.parametrize(
    ("matrix", "size", "corner"),
    [
        ((1, 0, 0, 1), (64, 48), "top left"),
        ((-1, 0, 0, 1), (64, 48), "top right"),
        ((1, 0, 0, -1), (64, 48), "bottom left"),
        ((-1, 0, 0, -1), (64, 48), "bottom right"),
        ((0, 1, 1, 0), (48, 64), "top left"),
        ((0, 1, -1, 0), (48, 64), "top right"),
        ((0, -1, 1, 0), (48, 64), "bottom left"),
        ((0, -1, -1, 0), (48, 64), "bottom right"),
    ],
)
def test_every_display_matrix_is_applied(play, matrix, size, corner):
    for image in pixels(play(with_matrix(clip([marked()] * 4), *matrix))):
        assert (image.size, white_corner(image)) == (size, corner)


def test_side_data_that_pyav_has_no_name_for(play):
    enhancement = b"\0\0\0\1\x06\x04\x08\xb4\x00\x50\x00data\x80"  # An LCEVC message.
    data = b"".join(enhancement + bytes(packet) for packet in packets(clip(GREYS, "h264")))
    assert shades(pixels(play(data))) == pytest.approx(SHADES[10:40:10], abs=6)


@pytest.mark.parametrize(("shape", "width"), [("2/1", 128), ("3/4", 48), ("127/128", 64)])
@pytest.mark.parametrize("container", ["mp4", "h264"])
def test_pixels_are_made_square(play, container, shape, width):
    data = clip(GREYS[:4], container, sample_aspect_ratio=Fraction(shape))
    assert {image.size for image in pixels(play(data))} == {(width, 48)}


def test_the_containers_pixel_shape_wins_and_comes_before_turning(play):
    data = clip([marked()] * 4, sample_aspect_ratio=Fraction(3, 4))
    at = data.index(b"pasp") + 4
    data = data[:at] + struct.pack(">2i", 2, 1) + data[at + 8 :]
    [image] = pixels(play(with_matrix(data, 0, 1, -1, 0), frames=1))
    assert (image.size, white_corner(image)) == ((48, 128), "top right")


@pytest.mark.parametrize(
    ("yuv", "settings"),
    [
        ((100, 102, 205), {}),
        ((100, 102, 205), {"colorspace": 6}),
        ((85, 112, 205), {"colorspace": 1}),
        ((92, 108, 205), {"colorspace": 9}),
        ((98, 99, 215), {"color_range": 2}),
        ((80, 109, 215), {"colorspace": 1, "color_range": 2}),
    ],
    ids=["untagged", "BT.601", "BT.709", "BT.2020", "full range", "full BT.709"],
)
def test_colours_follow_the_videos_matrix_and_range(play, yuv, settings):
    planes = np.repeat(np.uint8(yuv), [64 * 48, 32 * 24, 32 * 24]).reshape(72, 64)
    frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
    [image] = pixels(play(clip([frame], "matroska", "ffv1", **settings), frames=1))
    assert image.getpixel((30, 30)) == pytest.approx((220, 44, 46), abs=5)


@pytest.mark.parametrize(
    ("container", "codec"),
    [("mpegts", "libx264"), ("flv", "flv"), ("asf", "wmv2"), ("avi", "libx264"), ("nut", "mpeg4"), ("h264", "libx264")],
)
def test_frames_and_their_times_in_other_containers(play, container, codec):
    frames = play(clip(GREYS, container, codec))
    assert shades(pixels(frames)) == pytest.approx(SHADES[10:40:10], abs=6)
    assert [frame.moment for frame in frames] == [pytest.approx((seconds, 4)) for seconds in (1, 2, 3)]


def test_joined_recordings_of_two_sizes_play_on_at_one_size(play):
    frames = play(clip([grey(100)] * 20, "mpegts") + clip([grey(200, (128, 48))] * 20, "mpegts"))
    assert [frame.moment for frame in frames] == [pytest.approx((seconds, 4)) for seconds in (1, 2, 3)]
    assert {image.size for image in pixels(frames)} == {(64, 48)}
    assert shades(pixels(frames)) == pytest.approx([100, 200, 200], abs=6)
    assert frames[-1].decoded().getpixel((30, 2)) == (0, 0, 0)  # It has bars, and is not squeezed.


def test_a_recording_that_starts_between_key_frames(play):
    data = clip(GREYS, "mpegts", options={"sc_threshold": "0"})
    [frame] = play(data[packets(data)[3].pos :], frames=1)
    assert (frame.moment, *shades([frame.decoded()])) == (pytest.approx((1.4, 2.8)), pytest.approx(SHADES[26], abs=6))


@pytest.mark.parametrize("x264", ["b-pyramid=none", "b-pyramid=normal", "open-gop=1", "interlaced=1"])
@pytest.mark.parametrize("count", [1, 4, 11, 40])
def test_passing_over_frames_changes_no_pixel_of_the_chosen_ones(tmp_path, x264, count):
    pan = [ImageChops.offset(NOISE[0], step, 0) for step in range(40)]
    file = write(tmp_path / "pan.mp4", clip(pan, options={"x264-params": f"bframes=3:b-adapt=0:scenecut=0:{x264}"}))
    with av.open(file) as container:
        every_frame = [frame.to_image() for frame in container.decode()]
    with video_stream(Found(file)) as stream:
        timeline = survey(stream)
    wanted, taken = SamplingInTime(count).choose(timeline), {}
    with video_stream(Found(file)) as stream:
        assert take_by_seeking(stream, timeline, wanted, taken.__setitem__)
    assert [image.tobytes() for image in taken.values()] == [every_frame[index].tobytes() for index in wanted]


def test_packets_that_give_no_frame_are_not_counted(play):
    data = clip(GREYS, "h264", options={"sc_threshold": "0", "bf": "0"})
    from_the_fourth = data[: data.index(b"\0\0\1\x65")] + data[packets(data)[3].pos :]
    assert shades(pixels(play(from_the_fourth))) == pytest.approx(SHADES[19:40:7], abs=6)


@pytest.mark.parametrize("format", ["GIF", "PNG"])
def test_an_animation_has_its_own_times_and_is_shown_on_white(play, format):
    images = [grey(shade).convert("RGBA") for shade in (50, 100, 150)]
    for image in images:
        image.paste((0, 0, 0, 0), (0, 0, 16, 16))
    frames = play(animation(images, format, [100, 500, 400], disposal=1), frames=4)
    assert [frame.moment for frame in frames] == [pytest.approx((seconds, 1)) for seconds in (0.1, 0.1, 0.6, 0.6)]
    assert shades(pixels(frames)) == pytest.approx([100, 100, 150, 150], abs=3)
    assert {white_corner(image) for image in pixels(frames)} == {"top left"}


@pytest.mark.parametrize("end", [b"", b";left over\n"])
def test_a_gif_with_an_untidy_end(play, end):
    data = animation(GREYS)
    assert play(data[:-1] + end) == play(data)


def test_cover_art_is_not_a_video(play):
    cover = encoded(grey(0), "JPEG")
    picture = b"\0image/jpeg\0\3\0" + cover
    tag = b"APIC" + struct.pack(">IH", len(picture), 0) + picture
    size = bytes(len(tag) >> shift & 127 for shift in (21, 14, 7, 0))
    silence = (b"\xff\xfb\x90\x00" + bytes(413)) * 20
    with pytest.raises(ImageError, match="no video stream"):
        play(b"ID3\3\0\0" + size + tag + silence)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nother.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_no_other_file(play, tmp_path, name, text):
    write(tmp_path / "other.ts", clip(GREYS, "mpegts"))
    with pytest.raises(ImageError, match="not a video"):
        play(text.encode(), name)


@pytest.mark.parametrize("container", ["mp4", "matroska", "flv", "avi", "gif"])
def test_a_cut_off_video_is_refused(play, container):
    data = animation(NOISE) if container == "gif" else clip(NOISE, container)
    with pytest.raises(ImageError, match="cut off"):
        play(data[: len(data) * 6 // 10])


@pytest.mark.parametrize(
    ("container", "codec", "settings"),
    [
        ("mp4", "libx264", {"options": {"slices": "3"}}),
        ("mpegts", "mpeg2video", {}),
        ("avi", "mjpeg", {"pix_fmt": "yuvj420p"}),
    ],
)
def test_damage_in_the_middle_is_refused(play, container, codec, settings):
    data = clip(NOISE, container, codec, **settings)
    twelfth = packets(data)[12]
    at = twelfth.pos + twelfth.size // 2
    with pytest.raises(ImageError, match="damaged"):
        play(data[:at] + b"\xff\0" * 20 + data[at + 40 :])


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"version https://git-lfs.github.com/spec/v1", "Git LFS"), (b"<p>", "not a video")],
)
def test_what_is_no_video_is_called_what_it_is(play, data, cause):
    with pytest.raises(ImageError, match=cause):
        play(data, "clip.mp4")
