"""What a condition may declare. The defaults ask a benchmark as its authors do."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from spatial_metrics.baselines import chance
from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.data.media import Media
from spatial_tasks.item import Item, Prompt
from spatial_tasks.record import Record

Fold = Callable[[Mapping[int, Any], int], float]
"""Makes a question's value from those of its replies, by rotation, and the number of rotations that it has."""


class Metric(NamedTuple):
    """A metric that a condition adds. One whose name ends in "score" is given with an interval."""

    fold: Fold
    value: Callable[[Record], Any] = lambda record: record.score
    applies: Callable[[Record], bool] = lambda record: True
    higher_is_better: bool = True
    is_shown_by_category: bool = False


FIRST_ROTATION_SCORE = Metric(lambda scores, _: float(scores.get(0, 0)))
MISSING_ROTATIONS = Metric(lambda scores, rotations: float(len(scores) < rotations), higher_is_better=False)


def all_agree(answers: Mapping[int, object], rotations: int) -> float:
    """A Fold that gives 1 if every request of a question has an answer, and it is the same one."""
    chosen = set(answers.values())
    return float(len(answers) == rotations and len(chosen) == 1 and None not in chosen)


def chance_in_every_rotation(questions: Sequence[Item]) -> float:
    return math.fsum(chance([one]) ** one.rotations for one in questions) / len(questions)


class Condition:
    name: ClassVar[str | None] = None
    """The ending of its tasks' names."""
    change: ClassVar[str] = ""
    """What it does, in words that follow "we kept to the protocol, except for"."""
    for_own_tasks: ClassVar[bool] = True
    """Whether every task of a user's own gets it."""
    suits_most_tasks: ClassVar[bool] = True
    """If not, a wildcard passes over it for a user's own task, whose questions are not known beforehand."""
    prefix: ClassVar[str] = ""
    """What its prompts have before a path whose images `media` alters."""
    needs: ClassVar[str] = "questions that suit it"
    """What a task must have for it, in words that explain why another task is refused."""
    shows_images: ClassVar[bool] = True
    has_rotations: ClassVar[bool] = False
    """Whether a question may be several requests, numbered by `rotation`. Its scores are then on another scale."""
    leaves_out: ClassVar[bool] = False
    """Whether it asks only those questions that are not `left_out`."""
    check_title: ClassVar[str] = ""
    """Its row in a report's table of checks for shortcuts, if it is such a check."""
    metrics: ClassVar[Mapping[str, Metric]] = {}
    """What it reports besides the scores. They need `has_rotations`."""
    table_title: ClassVar[str] = ""
    table_columns: ClassVar[Mapping[str, str]] = {}
    """Its own table in a report, if it has one: each metric's heading."""
    baselines_to_beat: ClassVar[Mapping[str, str]] = {
        "best_constant": "the best constant answer",
        "text_only": "a classifier that sees only the words",
    }
    """A summary says so if the score is not clearly above one of these, in these words."""

    def __init__(self, benchmark: Benchmark, items: Sequence[Item]) -> None:
        """`items` are the whole task's questions, so that a part is asked just as it is within the whole."""
        self.benchmark = benchmark

    @classmethod
    def lack_in_words(cls, plain_task: str) -> str:
        return f"_{cls.name} needs {cls.needs}, which {plain_task} lacks."

    @staticmethod
    def left_out(benchmark: Benchmark, items: Sequence[Item]) -> dict[str, str]:
        """Return the ids of the questions that it cannot ask, each with what stands in the way."""
        return {}

    @staticmethod
    def request_name(rotation: int) -> str:
        """Name one of a question's several requests."""
        return f"rotation {rotation}"

    def requests(self, item: Item) -> list[Item]:
        """Return the forms in which a question is asked."""
        return [item]

    def prompt(self, item: Item) -> Prompt:
        return self.benchmark.prompt(item)

    def media(self) -> Media:
        """Return what turns the prompt's image paths into pixels."""
        return self.benchmark.media()

    def is_video(self, path: str) -> bool:
        """Tell whether a path of one of its prompts stands for a video, which may be sent as one."""
        return self.benchmark.is_video(path.removeprefix(self.prefix))

    def speaks_in_pixels(self, item: Item) -> bool:
        """Tell whether a question's prompt holds only for its images at their full size."""
        return self.benchmark.speaks_in_pixels(item)

    @staticmethod
    def generation(settings: dict[str, Any]) -> dict[str, Any]:
        """Return its generation settings, given those of the plain task."""
        return settings

    @staticmethod
    def fold(scores: Mapping[int, float], rotations: int) -> float:
        """Score a question by the worst of its requests, so that a missing one never raises a score."""
        return float(min(scores.values())) if len(scores) == rotations else 0.0

    @staticmethod
    def chance_levels(questions: Sequence[Record]) -> dict[str, float]:
        """Return what guessing scores, as `chance` and under any other names."""
        return {"chance": chance(questions)}

    @staticmethod
    def a_constant_can_win(question: Record) -> bool:
        """Tell whether always giving one answer could score on the question, for the baseline `best_constant`."""
        return True

    @staticmethod
    def notes(shares: Mapping[str, float], n: int) -> list[str]:
        """Return what a summary of `n` questions should say, given the values of its `metrics`."""
        return []


CONDITIONS = (Condition,)
