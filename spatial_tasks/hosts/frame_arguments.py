"""The arguments with which the hosts' wrappers choose a video's frames, each under a name of its own."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.options import TaskOptions

_MAY_BE_CEILINGS = ("max_frames", "max_frame_num")
"""They limit what a rate gives, in a wrapper that takes its number as `nframes`. In any other, they are the number."""
COUNTS = (
    *("max_frames_num", "max_num_frames", "num_frames", "num_frame", "nframes", "nframe", "num_frm", "num_segments"),
    *("num_video_frames", "fixed_num_frames", "video_max_frames", *_MAY_BE_CEILINGS),
)
RATES = ("fps", "video_fps", "target_fps")
_FOR_NATIVE = {"pass_video_url": "true", "video_llm": "true", "is_qwen3_vl": "true", "modality": "video"}
"""What a wrapper does only with a video, by the value that asks for it."""


class FrameArguments:
    def __init__(self, arguments: Mapping[str, Any], wrapper: type) -> None:
        """Take all of the arguments that a wrapper of that class is given."""
        self._given = {name: value for name, value in arguments.items() if str(value) != "None"}
        self._counts = {name: _count(value) for name, value in self._given.items() if name in COUNTS}
        self._ceilings = _MAY_BE_CEILINGS if "nframes" in _defaults(wrapper) else ()
        self.names = [name for name in self._given if name in (*COUNTS, *RATES)]
        """Those that give a number or a rate."""

    @classmethod
    def of(cls, wrapper: object) -> "FrameArguments":
        """Return those that a wrapper was built with, as far as they differ from its defaults."""
        defaults = _defaults(type(wrapper))
        names = (name for name in defaults if name in (*COUNTS, *RATES, *_FOR_NATIVE))
        values = {name: getattr(wrapper, name, defaults[name]) for name in names}
        return cls({name: value for name, value in values.items() if value != defaults[name]}, type(wrapper))

    def frames(self) -> int | None:
        """Return the number of frames that they ask for, if it is not the default and we could give it."""
        asked = [count for name, count in self._counts.items() if not self._allows(name, TaskOptions.frames)]
        frames = min(asked, default=0)
        return frames if 1 <= frames <= TaskOptions.MOST_FRAMES else None

    def agree_with(self, frames: int) -> list[str]:
        """Return those of the `names` that are obeyed if the model gets so many frames."""
        return [name for name in self._counts if self._allows(name, frames)]

    def check_obeyed(self, options: TaskOptions, task: str) -> None:
        """Refuse one that a task with these options, which has videos, would not follow."""
        for name, value in self._given.items():
            if name in COUNTS and name not in self.agree_with(options.frames):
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

    def _allows(self, name: str, frames: int) -> bool:
        return self._counts[name] >= frames if name in self._ceilings else self._counts[name] == frames


def _count(value: object) -> int:
    """Return 0 for what is no number of frames, such as -1 for all of them."""
    return int(str(value)) if re.fullmatch(r"[0-9]{1,9}", str(value)) else 0


def _defaults(wrapper: type) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    for base in reversed(wrapper.__mro__):
        if inspect.isfunction(constructor := vars(base).get("__init__")):
            defaults |= {name: one.default for name, one in inspect.signature(constructor).parameters.items()}
    return defaults
