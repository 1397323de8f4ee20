"""Keep only some of a run's questions: those that --only, --without and --clean choose."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.specs import get_spec, task_names
from spatial_tasks.checks.defects import clean_ids
from spatial_tasks.checks.leaks.id_files import check_search_was_complete
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.files.text import clean_id, read_ids
from spatial_tasks.item import Item
from spatial_tasks.logs.finding import name_and_path
from spatial_tasks.logs.runs import Run, Subset
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Record
from spatial_tasks.tasks import Task, load_task

Ids = str | os.PathLike[str] | Iterable[str | int]
"""A file with one id a line, or the ids themselves."""


@dataclass(eq=False)
class IdList:
    """Ids that a user gave. Benchmarks number their questions alike, so a list holds for one of them only."""

    ids: frozenset[str]
    file: Path | None
    task: str = ""
    _first_used_on: str = ""

    @property
    def name(self) -> str:
        return self.file.name if self.file else "the given list"

    def holds_for(self, record: Record) -> bool:
        numbering = _numbering(record.plain_task)
        if self.task and numbering != _numbering(self.task):
            return False
        self._first_used_on = self._first_used_on or record.plain_task
        if numbering != _numbering(self._first_used_on):
            raise SpatialTasksError(
                f"The ids in {self.name} could be those of {self._first_used_on} or of {record.plain_task}. Give "
                f"--task, or name the ids' task, as in {record.plain_task}={self.file or 'FILE'}."
            )
        return True

    def require_used(self) -> None:
        if not self._first_used_on:
            raise SpatialTasksError(f"The ids in {self.name} are for {self.task}, which no run here answers.")


class IdLists(list[IdList]):
    """Lists that have been read."""


IdsByTask = Ids | Mapping[str, Ids] | IdLists | None


def id_lists(given: IdsByTask) -> list[IdList]:
    """Read ids as the Python API takes them."""
    if given is None or isinstance(given, IdLists):
        return given or []
    by_task: Mapping[str, Any] = given if isinstance(given, Mapping) else {"": given}
    return [_id_list(ids, task) for task, ids in by_task.items()]


def parsed_id_lists(words: Iterable[str] | None) -> IdLists:
    """Read ids from words that are FILE or TASK=FILE."""
    return IdLists(_id_list(file, task) for task, file in map(name_and_path, words or ()))


@dataclass(frozen=True)
class Selection:
    only: Sequence[IdList] = ()
    without: Sequence[IdList] = ()
    clean: bool = False
    _tasks: dict[tuple[str, TaskOptions], Task | None] = field(default_factory=dict, repr=False)

    @property
    def files(self) -> list[Path]:
        return [listed.file for listed in (*self.only, *self.without) if listed.file]

    def pairs(self, runs: Iterable[Run]) -> Iterator[tuple[Run, Run]]:
        """Yield each run whole and with only the chosen questions. Where nothing applies, the two are the same."""
        emptied: list[str] = []
        has_any = False

        def pair(run: Run) -> tuple[Run, Run] | None:
            nonlocal has_any
            chosen = run
            if subset := self.subset_of(run.first, run.records):
                records = tuple(record for record in run.records if record.id in subset.ids)
                if not records:
                    where = run.source.files[0].name if run.source.files else run.first.task
                    emptied.append(f"{where} ({subset.rule})")
                    return None
                chosen = Run(replace(run.source, n=len({record.id for record in records}), subset=subset), records)
            has_any = True
            return run, chosen

        yield from filter(None, map(pair, runs))  # A loop's variable would hold one run while the next is read.
        for listed in (*self.only, *self.without):
            listed.require_used()
        if emptied and not has_any:
            raise SpatialTasksError(f"No question is left of {some(emptied, 3)}. Check the ids.")
        if emptied:
            warn(f"no question is left of {some(emptied, 3)}, so it is left out.")

    def subset_of(self, first: Record, records: Sequence[Record]) -> Subset | None:
        """Choose among all of the task's questions, so that a shard or a trial keeps what the whole run would."""
        only = [listed for listed in self.only if listed.holds_for(first)]
        without = [listed for listed in self.without if listed.holds_for(first)]
        clean = self.clean and get_benchmark(first.benchmark).is_defined_here
        if self.clean and not clean:
            warn(f"{first.task} is not cleaned, since its logs do not show which questions have the same images.")
        if not (clean or only or without):
            return None
        questions = self._questions(first, first_asked(records))
        for listed in (*only, *without):
            self._check_ids(listed, first, questions.keys())
        wanted, dropped = _ids_in(only), _ids_in(without)
        kept = frozenset(clean_ids(questions.values()) if clean else questions) - dropped
        unseen = first.task_size - len(questions)
        if only:
            kept, unseen = kept & wanted, min(unseen, len(wanted.difference(questions, dropped)))
        rule = _rule_in_words(only, without, clean=clean)
        return Subset(rule, kept, len(kept) + unseen, dropped if without else None)

    def _questions(self, first: Record, answered: Mapping[str, Record]) -> Mapping[str, Item]:
        if len(answered) == first.task_size and not any(record.rotation for record in answered.values()):
            return answered
        task = self._task(first.task, first)
        if task and task.origin.data_revision == first.data_revision:
            return task.items
        if self.clean:
            warn(
                f"this run of {first.task} is partial, and the data that it used is not at hand, so duplicates are "
                "sought only among the questions that it answers."
            )
        return answered

    def _check_ids(self, listed: IdList, first: Record, known: Collection[str]) -> None:
        if not (unknown := listed.ids.difference(known)):
            return
        whole = _whole_task(first.plain_task)
        if whole != first.task or len(known) < first.task_size:
            if not (task := self._task(whole, first)):
                if len(unknown) == len(listed.ids):
                    warn(f"the run of {first.task} has none of the ids in {listed.name}.")
                return
            unknown = unknown.difference(task.items)
        if unknown:
            raise SpatialTasksError(
                f"{listed.file or 'The list'} has ids that {whole} does not: {some(map(repr, sorted(unknown)))}. Give "
                f"one id a line, such as {next(iter(known))}. If they are another task's, give them as TASK=FILE."
            )

    def _task(self, name: str, first: Record) -> Task | None:
        """Return a task under a run's own options, if its questions can be had."""
        key = (name, TaskOptions.of(first))
        if key not in self._tasks:
            self._tasks[key] = None
            with suppress(SpatialTasksError):
                self._tasks[key] = load_task(*key)
        return self._tasks[key]


