"""Work out which files form a run, from what was recorded and from which questions each file was asked.

Replies that disagree never decide it. Where they meet in one run, the logs could not tell, and scoring refuses.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.logs import unfinished
from spatial_tasks.logs.facets import differing, facets_of
from spatial_tasks.logs.merging import NAME_THE_RUNS, Answer
from spatial_tasks.record import RunInfo
from spatial_tasks.scoring import is_failure, needs_asking_again

_RECORDED_LATER = ("weights", "served", "images")


@dataclass(frozen=True, eq=False)
class Job:
    """The replies of one command, or of several that belong together."""

    answers: list[Answer]
    argument: int
    """Which of the user's paths they were found in."""
    is_trial: bool = False

    @classmethod
    def of_file(cls, answers: list[Answer], argument: int) -> "Job":
        run, size = _typical(answers).reply.details.run or RunInfo(), answers[0].origin.task_size
        if not run.limit or run.offset:
            return cls(answers, argument)
        requests = {(item.id, item.rotation) for item, _, _ in answers}
        was_cut = (run.limit < 1 or run.limit <= len(requests)) and len({id_ for id_, _ in requests}) < size
        return cls(answers, argument, is_trial=was_cut)

    @cached_property
    def files(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(answer.reply.file for answer in self.answers))

    @cached_property
    def is_unfinished(self) -> bool:
        return all(file.suffix in unfinished.SUFFIXES for file in self.files)

    @cached_property
    def was_cut(self) -> bool:
        """Whether its last or first question may lack a rotation only since the run ended or began there."""
        return self.is_unfinished or bool(self.run and (self.run.limit or self.run.offset))

    @cached_property
    def run(self) -> RunInfo | None:
        return _typical(self.answers).reply.details.run

    @cached_property
    def facets(self) -> dict[str, str]:
        _, reply, origin = _typical(self.answers)
        return facets_of(origin, reply.details)

    @cached_property
    def replies(self) -> set[tuple[str, int, int, str]]:
        """Those that need not be asked again."""
        real = (one for one in self.answers if not needs_asking_again(one.reply.text, one.reply.details.truncated))
        return {(item.id, item.rotation, reply.details.repeat, reply.text.strip()) for item, reply, _ in real}

    @cached_property
    def asked(self) -> set[str]:
        return {answer.item.id for answer in self.answers}

    @cached_property
    def unfinished(self) -> set[str]:
        """The questions that a retry would ask again: those with a failed request, or that lack a rotation."""
        counts = Counter(id_ for id_, *_ in self.replies)
        return {item.id for item, reply, _ in self.answers if counts[item.id] < item.rotations * reply.details.repeats}

    @cached_property
    def answered(self) -> set[str]:
        return self.asked - self.unfinished


def runs_among(jobs: Sequence[Job]) -> list[Job]:
    """Join the files of one model and task into runs, the longest first."""
    if len(jobs) == 1:
        return list(jobs)
    runs = []
    for alike in (group for by_facets in _by_facets(jobs) for group in _by_fingerprints(by_facets)):
        by_argument: dict[int, list[Job]] = defaultdict(list)
        for job in _without_outdated(alike):
            by_argument[job.argument].append(job)
        found = [run for own in by_argument.values() for run in _within_one_argument(own)]
        runs += _across_arguments(found) if len(by_argument) > 1 else found
    return sorted(runs, key=lambda run: -len(run.asked))


def one_run(jobs: Sequence[Job]) -> Job:
    """Join files that the user says are one run, unless they record that they are not."""
    if len(jobs) == 1:
        return jobs[0]
    originals = _without_copies(sorted(jobs, key=lambda job: not job.run), same_questions=False)
    recorded = [job for job in originals if job.run]
    if names := differing(job.facets for job in recorded):
        first = recorded[0]
        other = next((job for job in recorded if differing([first.facets, job.facets])), recorded[-1])
        values = (
            f"{name} ({first.facets.get(name, 'not set'):.40} and {other.facets.get(name, 'not set'):.40})"
            for name in names
        )
        raise SpatialTasksError(
            f"{first.files[0]} and {other.files[0]} are not one run: they differ in {some(values, 3)}. Score each by "
            "itself, or give their folder. If that cannot change a reply, join the files into one with `cat`."
        )
    if len(groups := _by_fingerprints(recorded)) > 1:
        raise SpatialTasksError(
            f"{groups[0][0].files[0]} and {groups[1][0].files[0]} are not one run: the endpoint gave them different "
            "fingerprints, so its model may have changed. Score each by itself. If you know that it has not, join the "
            "files into one with `cat`."
        )
    return _joined(jobs, is_trial=all(job.is_trial for job in jobs))


def _typical(answers: Sequence[Answer]) -> Answer:
    return next((answer for answer in answers if not is_failure(answer.reply.text)), answers[0])


def _joined(jobs: Sequence[Job], *, is_trial: bool) -> Job:
    if len(jobs) == 1:
        return jobs[0] if jobs[0].is_trial == is_trial else replace(jobs[0], is_trial=is_trial)
    answers = list(chain.from_iterable(job.answers for job in jobs))
    return Job(answers, min(job.argument for job in jobs), is_trial)


def _by_facets(jobs: Sequence[Job]) -> list[list[Job]]:
    """Group the jobs that record the same. Earlier releases recorded less, so that alone sets nothing apart."""
    groups: dict[object, list[Job]] = defaultdict(list)
    for job in jobs:
        groups[frozenset(facet for facet in job.facets.items() if facet[0] not in _RECORDED_LATER)].append(job)
    found: dict[object, list[Job]] = defaultdict(list)
    for key, group in groups.items():
        names = differing(job.facets for job in group)
        for job in group:
            found[key, tuple(map(job.facets.get, names))].append(job)
    return list(found.values())


