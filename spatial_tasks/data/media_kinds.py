"""Which of a user's files are videos.

The name decides whether a task has video, since a task is loaded and scored without its media.
"""

import struct
from itertools import islice

from PIL import Image

from spatial_tasks.data.images import ImageError
from spatial_tasks.data.local import Found
from spatial_tasks.data.timeline import packets_of, video_stream

PHOTO_ENDINGS = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
_ANIMATIONS = (".gif", ".apng")
_CONTAINERS = """
    3g2 3gp 3gp2 3gpp amv asf avi bik dav divx dv dvr-ms f4v flc fli flv gxf insv ismv ivf lrv m2p m2t m2ts m4v mj2 mk3d
    mkv mod mov mp4 mpe mpeg mpg mqv mts mxf nsv nut ogg ogm ogv qt rm rmvb smk swf tod trp ts vob vro webm wm wmv wtv
    xvid y4m
"""
_RAW_STREAMS = "264 265 266 av1 avc h261 h263 h264 h265 h266 hevc m1v m2v mjpeg mjpg mpv obu vc1 vvc"
_VIDEOS = (*_ANIMATIONS, *(f".{suffix}" for suffix in f"{_CONTAINERS} {_RAW_STREAMS}".split()))
_MAY_MOVE = ("GIF", "PNG", "WEBP")  # The further images of a JPEG or a TIFF are previews or pages.


class WrongKindError(ImageError):
    """The file is whole, but must be renamed or converted. The message says which."""


def is_video(path: str) -> bool:
    """Go by the name alone. It is true of any GIF, though a still one is shown as an image."""
    return path.lower().endswith(_VIDEOS)


def has_frames(file: Found) -> bool:
    """Say whether the file is to be sampled as a video."""
    if not file.name.lower().endswith(_ANIMATIONS):
        return is_video(file.name)
    form, moves = _header(file)
    return moves or form is None


def check_name(file: Found) -> None:
    """Refuse a video or an animation that would be shown as its first frame, or be called no image."""
    form, moves = _header(file)
    if moves and form == "WEBP":
        raise WrongKindError("it is an animated WebP, which PyAV cannot play: convert it to a GIF or an MP4")
    if is_video(file.name):
        return
    if moves:
        raise WrongKindError(f"it is an animation: end its name with {'.gif' if form == 'GIF' else '.apng'}")
    if form is None and _plays(file):
        raise WrongKindError("it is a video: end its name with a video's suffix, such as .mp4")


def _header(file: Found) -> tuple[str | None, bool]:
    """Return an image's format, and whether it is animated. The format is None if Pillow cannot open it."""
    try:
        with file.open() as opened, Image.open(opened) as image:
            return image.format, image.format in _MAY_MOVE and getattr(image, "is_animated", False)
    except (OSError, SyntaxError, ValueError, IndexError, struct.error, Image.DecompressionBombError):
        return None, False


def _plays(file: Found) -> bool:
    try:
        with video_stream(file) as stream:
            return len(list(islice(packets_of(stream), 2))) == 2
    except ImageError:
        return False