def _rule_in_words(only: Sequence[IdList], without: Sequence[IdList], *, clean: bool) -> str:
    rules = ["clean"] if clean else []
    if only:
        rules.append(f"only the ids in {' or '.join(one.name for one in only)}")
    if without:
        rules.append(f"without the ids in {' or '.join(one.name for one in without)}")
    return ", ".join(rules)


def _ids_in(lists: Sequence[IdList]) -> frozenset[str]:
    return frozenset(id_ for listed in lists for id_ in listed.ids)


def first_asked(records: Sequence[Record]) -> dict[str, Record]:
    """Return a Record of each question, by id: that of its lowest rotation."""
    rotated = sorted((record for record in records if record.rotations > 1), key=lambda record: -record.rotation)
    return {record.id: record for record in (*records, *rotated)}


def _id_list(given: Ids, task: str) -> IdList:
    if isinstance(given, str | os.PathLike):
        file = Path(given).expanduser()
        ids = frozenset(read_ids(file))
        check_search_was_complete(ids, file)
        return IdList(ids, file, task)
    return IdList(frozenset(map(clean_id, given)), None, task)


def _numbering(task: str) -> tuple[str, str]:
    """Return what a task shares with its parts and conditions, which have the same ids."""
    if task not in task_names():
        return task, ""
    spec = get_spec(task)
    return spec.benchmark, spec.subset


def _whole_task(task: str) -> str:
    if task not in task_names() or not get_spec(task).part:
        return task
    specs = (get_spec(name) for name in task_names() if task.startswith(name))
    return next(s.name for s in specs if not (s.part or s.condition) and _numbering(s.name) == _numbering(task))
