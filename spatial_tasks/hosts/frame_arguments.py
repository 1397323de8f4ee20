"""The arguments with which the hosts' wrappers choose a video's frames, each under a name of its own."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.options import TaskOptions

COUNTS = (
    *("max_frames_num", "max_num_frames", "num_frames", "num_frame", "nframes", "nframe"),
    *("num_video_frames", "fixed_num_frames"),
)
_CEILINGS = ("max_frames", "max_frame_num", "video_max_frames")
RATES = ("fps", "video_fps", "target_fps")
_FOR_NATIVE = {"pass_video_url": "true", "video_llm": "true", "is_qwen3_vl": "true", "modality": "video"}
"""What a wrapper does only with a video, by the value that asks for it."""


def is_of_frames(name: str) -> bool:
    return name in (*COUNTS, *_CEILINGS, *RATES)


def frames_asked(arguments: Mapping[str, Any]) -> int | None:
    """Return the number of frames that a wrapper's arguments ask for, if they name one that we could give."""
    counts = _whole_numbers(arguments, COUNTS)
    lower_ceilings = [number for number in _whole_numbers(arguments, _CEILINGS) if number < TaskOptions.frames]
    frames = min(counts + lower_ceilings, default=0)
    return frames if 1 <= frames <= TaskOptions.MOST_FRAMES else None


def check_obeyed(arguments: Mapping[str, Any], options: TaskOptions, task: str) -> None:
    """Refuse an argument that a task with these options, which has videos, would not follow."""
    for name, value in arguments.items():
        if value is None or str(value) == "None":
            continue
        number = _whole_number(value)
        is_above = name in _CEILINGS and (number is None or options.frames > number)
        if is_above or (name in COUNTS and options.frames != number):
            problem = f"gives the model {options.frames} frames of each video"
            remedy = "Leave it out, or give the same number in SPATIAL_TASKS_FRAMES, or from Python as `frames`"
        elif name in RATES:
            problem = "takes the same number of frames from every video"
            remedy = "Leave it out, and give that number in SPATIAL_TASKS_FRAMES, or from Python as `frames`"
        elif _FOR_NATIVE.get(name) == str(value).lower() and options.video != "native":
            problem = "sends a video's frames as separate images"
            remedy = "Leave it out, or set SPATIAL_TASKS_VIDEO=native"
        else:
            continue
        raise SpatialTasksError(f"The model has {name}={value}, but {task} {problem}. {remedy}.")


def set_in(wrapper: object) -> dict[str, Any]:
    """Return those of these arguments that a wrapper was built with, as far as they differ from its defaults."""
    defaults: dict[str, Any] = {}
    for base in reversed(type(wrapper).__mro__[:-1]):
        defaults |= {name: one.default for name, one in inspect.signature(base).parameters.items()}
    names = (name for name in defaults if is_of_frames(name) or name in _FOR_NATIVE)
    values = {name: getattr(wrapper, name, defaults[name]) for name in names}
    return {name: value for name, value in values.items() if value != defaults[name]}


def _whole_numbers(arguments: Mapping[str, Any], names: tuple[str, ...]) -> list[int]:
    numbers = (_whole_number(arguments.get(name)) for name in names)
    return [number for number in numbers if number is not None]


def _whole_number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,9}", str(value)) else None
