"""The Job: the replies of one command to one task, or of several commands that belong together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from spatial_tasks.logs import unfinished
from spatial_tasks.logs.merging import Answer
from spatial_tasks.record import RunInfo
from spatial_tasks.run_key import RunKey, key_of
from spatial_tasks.scoring import is_failure, needs_asking_again


@dataclass(frozen=True, eq=False)
class Job:
    answers: list[Answer]
    argument: int
    """Which of the user's paths they were found in."""
    is_trial: bool = False

    @classmethod
    def of(cls, answers: list[Answer], argument: int) -> "Job":
        """Make a job of one file's or one command's replies, which say whether it is a trial."""
        job = cls(answers, argument)
        limit = next((run.limit for run in job.run_infos if run.limit), None)
        if not limit or any(run.offset for run in job.run_infos):
            return job
        requests = {(answer.item.id, answer.item.rotation) for answer in answers}
        reached_limit = limit < 1 or limit <= len(requests)
        return replace(job, is_trial=reached_limit and len(job.asked) < job.task_size)

    @classmethod
    def joined(cls, jobs: Sequence["Job"], *, is_trial: bool) -> "Job":
        if len(jobs) == 1 and jobs[0].is_trial == is_trial:
            return jobs[0]
        answers = [answer for job in jobs for answer in job.answers]
        return cls(answers, min(job.argument for job in jobs), is_trial)

    @cached_property
    def files(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(answer.reply.file for answer in self.answers if answer.reply.file))

    @property
    def first_file(self) -> Path:
        return self.files[0]

    @property
    def task_size(self) -> int:
        return self.answers[0].origin.task_size

    @cached_property
    def is_unfinished(self) -> bool:
        """Whether it holds only what a stopped or running command has saved."""
        return bool(self.files) and all(file.suffix in unfinished.SUFFIXES for file in self.files)

    @cached_property
    def was_cut(self) -> bool:
        """Whether its last or first question may lack a rotation only since the run ended or began there."""
        return self.is_unfinished or bool(self.run and (self.run.limit or self.run.offset))

    @cached_property
    def run_infos(self) -> list[RunInfo]:
        """What its replies say of their commands. Replies that say the same share one object."""
        runs = (answer.reply.details.run for answer in self.answers)
        return list({id(run): run for run in runs if run}.values())

    @cached_property
    def commands(self) -> set[str]:
        """The ids of the commands that got its replies. Older and foreign files have none."""
        return {run.id for run in self.run_infos if run.id}

    @property
    def run(self) -> RunInfo | None:
        return self._typical.reply.details.run

    @cached_property
    def key(self) -> RunKey:
        return key_of(self._typical.origin, self._typical.reply.details)

    @cached_property
    def replies(self) -> set[tuple[str, int, int, str]]:
        """Those that need not be asked again."""
        return {
            (item.id, item.rotation, reply.details.repeat, reply.text.strip())
            for item, reply, _ in self.answers
            if not needs_asking_again(reply.text, reply.details.truncated)
        }

    @cached_property
    def asked(self) -> set[str]:
        return {answer.item.id for answer in self.answers}

    @cached_property
    def to_retry(self) -> set[str]:
        """The questions with a failed request, or that lack a rotation."""
        counts = Counter(id_ for id_, *_ in self.replies)
        return {item.id for item, reply, _ in self.answers if counts[item.id] < item.rotations * reply.details.repeats}

    @cached_property
    def answered(self) -> set[str]:
        return self.asked - self.to_retry

    @cached_property
    def _typical(self) -> Answer:
        """A failed request may lack what the endpoint reports."""
        return next((answer for answer in self.answers if not is_failure(answer.reply.text)), self.answers[0])