def _by_fingerprints(jobs: Sequence[Job]) -> list[list[Job]]:
    """Group the jobs whose endpoints' fingerprints overlap. A hosted model has several at a time."""
    groups: list[tuple[set[str], list[Job]]] = []
    for job in jobs:
        if fingerprints := set(job.run.fingerprints if job.run else ()):
            joined = [group for group in groups if group[0] & fingerprints]
            groups = [group for group in groups if group not in joined]
            members = [other for _, own in joined for other in own]
            groups.append((fingerprints.union(*(known for known, _ in joined)), [*members, job]))
    if len(groups) < 2:
        return [list(jobs)]
    silent = [job for job in jobs if not (job.run and job.run.fingerprints)]
    return [own for _, own in groups] + ([silent] if silent else [])


def _without_outdated(jobs: Sequence[Job]) -> list[Job]:
    """Leave out an unfinished job whose replies a log or a later attempt has too."""
    kept = [job for job in jobs if not job.is_unfinished]
    for job in sorted((job for job in jobs if job.is_unfinished), key=lambda job: -len(job.replies)):
        if not any(job.replies <= other.replies for other in kept):
            kept.append(job)
    return [job for job in jobs if job in kept]


def _within_one_argument(jobs: Sequence[Job]) -> list[Job]:
    """An unfinished job stands alone, unless it shares no question with the others, as a shard does."""
    alone = [
        job
        for job in jobs
        if job.is_unfinished and any(job is not other and not job.asked.isdisjoint(other.asked) for other in jobs)
    ]
    if not (jobs := [job for job in jobs if job not in alone]):
        return alone
    groups = _assembled(_without_copies(jobs, same_questions=True))
    runs = [_joined(group, is_trial=is_trial) for group, is_trial in groups]
    return _without_copies(runs, same_questions=False) + alone


def _across_arguments(runs: list[Job]) -> list[Job]:
    """Join runs that the user gave apart only where they fit together exactly, as the folders of a job array do."""
    with suppress(SpatialTasksError):
        found = []
        for group, is_trial in _assembled(runs):
            answered = [job.answered for job in group]
            fit = sum(map(len, answered)) == len(set().union(*answered))
            found += [_joined(group, is_trial=is_trial)] if fit else group
        return found
    return runs


def _without_copies(jobs: Sequence[Job], *, same_questions: bool) -> list[Job]:
    """Join each job that has no reply of its own to the one that has them all, as Records are to their log."""
    kept: list[Job] = []
    for job in sorted(jobs, key=lambda job: -len(job.replies)):
        for place, other in enumerate(kept):
            is_within = job.asked == other.asked if same_questions else job.asked <= other.asked
            if is_within and job.is_trial == other.is_trial and job.replies <= other.replies:
                kept[place] = _joined([other, job], is_trial=job.is_trial)
                break
        else:
            kept.append(job)
    places = {job.files[0]: place for place, job in enumerate(jobs)}
    return sorted(kept, key=lambda job: places[job.files[0]])


def _assembled(jobs: Sequence[Job]) -> list[tuple[list[Job], bool]]:
    """Return the jobs of each run, and whether it is a trial.

    A job that asks every question is a run, and so is a trial. A job that asks only what one of those left unfinished
    is its retry. All the others are the shards and retries of one more run.
    """
    trials = [job for job in jobs if job.is_trial and not any(_continues(other, job) for other in jobs)]
    others = [job for job in jobs if job not in trials]
    are_shards = sum(len(job.asked) for job in trials) == len(set().union(*(job.asked for job in trials)))
    runs = [(list(trials), True)] if trials and are_shards else [([job], True) for job in trials]
    # A trial in which nothing worked is thrown away, and not retried.
    open_runs = [group for group, _ in runs if any(job.answered for job in group)]
    everything = set().union(*(job.asked for job in others))
    whole = [job for job in others if job.asked == everything and not any(_retries(job, run) for run in open_runs)]
    runs = [([job], False) for job in whole] + runs
    open_runs += [group for group, is_trial in runs if not is_trial]
    parts = [job for job in others if job not in whole]
    retries = [job for job in parts if any(_retries(job, run) for run in open_runs)]
    shards = [job for job in parts if job not in retries]
    for retry in sorted(retries, key=lambda job: (-len(job.asked), len(job.answered))):
        homes = [run for run in open_runs if _retries(retry, run)]
        homes += [shards] if shards and all(retry.asked.isdisjoint(job.answered) for job in shards) else []
        if len(homes) != 1:
            raise SpatialTasksError(
                f"{retry.files[0]} asks {len(retry.asked):,} questions again, and the logs do not say for which run. "
                + NAME_THE_RUNS
            )
        homes[0].append(retry)
    runs = [(shards, False)] * bool(shards) + runs
    if len(trials) == 1 and len(runs) == 2 and not runs[0][1] and _finishes(runs[0][0][0], trials[0]):
        return [(runs[1][0] + runs[0][0], False)]
    return runs


def _retries(job: Job, run: Sequence[Job]) -> bool:
    unfinished = set().union(*(one.unfinished for one in run))
    return job.asked <= unfinished and all(job.asked.isdisjoint(one.answered) for one in run)


def _continues(job: Job, first: Job) -> bool:
    """Tell whether `first` is a shard cut by --limit and --offset, since `job` is a later one."""
    return bool(job.run and first.run and job.run.offset and first.run.limit in (job.run.limit, job.run.offset))


def _finishes(job: Job, trial: Job) -> bool:
    """Tell whether a job asks just what `score --retry` lists for a trial."""
    size = trial.answers[0].origin.task_size
    return job.asked.isdisjoint(trial.answered) and len(job.asked) + len(trial.answered) == size
