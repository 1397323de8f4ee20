"""What a user may set of a task, from Python or through the environment."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from spatial_tasks import environment
from spatial_tasks.errors import SpatialTasksError, did_you_mean

ADDED_TEXTS = ("system_prompt", "pre_prompt", "post_prompt")
"""What a user may add to the authors' prompt: a system turn, or a line before or after it in the user's turn."""
VIDEO_OPTIONS = ("frames", "timestamps", "video")
"""Those that only a task with video files follows."""
SHOWN_OPTIONS = (*VIDEO_OPTIONS, "max_pixels", *ADDED_TEXTS)
"""Those that change what a model is shown."""

_FEWEST_PIXELS = 28 * 28
_SEED_IN_REVISION = re.compile(r"seed-(\d+):")


class _Recorded(Protocol):
    @property
    def settings(self) -> Mapping[str, int | bool | str]: ...

    @property
    def data_revision(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class TaskOptions:
    """Values are checked and put in normal form, so a path may be given as text and a tuple as a list."""

    MOST_FRAMES: ClassVar[int] = 1000

    frames: int = 30
    """How many frames of each video the model sees."""
    timestamps: bool = False
    """Whether each frame has its time drawn on it."""
    video: Literal["frames", "native"] = "frames"
    """Whether those frames reach the model as separate images, or through its own input for video."""
    max_pixels: int | None = None
    """Each image and frame is shrunk to at most this many pixels."""
    test_seed: int = 0
    """Which set of questions a generated test has."""
    items: tuple[str, ...] | Path | None = None
    """The questions to ask: their ids, or a file with one id a line. None asks all."""
    system_prompt: str = ""
    pre_prompt: str = ""
    """A line before the authors' prompt, in the user's turn."""
    post_prompt: str = ""
    """A line after it."""
    task_path: tuple[Path, ...] = ()
    """The user's own task files, or their folders."""
    data_root: Path | None = None
    """The folder with the user's own copies of benchmarks, each in a folder of its name."""
    set_by_variables: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The options that came from the environment. Messages name their variables."""
    set_by_keywords: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    def __post_init__(self) -> None:
        for name, option in _OPTIONS.items():
            given = getattr(self, name)
            try:
                object.__setattr__(self, name, option.checked(given))
            except ValueError as error:
                raise SpatialTasksError(f"{self.name_of(name)} is {given!r}. {error}") from None

    @classmethod
    def from_environment(cls, **given: Any) -> "TaskOptions":
        """Return the options that are `given`, with the others as the environment has them."""
        for name in given:
            if name not in _OPTIONS:
                advice = did_you_mean(name, _OPTIONS) or f"The options are {', '.join(_OPTIONS)}."
                raise SpatialTasksError(f"A task has no option named {name!r}. {advice}")
        found: dict[str, Any] = {}
        for name, option in _OPTIONS.items():
            if option.variable and name not in given and environment.variable(option.variable).strip():
                found[name] = environment.variable(option.variable)
        return cls(**found, **given, set_by_variables=frozenset(found), set_by_keywords=frozenset(given))

    @classmethod
    def of(cls, origin: _Recorded) -> "TaskOptions":
        """Return the options that a Record was made under, with all of the task's questions.

        Only `task_path` and `data_root` come from the environment, since they say where files are on this machine.
        """
        seed = _SEED_IN_REVISION.match(origin.data_revision)
        return cls.from_environment(
            frames=origin.settings.get("frames", cls.frames),
            timestamps=origin.settings.get("timestamps", cls.timestamps),
            video=origin.settings.get("video", cls.video),
            max_pixels=origin.settings.get("max_pixels"),
            test_seed=int(seed[1]) if seed else cls.test_seed,
            items=None,
            **{name: origin.settings.get(name, "") for name in ADDED_TEXTS},
        )

    @property
    def added_texts(self) -> dict[str, str]:
        """Those of `ADDED_TEXTS` that are set."""
        return {name: getattr(self, name) for name in ADDED_TEXTS if getattr(self, name)}

    @property
    def video_settings(self) -> dict[str, int | bool | str]:
        """What the Records of a task with video files say of them. They name the way only if it is not the default."""
        settings: dict[str, int | bool | str] = {"frames": self.frames, "timestamps": self.timestamps}
        if self.video == "native":
            settings["video"] = self.video
        return settings

    def changed(self, names: Iterable[str]) -> list[str]:
        """Return those of these options that are not at their defaults."""
        return [name for name in names if getattr(self, name) != getattr(TaskOptions, name)]

    def with_default_frames(self, frames: int) -> "TaskOptions":
        """Return the options for a task that has its own number of frames, which the user's number overrides."""
        is_chosen = "frames" in self.set_by_variables | self.set_by_keywords or self.frames != TaskOptions.frames
        return self if is_chosen else replace(self, frames=frames)

    def without_added_texts(self) -> "TaskOptions":
        """Return the options for uses that ask no model, such as scoring a table of replies."""
        return replace(self, system_prompt="", pre_prompt="", post_prompt="")

    def with_task_files(self, files: Iterable[Path]) -> "TaskOptions":
        return replace(self, task_path=(*self.task_path, *files))

    def keywords_over(self, others: "TaskOptions") -> dict[str, Any]:
        """Return what `from_environment` must be given to ask questions in this way, where it would give `others`."""
        names = {name for name in _OPTIONS if name != "items" and getattr(self, name) != getattr(others, name)}
        names |= self.set_by_keywords & {"frames"}  # The usual number need not be the task's own.
        return {name: getattr(self, name) for name in _OPTIONS if name in names}

    def name_of(self, option: str) -> str:
        """Name an option as the user set it: by its variable, or by its keyword."""
        return _OPTIONS[option].variable if option in self.set_by_variables else f"`{option}`"


