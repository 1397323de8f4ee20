"""The Run: one model's replies to one task, which is what every analysis starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.specs import default_frames, get_spec, task_names
from spatial_tasks.conditions import Condition, get_condition
from spatial_tasks.options import VIDEO_OPTIONS, TaskOptions
from spatial_tasks.record import Record
from spatial_tasks.run_key import (
    FULL_SIZE,
    OUR_MAX_PIXELS,
    SEEDS,
    RunKey,
    differing,
    key_of,
    our_settings,
    rule_of,
)

OF_THE_MEDIA = (*VIDEO_OPTIONS, OUR_MAX_PIXELS)
"""The settings of ours that shape what a model sees of images and videos."""


@dataclass(frozen=True)
class Subset:
    """The questions of a task that a user chose to score."""

    rule: str
    """How they were chosen, in words."""
    ids: frozenset[str]
    size: int
    """How many there are. That is more than `ids` for a partial run whose data is not at hand."""
    without: frozenset[str] | None = None
    """The ids that were listed to be left out, if any were."""

    @property
    def name(self) -> str:
        return "clean subset" if self.rule == "clean" else "subset"


@dataclass(frozen=True, eq=False)
class Source:
    """Which run this is and where it came from. It holds one Record, so it can be kept for any number of runs."""

    first: Record
    files: tuple[Path, ...]
    n: int
    """How many questions it has replies to."""
    is_trial: bool = False
    """Whether --limit cut it short."""
    argument: int = 0
    """Which of the user's paths it was found in."""
    given: str = ""
    """The name that the user gave to that path."""
    name: str = ""
    """Tells it from the other runs of its task."""
    label: str = ""
    """Names its model and settings across all tasks. Runs that differ only in a seed or condition share one."""
    owner: str = ""
    """What its label has before the brackets."""
    words: Mapping[str, str] = field(default_factory=dict)
    """What its label has in the brackets, by the setting that each describes."""
    subset: Subset | None = None
    is_unfinished: bool = False
    """Whether its command is still running or was stopped, so that these are only the replies saved so far."""
    published_ci95: tuple[float, float] | None = None
    """For an outline of a published run, whose interval cannot be worked out again."""

    def titled(self, task: str) -> str:
        """Return a task's name as a heading over this run's scores, which says so if they are of a subset."""
        return f"{task} ({self.subset.name})" if self.subset else task

    @cached_property
    def key(self) -> RunKey:
        return key_of(self.first, self.first)

    @cached_property
    def facets(self) -> dict[str, str]:
        """The settings of its key that can change a reply, with the defaults of ours that Records leave out."""
        defaults = {}
        if self.has_video:
            defaults["video"] = str(TaskOptions.video)
        if self.is_ours and self.condition.shows_images:
            defaults[OUR_MAX_PIXELS] = FULL_SIZE
        return defaults | self.key.settings()

    @property
    def is_ours(self) -> bool:
        """False for a host's own task, which none of our settings reach."""
        return get_benchmark(self.first.benchmark).is_defined_here

    @property
    def has_video(self) -> bool:
        return "frames" in self.first.settings

    @property
    def command(self) -> str | None:
        return self.key.operational.get("command")

    @property
    def task(self) -> str:
        return self.first.task

    @property
    def model(self) -> str | None:
        return self.first.run.model if self.first.run else None

    @property
    def seed(self) -> int | None:
        """The seed with which its replies were sampled."""
        seed = self.key.sampling.get("seed", "")
        return int(seed) if seed.removeprefix("-").isdecimal() else None

    @property
    def test_seed(self) -> int | None:
        """The seed from which a generated task's questions were made."""
        seed = self.key.sampling.get("test seed")
        return None if seed is None else int(seed)

    @property
    def condition(self) -> type[Condition]:
        return get_condition(self.first.condition)

    @cached_property
    def default_generation(self) -> dict[str, Any]:
        """The generation settings that its task asks for."""
        return _generation_of(self.task)

    def condition_decides(self, setting: str) -> bool:
        """Tell whether its condition changes a setting, as `_cot` does the token limit, or makes it meaningless."""
        if not self.condition.shows_images and (setting in OF_THE_MEDIA or rule_of(setting).is_of_images):
            return True
        if setting == "max_completion_tokens":  # What some endpoints are sent in its place.
            setting = "max_new_tokens"
        return self.default_generation.get(setting) != _generation_of(self.first.plain_task).get(setting)


@dataclass(frozen=True, eq=False)
class Run:
    source: Source
    records: tuple[Record, ...]
    notes: tuple[str, ...] = ()
    """What the files beside its logs add to its summary."""

    @property
    def first(self) -> Record:
        return self.records[0]


def is_same_model(one: Source, two: Source) -> bool:
    """Tell whether two runs are one model under the same settings, apart from task, condition and every seed.

    Runs that record the same are still two models where their labels say so, as for two folders of one endpoint's
    replies. Names that the user gave to different paths, as in sighted=PATH blind=PATH, set nothing apart.
    """
    if not (one.model and two.model):
        return one.label == two.label
    if one.given == two.given and one.label != two.label:
        return False
    return not settings_between([one, two])


def settings_between(sources: Sequence[Source]) -> list[str]:
    """Return the settings that make some of these runs different models, or one model under different settings.

    Between runs of different benchmarks, only the weights count.
    """
    found = []
    for name in differing(source.key for source in sources):
        if name in SEEDS or name == "questions":
            continue
        # Many runs hold few values of one setting, so each of those is compared once.
        variants = {(source.task, source.facets.get(name)): source for source in sources}
        if any(_differ_in(name, one, two) for one, two in combinations(variants.values(), 2)):
            found.append(name)
    return found


def _differ_in(setting: str, one: Source, two: Source) -> bool:
    if setting not in differing([one.key, two.key]):
        return False
    if one.task == two.task:
        return True
    if setting == "images" or one.condition_decides(setting) or two.condition_decides(setting):
        return False
    if one.first.plain_task == two.first.plain_task:
        return True
    # Each benchmark has its own data, frames and token limit.
    return setting in one.key.weights or setting in two.key.weights


def media_departures(record: Record) -> dict[str, str]:
    """Return those of `OF_THE_MEDIA` in which a run is not at the default. They mean nothing to a blind run."""
    if not get_condition(record.condition).shows_images:
        return {}
    settings, defaults = our_settings(record), TaskOptions(frames=default_frames(record.task)).video_settings
    return {name: str(settings[name]) for name in OF_THE_MEDIA if settings.get(name) not in (None, defaults.get(name))}


def has_default(source: Source, setting: str) -> bool:
    """Tell whether a run has the value that its task's file gives for a generation setting."""
    default = source.default_generation.get(setting)
    return source.facets.get(setting) == (f"{default:g}" if isinstance(default, float) else str(default))


def _generation_of(task: str) -> dict[str, Any]:
    return get_spec(task).generation if task in task_names() else {}
