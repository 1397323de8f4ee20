"""The Record: what is stored for each answered question, and what every later step reads."""

import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, model_serializer

from spatial_metrics import Reading
from spatial_tasks.errors import SpatialTasksError, first_problem
from spatial_tasks.item import Item

FORMAT_VERSION = 1
TOKEN_COUNTS = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens")


class Origin(BaseModel, frozen=True):
    """Which task a question was asked in, and on which data."""

    task: str
    task_version: int
    task_size: int
    """How many questions a complete run has."""
    benchmark: str
    condition: str | None = None
    settings: dict[str, int | bool | str] = {}
    """Whatever else the user may set that changes what the model sees: the number of frames, a system prompt."""
    data_revision: str
    left_out: dict[str, int] = {}
    """How many more questions the condition or the frames rule out, by what stands in the way."""
    weighting: tuple[str, ...] = ()
    """The breakdowns whose categories count equally in the overall, the outermost first. Without any, questions do."""
    official_weighting: tuple[str, ...] = ()
    """The same for `official_score`."""

    @model_serializer(mode="wrap")
    def _without_what_is_empty(self, fields: Callable[["Origin"], dict[str, Any]]) -> dict[str, Any]:
        # Saved replies of format 1 are found by a hash of this, so it must stay as it was.
        optional = ("left_out", "weighting", "official_weighting")
        return {name: value for name, value in fields(self).items() if value or name not in optional}


Setting = bool | int | float | str


class RunInfo(BaseModel, frozen=True):
    """What the host's own files say about a run."""

    model: str | None = None
    checkpoint: str | None = None
    """A hash of the model's local path, if it has one. The name keeps only the path's end, which others may share."""
    backbone: str | None = None
    """For an agent, the name of the model inside it."""
    host: str | None = None
    seed: int | None = None
    generation: dict[str, Setting] = {}
    """Sampling settings, and those of the model's arguments that are known to hold no address, path or key."""
    arguments: dict[str, str] = {}
    """A hash of each of the model's other arguments that might change a reply, such as an adapter's path."""
    weights: str | None = None
    """A hash of samples of the weights where their files were at hand, or of the checkpoint that a server lists."""
    limit: int | float | None = None
    """The host's --limit. With `offset`, it tells a trial from a shard."""
    offset: int = 0
    served: str | None = None
    """The model that the endpoint said it used. This and the fields below are stored only where they are set."""
    fingerprints: tuple[str, ...] = ()
    """Each `system_fingerprint` that the endpoint gave."""
    media: str | None = None
    """For a user's own task, a hash of samples of all its images and videos."""
    portable: bool = False
    """Whether the host ran an exported task, where our checks of the delivery cannot be made."""
    id: str | None = None
    """Random for each command, and the same in all of its processes and tasks."""
    version: str | None = None
    """The version of spatial-tasks that asked the questions."""
    host_version: str | None = None
    flags: dict[str, Any] = {}
    """The host's flags that made the model, with None for each key, address or private path."""
    chosen: str | None = None
    """If the questions were chosen by their ids: I/N for a shard, and otherwise "listed"."""

    @model_serializer(mode="wrap")
    def _without_what_is_unset(self, fields: Callable[["RunInfo"], dict[str, Any]]) -> dict[str, Any]:
        optional = ("served", "fingerprints", "media", "portable", "id", "version", "host_version", "flags", "chosen")
        return {name: value for name, value in fields(self).items() if value or name not in optional}


class Judgement(BaseModel, frozen=True):
    """What a judge model made of a reply. With an `error`, it has no value and gives no score."""

    judge: str
    value: str | float | None = None
    error: str | None = None


class Step(BaseModel, frozen=True):
    """A reply of an agent's backbone, or a call of a tool."""

    kind: Literal["model", "tool"]
    text: str
    """The reply, or the call as JSON."""
    result: str = ""
    """What the model was then told: the tool's result, or what was wrong."""
    failed: bool = False
    cached: bool = False
    seconds: float


class Trace(BaseModel, frozen=True):
    paradigm: str
    tools: tuple[str, ...]
    """Those that were offered."""
    steps: tuple[Step, ...]
    fallback: str | None = None
    """Why the plain prompt was asked in the end, if it was. Its reply is then the last step."""
    native: bool = False
    """Whether the backbone was offered the tools in its own format, and not in words."""

    @property
    def has_steps_of_its_own(self) -> bool:
        """Whether the backbone may have been asked more than the task's own prompt, with the task's settings."""
        return self.paradigm != "measure_first"

    @property
    def aid(self) -> "Aid":
        if self.fallback:
            return "fell back"
        return "measured" if any(step.kind == "tool" and not step.failed for step in self.steps) else "unmeasured"