def variable_of(option: str) -> str:
    return _OPTIONS[option].variable


def prompt_variables() -> list[str]:
    """Name the variables that are set, of those that change what a model is shown."""
    variables = (_OPTIONS[name].variable for name in SHOWN_OPTIONS)
    return [name for name in variables if name and environment.variable(name).strip()]


def switch(value: object) -> bool:
    """Read a setting that is on or off. Raise ValueError, with the remedy, for anything else."""
    word = str(value).strip().lower()
    if word not in ("0", "1", "false", "true"):
        raise ValueError("Set it to 1 or 0.")
    return word in ("1", "true")


def _whole_number(value: object) -> int | None:
    if isinstance(value, str | Integral) and re.fullmatch(r"[0-9]{1,40}", str(value).strip()):
        return int(value)
    return None


def _frames(value: object) -> int:
    count = _whole_number(value)
    if count is None or not 1 <= count <= TaskOptions.MOST_FRAMES:
        raise ValueError(f"Set it to a count from 1 to {TaskOptions.MOST_FRAMES}.")
    return count


def _video(value: object) -> str:
    way = str(value).strip().lower()
    if way not in ("frames", "native"):
        raise ValueError("Set it to frames or native.")
    return way


def _max_pixels(value: object) -> int | None:
    if value is None:
        return None
    count = _whole_number(value)
    if count is None or count < _FEWEST_PIXELS:
        raise ValueError(f"Set it to one number from {_FEWEST_PIXELS} up, such as 307200 for 640 by 480 pixels.")
    return count


def _seed(value: object) -> int:
    seed = _whole_number(value)
    if seed is None:
        raise ValueError("Give a whole number from 0, or unset it for the seed 0.")
    return seed


def _text(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise ValueError("Give one text.")
    return value.strip()


def _path(value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("Give a path.")
    return Path(value).expanduser().absolute()


def _path_or_none(value: object) -> Path | None:
    return None if value is None else _path(value)


def _paths(value: object) -> tuple[Path, ...]:
    if value is None:
        return ()
    if isinstance(value, str):
        return tuple(_path(place) for place in value.split(os.pathsep) if place)
    if isinstance(value, Iterable):
        return tuple(map(_path, value))
    return (_path(value),)


def _items(value: object) -> tuple[str, ...] | Path | None:
    if value is None or isinstance(value, str | os.PathLike):
        return _path_or_none(value)
    ids = list(value) if isinstance(value, Iterable) else []
    if not ids or not all(isinstance(id_, str | Integral) and not isinstance(id_, bool) for id_ in ids):
        raise ValueError("Give a list of one or more ids, or the path of a file with one id a line.")
    return tuple(dict.fromkeys(str(id_).strip() for id_ in ids))


class _Option(NamedTuple):
    variable: str
    checked: Callable[[object], object]
    """Returns a value in normal form, or raises ValueError with the remedy."""


_OPTIONS = {
    "frames": _Option("SPATIAL_TASKS_FRAMES", _frames),
    "timestamps": _Option("SPATIAL_TASKS_TIMESTAMPS", switch),
    "video": _Option("SPATIAL_TASKS_VIDEO", _video),
    "max_pixels": _Option("SPATIAL_TASKS_MAX_PIXELS", _max_pixels),
    "test_seed": _Option("SPATIAL_TASKS_SEED", _seed),
    "items": _Option("SPATIAL_TASKS_ITEMS", _items),
    "system_prompt": _Option("SPATIAL_TASKS_SYSTEM_PROMPT", _text),
    "pre_prompt": _Option("", _text),
    "post_prompt": _Option("SPATIAL_TASKS_POST_PROMPT", _text),
    "task_path": _Option(environment.TASK_PATH, _paths),
    "data_root": _Option("SPATIAL_TASKS_DATA", _path_or_none),
}
