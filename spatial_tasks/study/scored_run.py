"""What a study keeps of each run: its summary and each question's scores. The replies wait in a temporary file."""

import pickle
import tempfile
import threading
import weakref
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn, TypeVar

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.logs.naming import named
from spatial_tasks.logs.runs import Run, Source
from spatial_tasks.logs.subsets import Selection, first_asked
from spatial_tasks.record import Record
from spatial_tasks.scoring.aggregation import question_scores
from spatial_tasks.scoring.judged import USES, unjudged
from spatial_tasks.study.agent_cost import ToolUse, tool_use
from spatial_tasks.study.baselines import Baselines, baselines_of
from spatial_tasks.study.error_types import ErrorTypes, error_types
from spatial_tasks.study.protocol import Wording, protocol
from spatial_tasks.study.summary import Summary, summarise
from spatial_tasks.study.usage import Spent, spent_by_question

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class ScoredRun:
    source: Source
    summary: Summary
    questions: dict[str, Record]
    """By id. Runs share these, so only the fields of the Item and of the task are this run's."""
    values: dict[str, dict[str, float]]
    """Each question's score, by metric and id."""
    first_scores: dict[str, float]
    """Each question's `score` as the run stored it, perhaps by an earlier reader."""
    replies: dict[str, int]
    """A checksum of each question's replies."""
    readings: dict[str, str | float | None]
    """What was read in the reply to each of `questions`. Failed requests are left out."""
    failures: Counter[str]
    """How many requests failed, by question."""
    requests: Counter[str]
    """How many requests there are, by question."""
    unread: Counter[str]
    """How many replies are unread, by question."""
    protocol: dict[str, str]
    wordings: list[Wording]
    errors: ErrorTypes
    tool_use: ToolUse | None
    picks: Counter[str]
    """How often each option was chosen."""
    spent: dict[str, Spent]
    """For a partial run, the tokens of each question."""
    reply_bytes: int
    """The size of the replies and of any traces."""
    records: Callable[[], Sequence[Record]]
    """Reads the Records back."""
    whole: "ScoredRun | None" = None
    """For a subset whose replies are kept, the run with all of its questions."""

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def is_ours(self) -> bool:
        return self.summary.is_ours

    @property
    def is_probe(self) -> bool:
        """Whether it checks the wrapper, and not the model."""
        return get_benchmark(self.source.first.benchmark).tests_the_wrapper


def scored_runs(runs: Iterable[Run], *, replies: bool, selection: Selection | None = None) -> list[ScoredRun]:
    """Summarise and name runs, in the order of the user's paths. Each run's Records are let go before the next."""
    shared, shelf = _Shared(), _Shelf() if replies else None

    def scored(pair: tuple[Run, Run]) -> ScoredRun:
        whole, chosen = pair
        run = _scored(shared, shelf, chosen)
        return replace(run, whole=_scored(shared, None, whole)) if replies and chosen is not whole else run

    found = sorted(map(scored, (selection or Selection()).pairs(runs)), key=lambda run: run.source.argument)
    return list(map(_with_name, found, named([run.source for run in found])))


def _with_name(run: ScoredRun, source: Source) -> ScoredRun:
    if not run.whole:
        return replace(run, source=source)
    whole_source = replace(
        run.whole.source, name=source.name, label=source.label, owner=source.owner, words=source.words
    )
    return replace(run, source=source, whole=replace(run.whole, source=whole_source))


class _Shared(dict[Hashable, Any]):
    """Holds one copy of what many runs have alike."""

    def one(self, key: Hashable, value: T) -> T:
        kept: T = self.setdefault(key, value)
        return kept

    def baselines(self, questions: Sequence[Record]) -> Baselines:
        """Work out the baselines of some questions once. Those are kept here, so their addresses tell them apart."""
        key = ("baselines", frozenset(map(id, questions)))
        if key not in self:
            self[key] = baselines_of(questions)
        found: Baselines = self[key]
        return found


class _Shelf:
    """A temporary file with no name, which goes when the last run that uses it does."""

    def __init__(self) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, records: Sequence[Record]) -> Callable[[], Sequence[Record]]:
        start = self._file.tell()
        try:
            pickle.dump(records, self._file)
            self._file.flush()
        except OSError as error:
            raise SpatialTasksError(
                f"Cannot keep the replies in {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to another folder."
            ) from error
        return partial(self._get, start)

    def _get(self, start: int) -> Sequence[Record]:
        with self._lock:
            self._file.seek(start)
            records: Sequence[Record] = pickle.load(self._file)
        return records


def _not_kept() -> NoReturn:
    raise SpatialTasksError("This study was loaded without its replies. Load it again without replies=False.")


def _identity(record: Record) -> tuple[Hashable, ...]:
    """Return what makes two Records of one task the same question, in the same form."""
    options = tuple(record.options.items()) if record.options else None
    answer = (record.kind, options, record.unit, record.gold, record.grading)
    place = (record.id, record.rotation, record.rotations, record.cluster, *record.categories.values())
    return place, record.question, record.media, answer


def _first_scores(records: Sequence[Record]) -> dict[str, float] | None:
    if all(record.first_score is None for record in records):
        return None
    stored = [one if one.first_score is None else one.model_copy(update={"score": one.first_score}) for one in records]
    return question_scores(stored)["score"]


def _checksums(records: Sequence[Record], questions: Sequence[Record]) -> dict[str, int]:
    sums = dict.fromkeys((question.id for question in questions), 0)
    for record in records:
        sums[record.id] += zlib.crc32(record.response.strip().encode(errors="replace"), record.rotation)
    return sums


def _scored(shared: _Shared, shelf: _Shelf | None, run: Run) -> ScoredRun:
    records, first = run.records, run.first
    task = (first.task, first.data_revision, first.weighting, first.official_weighting)
    asked = first_asked(records)
    questions = [shared.one((task, _identity(record)), record) for record in asked.values()]
    values = question_scores(records)
    if not unjudged(records, "reading"):  # With no unread reply, the judged score needs no judge.
        values.setdefault(USES["reading"].metric, values["score"])
    steps = [step for record in records if record.trace for step in record.trace.steps]
    texts = [record.response for record in records] + [step.text + step.result for step in steps]
    wordings = (Wording(one.id, one.rotation, one.prompt, one.question, one.images) for one in records)
    summary = summarise(records, run.notes, run.source.subset, shared.baselines(questions))
    return ScoredRun(
        source=run.source,
        summary=summary,
        questions={question.id: question for question in questions},
        values=values,
        first_scores=_first_scores(records) or values["score"],
        replies=_checksums(records, questions),
        readings={one.id: asked[one.id].reading.value for one in questions if not asked[one.id].failed},
        failures=Counter(record.id for record in records if record.failed),
        requests=Counter(record.id for record in records),
        unread=Counter(record.id for record in records if record.unread),
        protocol=protocol(records),
        wordings=[shared.one(wording, wording) for wording in wordings],
        errors=error_types(records),
        tool_use=tool_use(records),
        picks=Counter(str(record.reading.value) for record in records if record.options and record.reading.value),
        spent=spent_by_question(records) if summary.missing else {},
        reply_bytes=sum(len(text.encode(errors="replace")) for text in texts),
        records=shelf.put(records) if shelf else _not_kept,
    )