Aid = Literal["measured", "unmeasured", "fell back"]
"""Whether an agent answered with a tool's result, without any, or from the task's own prompt after it gave up."""


class Details(BaseModel, frozen=True):
    """What may be known of a reply besides its text. A file holds only what is known."""

    repeat: int = 0
    """Which of the `repeats` replies to one request this is. Both are stored only where there are several."""
    repeats: int = 1
    truncated: bool | None = None
    """Whether the reply reached the token limit."""
    input_tokens: int | None = None
    """For an agent, this and the other counts are sums over its steps."""
    cached_tokens: int | None = None
    """Those of the input that the server took from its cache."""
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    """Those of the output that the model spent on reasoning."""
    prompt: str | None = None
    images: str | None = None
    """A checksum of the images that were shown."""
    resumed: bool | None = None
    """True if an earlier command got this reply, and this run reused it."""
    run: RunInfo | None = None
    judgements: dict[str, Judgement] | None = None
    """By the judge's use: "reading", "grade" or "error_type"."""
    trace: Trace | None = None
    published_aid: Aid | None = None
    """What a published row keeps of its trace."""

    @property
    def aid(self) -> Aid | None:
        return self.trace.aid if self.trace else self.published_aid


class Record(Details, Item, Origin, frozen=True):
    """A question with its reply and scores: enough to score it again with no host, model or network."""

    format_version: int = FORMAT_VERSION
    response: str
    reading: Reading
    reader_version: int | None = None
    """None in the Records of spatial-tasks 0.1, and in one that was edited since it was stored."""
    failed: bool
    score: float
    official_score: float | None
    """None where the benchmark's own scorer has not scored it."""
    other_scores: dict[str, float] = {}
    first_score: float | None = Field(default=None, exclude=True)
    """The `score` that an earlier reader gave, if this release gives another. It is never stored."""

    def stored(self) -> dict[str, Any]:
        """Return the fields as a file holds them."""
        unknown = {name for name in _field_names(Details) if getattr(self, name) is None}
        fields = self.model_dump(exclude=unknown | ({"repeat", "repeats"} if self.repeats == 1 else set()))
        return fields | {"checksum": self.checksum()}

    def checksum(self) -> str:
        """Hash the reading and the scores, with all that they were made from."""
        question = (
            self.question,
            self.kind,
            self.options,
            self.unit,
            self.gold,
            self.grading,
            self.raw,
            self.categories,
        )
        text = f"{self.response} {(question, self.truncated, self.reading, self.failed, self.scores)}"
        return f"{zlib.crc32(text.encode(errors='surrogatepass')):08x}"

    @property
    def plain_task(self) -> str:
        """The task's name without its condition."""
        return self.task.removesuffix(f"_{self.condition}")

    @property
    def unread(self) -> bool:
        """The model replied, and committed to no answer."""
        return self.reading.value is None and not self.failed

    @property
    def scores(self) -> dict[str, float]:
        if self.official_score is None:
            return {"score": self.score, **self.other_scores}
        return {"score": self.score, "official_score": self.official_score, **self.other_scores}


def token_sums(counted: Sequence[BaseModel]) -> dict[str, int | None]:
    """Add up each of the `TOKEN_COUNTS` over the replies that have it. One that none has is None."""
    sums = {}
    for name in TOKEN_COUNTS:
        counts = [count for reply in counted if (count := getattr(reply, name)) is not None]
        sums[name] = sum(counts) if counts else None
    return sums


def prompt_length(input_tokens: int | None, trace: Trace | None) -> int | None:
    """Return a reply's count of input tokens, unless it is a sum over an agent's steps."""
    return None if trace and trace.has_steps_of_its_own else input_tokens


def fields_of(value: BaseModel, kind: type[BaseModel]) -> dict[str, Any]:
    """Return the fields that `value` has from one of its classes, such as the Origin of a Record."""
    return {name: getattr(value, name) for name in _field_names(kind)}


@cache
def _field_names(kind: type[BaseModel]) -> tuple[str, ...]:
    return tuple(kind.model_fields)


def load_record(stored: dict[str, Any], where: str) -> Record:
    """Open a Record written by this or any earlier release."""
    version = stored.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SpatialTasksError(
            f"{where} holds a Record of format {version}, and this release reads up to format "
            f"{FORMAT_VERSION}. Upgrade spatial-tasks."
        )
    try:
        record = Record.model_validate(stored)
    except ValidationError as error:
        field, problem = first_problem(error)
        raise SpatialTasksError(
            f"{where} holds a damaged Record ({field}: {problem}). "
            "Use the file as it was written, or a plain table with the fields id and response."
        ) from error
    is_edited = record.reader_version and stored.get("checksum") != record.checksum()
    return record.model_copy(update={"reader_version": None}) if is_edited else record
