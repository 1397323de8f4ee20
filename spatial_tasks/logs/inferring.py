"""Tell shards, retries, trials and copies apart among jobs that record the same, by the questions that each asked.

A command cannot know which other commands it completes, and older and foreign files do not even name their own.
Replies that disagree never decide it. Where they meet in one run, the logs could not tell, and scoring refuses.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.logs.jobs import Job
from spatial_tasks.logs.merging import NAME_THE_RUNS


class _Assembly(NamedTuple):
    """The jobs of one run."""

    jobs: list[Job]
    is_trial: bool = False

    def joined(self) -> Job:
        return Job.joined(self.jobs, is_trial=self.is_trial)

    def is_retried_by(self, job: Job) -> bool:
        to_retry = _union(own.to_retry for own in self.jobs)
        return job.asked <= to_retry and not self.has_answered_any(job.asked)

    def has_answered_any(self, ids: set[str]) -> bool:
        return any(not ids.isdisjoint(job.answered) for job in self.jobs)


def without_outdated(jobs: Sequence[Job]) -> list[Job]:
    """Leave out an unfinished job whose replies a log or a later attempt has too."""
    kept = [job for job in jobs if not job.is_unfinished]
    for job in _fullest_first(job for job in jobs if job.is_unfinished):
        if not any(job.replies <= other.replies for other in kept):
            kept.append(job)
    return [job for job in jobs if job in kept]


def within_one_argument(jobs: Sequence[Job]) -> list[Job]:
    """Return the runs. An unfinished job stands alone, unless it shares no question with the others, like a shard."""
    alone = [job for job in jobs if job.is_unfinished and _overlaps_another(job, jobs)]
    others = [job for job in jobs if job not in alone]
    if not others:
        return alone
    runs = [run.joined() for run in _assembled(without_copies(others, same_questions=True))]
    return without_copies(runs, same_questions=False) + alone


def across_arguments(runs: list[Job]) -> list[Job]:
    """Join runs that the user gave apart only where they fit together exactly, as the folders of a job array do."""
    with suppress(SpatialTasksError):
        found = []
        for run in _assembled(runs):
            if _are_disjoint([job.answered for job in run.jobs]):
                found.append(run.joined())
            else:
                found += run.jobs
        return found
    return runs


def without_copies(jobs: Sequence[Job], *, same_questions: bool) -> list[Job]:
    """Join each job that has no reply of its own to the one that has them all, as Records are to their log."""
    kept: list[Job] = []
    for job in _fullest_first(jobs):
        for place, other in enumerate(kept):
            is_within = job.asked == other.asked if same_questions else job.asked <= other.asked
            if is_within and job.is_trial == other.is_trial and job.replies <= other.replies:
                kept[place] = Job.joined([other, job], is_trial=job.is_trial)
                break
        else:
            kept.append(job)
    places = {job.first_file: place for place, job in enumerate(jobs)}
    return sorted(kept, key=lambda job: places[job.first_file])


def _assembled(jobs: Sequence[Job]) -> list[_Assembly]:
    """Return the jobs of each run.

    A job that asks every question is a run, and so is a trial. A job that asks only what one of those left unfinished
    is its retry. All the others are the shards and retries of one more run.
    """
    trial_jobs = [job for job in jobs if job.is_trial and not any(_continues(other, job) for other in jobs)]
    others = [job for job in jobs if job not in trial_jobs]
    trials = _trials(trial_jobs)
    # A trial in which nothing worked is thrown away, and not retried.
    open_runs = [trial for trial in trials if any(job.answered for job in trial.jobs)]

    everything = _union(job.asked for job in others)
    whole = [job for job in others if job.asked == everything and not _is_a_retry(job, open_runs)]
    runs = [_Assembly([job]) for job in whole]
    open_runs += runs

    parts = [job for job in others if job not in whole]
    retries = [job for job in parts if _is_a_retry(job, open_runs)]
    shards = _Assembly([job for job in parts if job not in retries])
    for retry in sorted(retries, key=lambda job: (-len(job.asked), len(job.answered))):
        _run_retried_by(retry, open_runs, shards).jobs.append(retry)
    if shards.jobs:
        runs.insert(0, shards)

    if len(trial_jobs) == 1 and len(runs) == 1:
        [trial], [rest] = trials, runs
        if _finishes(rest.jobs[0], trial_jobs[0]):
            return [_Assembly(trial.jobs + rest.jobs)]
    return runs + trials


def _trials(jobs: Sequence[Job]) -> list[_Assembly]:
    """Each job is a trial, unless they share no question, as the shards of one trial do."""
    if jobs and _are_disjoint([job.asked for job in jobs]):
        return [_Assembly(list(jobs), is_trial=True)]
    return [_Assembly([job], is_trial=True) for job in jobs]


def _is_a_retry(job: Job, runs: Sequence[_Assembly]) -> bool:
    return any(run.is_retried_by(job) for run in runs)


def _run_retried_by(retry: Job, runs: Sequence[_Assembly], shards: _Assembly) -> _Assembly:
    candidates = [run for run in runs if run.is_retried_by(retry)]
    if shards.jobs and not shards.has_answered_any(retry.asked):
        candidates.append(shards)
    if len(candidates) != 1:
        raise SpatialTasksError(
            f"{retry.first_file} asks {len(retry.asked):,} questions again, and the logs do not say for which run. "
            + NAME_THE_RUNS
        )
    return candidates[0]


def _continues(job: Job, first: Job) -> bool:
    """Tell whether `first` is a shard cut by --limit and --offset, since `job` is a later one."""
    return bool(job.run and first.run and job.run.offset and first.run.limit in (job.run.limit, job.run.offset))


def _finishes(job: Job, trial: Job) -> bool:
    """Tell whether a job asks just what `score --retry` lists for a trial."""
    return job.asked.isdisjoint(trial.answered) and len(job.asked) + len(trial.answered) == trial.task_size


def _overlaps_another(job: Job, jobs: Sequence[Job]) -> bool:
    return any(other is not job and not job.asked.isdisjoint(other.asked) for other in jobs)


def _fullest_first(jobs: Iterable[Job]) -> list[Job]:
    return sorted(jobs, key=lambda job: -len(job.replies))


def _are_disjoint(sets: Sequence[set[str]]) -> bool:
    return sum(map(len, sets)) == len(_union(sets))


def _union(sets: Iterable[set[str]]) -> set[str]:
    return set[str]().union(*sets)
