"""A Description: which fields of a benchmark's rows hold what, how they are graded, and how the overall is weighted.

It is data, from a short YAML file. The same one serves a user's file, a task of lmms-eval's, and a host's log.
"""

import re
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from spatial_metrics import Grading, Kind
from spatial_tasks.options import TaskOptions


class Extract(BaseModel, frozen=True, extra="forbid"):
    """A value that is made from a field."""

    field: str
    pattern: re.Pattern[str] | None = None
    """The value is what its first group matches, or with no group what it matches."""
    groups: dict[str, list[str]] = {}
    """The value is the name of the group that lists it."""


Place = str | Extract | list[str]
"""Where a row has a value: `name`, `outer.0.inner`, `one|other`, `{folder}/{name}.mp4`, or all of a list of those."""


class FieldMap(BaseModel, frozen=True, extra="forbid"):
    """The place of each of an Item's fields."""

    id: Place | None = None
    question: Place | None = None
    options: Place | None = None
    gold: Place | None = None
    media: Place | None = None
    categories: dict[str, Place] | None = None
    cluster: Place | None = None
    kind: Place | None = None
    unit: Place | None = None
    grading: Place | None = None
    prompt: Place | None = None
    rotation: Place | None = None
    """For a log in which each rotation of a question is a row: its number, which the first may lack."""
    mark: Place | None = None
    """The host's mark for a reply, in what its scorer returns for the metric."""

    @field_validator("categories", mode="before")
    @classmethod
    def _named_as_their_fields(cls, value: Any) -> Any:
        names = [value] if isinstance(value, str) else value
        return {str(name): name for name in names} if isinstance(names, list) else names


class AnswerType(BaseModel, frozen=True, extra="forbid"):
    """What the questions of a category ask for."""

    kind: Kind | Literal["marked_by_the_host"] | None = None
    unit: str = ""
    grading: Grading | None = None


class Description(BaseModel, frozen=True, extra="forbid"):
    title: str = ""
    """What papers call the benchmark."""
    fields: FieldMap | None = None
    gold_is: Literal["index_from_0", "index_from_1", "option_text"] | None = None
    """What a gold that is a number means in a question with options."""
    media_root: str | None = None
    answers: dict[str, AnswerType] = {}
    """By category."""
    grading: dict[Kind, Grading] = {}
    weighting: tuple[str, ...] = ()
    frames: int = Field(default=TaskOptions.frames, ge=1, le=TaskOptions.MOST_FRAMES)
    """How many frames of a video the model sees, unless the user says."""

    host_task: tuple[str, ...] = ()
    """lmms-eval's task, or the several that make up the benchmark."""
    host_metric: str = ""
    """The one of that task's metrics that is its overall. By default, its first."""
    host_weighting: tuple[str, ...] | None = None
    """How the host weights that metric, if not as `weighting` says."""
    logs: tuple[str, ...] = ()
    """Patterns for other names under which a host logs the same questions."""
    chance_adjusted: bool = False
    """Whether its authors report the share of the way from chance to a perfect score."""
    tested: bool = True
    """False for a description that no real row has been read with."""

    @field_validator("host_task", "weighting", "host_weighting", "logs", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @property
    def official_weighting(self) -> tuple[str, ...]:
        return self.weighting if self.host_weighting is None else self.host_weighting
