"""Sort files into runs by what they record: their key, their endpoint's fingerprints and their command's id.

Where several commands record the same, `inferring` goes on from the questions that each asked.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.logs import inferring
from spatial_tasks.logs.jobs import Job
from spatial_tasks.logs.merging import have_a_conflict
from spatial_tasks.run_key import RECORDED_LATER, differing


def runs_among(jobs: Sequence[Job]) -> list[Job]:
    """Join the files of one model and task into runs, the longest first."""
    if len(jobs) == 1:
        return list(jobs)
    runs = []
    for same_key in _by_key(jobs):
        for alike in _by_fingerprints(same_key):
            by_argument: dict[int, list[Job]] = defaultdict(list)
            for job in inferring.without_outdated(alike):
                by_argument[job.argument].append(job)
            found = [run for own in by_argument.values() for run in inferring.within_one_argument(_by_command(own))]
            runs += inferring.across_arguments(found) if len(by_argument) > 1 else found
    return sorted(runs, key=lambda run: -len(run.asked))


def one_run(jobs: Sequence[Job]) -> Job:
    """Join files that the user says are one run, unless they record that they are not."""
    if len(jobs) == 1:
        return jobs[0]
    originals = inferring.without_copies(sorted(jobs, key=lambda job: not job.run), same_questions=False)
    _check_alike([job for job in originals if job.run])
    return Job.joined(jobs, is_trial=all(job.is_trial for job in jobs))


def _check_alike(jobs: Sequence[Job]) -> None:
    if names := differing(job.key for job in jobs):
        first = jobs[0]
        other = next((job for job in jobs if differing([first.key, job.key])), jobs[-1])
        values = (f"{name} ({_value(first, name):.40} and {_value(other, name):.40})" for name in names)
        raise SpatialTasksError(
            f"{first.first_file} and {other.first_file} are not one run: they differ in {some(values, 3)}. Score each "
            "by itself, or give their folder. If that cannot change a reply, join the files into one with `cat`."
        )
    files = [group[0].first_file for group in _by_fingerprints(jobs) if group]
    if len(files) > 1:
        raise SpatialTasksError(
            f"{files[0]} and {files[1]} are not one run: the endpoint gave them different fingerprints, so its model "
            "may have changed. Score each by itself. If you know that it has not, join the files into one with `cat`."
        )


def _value(job: Job, setting: str) -> str:
    return str(job.key.settings().get(setting, "not set"))


def _by_key(jobs: Sequence[Job]) -> list[list[Job]]:
    """Group the jobs that record the same. Earlier releases recorded less, so that alone sets nothing apart."""
    groups: dict[object, list[Job]] = defaultdict(list)
    for job in jobs:
        always = {name: value for name, value in job.key.settings().items() if name not in RECORDED_LATER}
        groups[frozenset(always.items())].append(job)
    found: dict[object, list[Job]] = defaultdict(list)
    for common, group in groups.items():
        names = differing(job.key for job in group)
        for job in group:
            found[common, tuple(_value(job, name) for name in names)].append(job)
    return list(found.values())


def _by_fingerprints(jobs: Sequence[Job]) -> list[list[Job]]:
    """Group the jobs whose endpoints' fingerprints overlap. A hosted model has several at a time."""
    groups = _overlapping([job for job in jobs if _fingerprints(job)], _fingerprints)
    if len(groups) < 2:
        return [list(jobs)]
    silent = [job for job in jobs if not _fingerprints(job)]
    return [*groups, silent] if silent else groups


def _fingerprints(job: Job) -> set[str]:
    return set(job.run.fingerprints) if job.run else set()


def _by_command(jobs: Sequence[Job]) -> list[Job]:
    """Join the files that hold one command's replies: its log, the pieces of that, and Records made from it."""
    found = []
    for group in _overlapping(jobs, lambda job: set() if job.is_unfinished else job.commands):
        answers = [answer for job in group for answer in job.answers]
        if len(group) == 1 or have_a_conflict(answers):  # A copy whose replies were edited is another run.
            found += group
        else:
            found.append(Job.of(answers, group[0].argument))
    return found


class _Group(NamedTuple):
    marks: set[str]
    places: list[int]


def _overlapping(jobs: Sequence[Job], marks_of: Callable[[Job], set[str]]) -> list[list[Job]]:
    """Group the jobs that share a mark, directly or through others. They keep their order."""
    groups: list[_Group] = []
    for place, job in enumerate(jobs):
        joined = _Group(set(marks_of(job)), [place])
        for group in [group for group in groups if group.marks & joined.marks]:
            groups.remove(group)
            joined = _Group(group.marks | joined.marks, group.places + joined.places)
        groups.append(joined)
    return [[jobs[place] for place in places] for places in sorted(sorted(group.places) for group in groups)]
