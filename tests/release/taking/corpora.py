"""Corpora that a release generated: of each kind, one that is finished and one that is not."""

import shutil
from pathlib import Path

from PIL import Image

from support.files import encoded, write

# It takes 47 questions and 32 photos to make two parts. Small photos keep those small, as rendered rooms are not.
_OF_PHOTOS = "generate --n 47 --seed 1 --source photos:photos --family homography --processes 1"
_RENDERED = "generate --n 2 --seed 1 --family counting,relative_position --processes 1"


def _chessboard(dark):
    squares = bytes(160 if (x + y) % 2 else 60 + dark for y in range(4) for x in range(5))
    return encoded(Image.frombytes("L", (5, 4), squares).resize((120, 96), Image.Resampling.NEAREST))


def corpora(release):
    """The command of each, but for its folder. The unfinished one lacks its first part."""
    if not release.shows("spatial-tasks generate"):
        return {}
    for number in range(32):
        write(Path(f"photos/{number}.png"), _chessboard(dark=number))
    lines = {name: f"{_OF_PHOTOS} --format {name}" for name in ("items", "trl", "qwen", "verl")}
    lines["rendered"] = _RENDERED
    for name, line in lines.items():
        release.command(f"{line} --output half-{name} --shard 1/2")
        shutil.copytree(f"half-{name}", f"whole-{name}")
        release.command(f"{line} --output whole-{name}")
    return lines


def corpus_calls(release, lines):
    calls = {}
    for name, line in lines.items():
        calls |= release.call(f"{line} --output whole-{name}")
        calls |= release.call(f"leaks whole-{name} --task my_bench", {"SPATIAL_TASKS_PATH": "./mine"})
    if lines:
        calls |= release.call("check generated", {"SPATIAL_TASKS_PATH": "./whole-items"})
    return calls
