"""What must be said beside the numbers, as values. `present/wording.py` puts each into words."""

from collections.abc import Mapping
from dataclasses import dataclass

from spatial_tasks.benchmarks.base import Verdict
from spatial_tasks.study.agent_cost import AgentCost, ToolUse


class Note:
    """A fact about runs. Counts are of questions, and scores are fractions, unless a note says otherwise."""


# About one run.


@dataclass(frozen=True)
class OfASubset(Note):
    rule: str
    size: int
    task_size: int


@dataclass(frozen=True)
class Unanswered(Note):
    count: int
    size: int


@dataclass(frozen=True)
class ShortCopyOfTheData(Note):
    size: int
    expected: int


@dataclass(frozen=True)
class CutByLimit(Note):
    size: int


@dataclass(frozen=True)
class LackARotation(Note):
    count: int
    size: int


@dataclass(frozen=True)
class FailedRequests(Note):
    count: int
    requests: int


@dataclass(frozen=True)
class Truncation(Note):
    """How many replies reached the token limit."""

    count: int
    replies: int
    unread: int
    credited: int
    """How many of the unread ones the authors' scorer credits."""
    limit: object
    host: str | None


@dataclass(frozen=True)
class Repeated(Note):
    times: int


@dataclass(frozen=True)
class AddedTexts(Note):
    settings: tuple[str, ...]


@dataclass(frozen=True)
class UnlikePublished(Note):
    """A run of a task that has published scores is not at the default frames, way or size of image."""

    settings: Mapping[str, str]


@dataclass(frozen=True)
class NotAsked(Note):
    """The questions that a condition cannot ask."""

    reasons: Mapping[str, int]
    asked: int


@dataclass(frozen=True)
class Weighted(Note):
    """In some of these metrics, categories count equally and not questions."""

    by_metric: tuple[tuple[str, tuple[str, ...]], ...]
    """Each metric with its breakdowns, the outermost first."""
    tasks: tuple[str, ...] = ()
    """Named where several may be shown."""


@dataclass(frozen=True)
class ScorersDisagree(Note):
    metric: str
    gap: float
    """The metric less `score`, both with the weights of `score`."""
    along: int
    """How many replies differ in the gap's direction."""
    against: int
    numbers: int
    """How many of those `along` answer with a number."""
    example: str
    example_id: str
    has_other_weights: bool


@dataclass(frozen=True)
class CreditForNoAnswer(Note):
    replies: int


@dataclass(frozen=True)
class UnverifiedData(Note):
    pass


@dataclass(frozen=True)
class NotAboveBaseline(Note):
    baseline: str
    """As the condition calls it."""


@dataclass(frozen=True)
class AboutBreakdowns(Note):
    """A benchmark's own caveat, which is of use only beside its categories."""

    text: str


@dataclass(frozen=True)
class Judged(Note):
    metric: str
    judges: str
    replies: int


@dataclass(frozen=True)
class NotJudged(Note):
    metric: str
    judges: str
    replies: int
    first_error: str | None


@dataclass(frozen=True)
class WrapperVerdict(Note):
    verdict: Verdict


@dataclass(frozen=True)
class DeliveryUnchecked(Note):
    """The host ran an exported task."""

    host: str | None
    is_probe: bool


@dataclass(frozen=True)
class EmptyReplies(Note):
    replies: int


@dataclass(frozen=True)
class AgentSpent(Note):
    cost: AgentCost
    model: str = ""
    """Named where several are shown."""


# About a comparison.


@dataclass(frozen=True)
class Unrecorded(Note):
    prompts: bool
    generation: bool


@dataclass(frozen=True)
class ComparesSome(Note):
    n: int
    size: int
    subset_rule: str | None


@dataclass(frozen=True)
class PairedOnTestSeeds(Note):
    seeds: tuple[int, ...]
    left_out: tuple[int, ...]


@dataclass(frozen=True)
class MeanOfSeeds(Note):
    model: str
    counts: tuple[int, ...]
    """How many sampling seeds there are. Test seeds may differ in that."""


@dataclass(frozen=True)
class FailuresOfOneSide(Note):
    model: str
    requests: int
    are_left_out: bool


@dataclass(frozen=True)
class OnOtherScales(Note):
    pass


@dataclass(frozen=True)
class GivenOtherWeights(Note):
    model: str
    other: str
    """The run whose weights it is given."""


@dataclass(frozen=True)
class NeitherBeatsConstant(Note):
    constant: float


@dataclass(frozen=True)
class OrderReversed(Note):
    metric: str
    gap: float
    has_other_weights: bool


# About a table's columns.


@dataclass(frozen=True)
class NotOurTasks(Note):
    tasks: tuple[str, ...]
    metric: str
    is_weighted: bool


@dataclass(frozen=True)
class ScenesUnknown(Note):
    tasks: tuple[str, ...]


@dataclass(frozen=True)
class SettingsDiffer(Note):
    tasks: tuple[str, ...]
    settings: tuple[str, ...]


@dataclass(frozen=True)
class NotAtDefaults(Note):
    """Settings of images and videos that are not the default, and that the rows' names do not give."""

    tasks: tuple[str, ...]
    rows: tuple[str, ...]
    """Empty if it is every row."""
    settings: Mapping[str, str]


@dataclass(frozen=True)
class SettingsDidNotReach(Note):
    """A host's own tasks stand beside ours, which were asked with these settings of ours."""

    tasks: tuple[str, ...]
    settings: tuple[str, ...]


@dataclass(frozen=True)
class InSeveralRows(Note):
    """Tasks without video, whose one result stands in each row of an ablation over video."""

    tasks: tuple[str, ...]


@dataclass(frozen=True)
class PooledTestSeeds(Note):
    task: str
    seeds: tuple[int, ...]


@dataclass(frozen=True)
class UnlikeTestSeeds(Note):
    task: str
    by_model: Mapping[str, tuple[int, ...]]
    ranked_on: tuple[int, ...]


@dataclass(frozen=True)
class SharedQuestions(Note):
    """Questions of `task` that the average counts only in `counted_in`."""

    task: str
    counted_in: str
    count: int
    is_left_out: bool
    """Whether they are most of the task, which is then left out altogether."""


# About what is left out of an output, or is not whole in it.


@dataclass(frozen=True)
class Named:
    """A run or a model on a task."""

    name: str
    task: str


@dataclass(frozen=True)
class Superseded(Note):
    runs: tuple[Named, ...]


@dataclass(frozen=True)
class TrialsLeftOut(Note):
    runs: tuple[Named, ...]


@dataclass(frozen=True)
class NothingToCompare(Note):
    runs: tuple[Named, ...]


@dataclass(frozen=True)
class NoSharedTestSeed(Note):
    task: str
    pairs: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class LackTheMetric(Note):
    tasks: tuple[str, ...]
    metric: str


@dataclass(frozen=True)
class LackTheBreakdown(Note):
    tasks: tuple[str, ...]
    breakdown: str | None


@dataclass(frozen=True)
class HaveFailures(Note):
    runs: tuple[Named, ...]


@dataclass(frozen=True)
class LargelyUnread(Note):
    shares: Mapping[Named, float]
    """Each one's share of unread replies."""


@dataclass(frozen=True)
class Unaided(Note):
    """Agents that often fell back or seldom measured."""

    uses: Mapping[Named, ToolUse]


@dataclass(frozen=True)
class ArePartial(Note):
    runs: tuple[Named, ...]
