"""The one rule for reusing a reply, whether an unfinished run saved it or a cache has it.

It must have come from the same weights, for the same words and pixels, under the same settings, and it must say
something. A saved reply that fails the rule is asked again, and stays on disk.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from tqdm import tqdm

from spatial_tasks.data.image_files import StoredImage, images_checksum
from spatial_tasks.environment import variable
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.options import switch
from spatial_tasks.record import Record, RunInfo
from spatial_tasks.run_key import RunKey
from spatial_tasks.running import journal
from spatial_tasks.running.evidence import Answered, Ask, Witness, stretches
from spatial_tasks.running.identity import digest, words_digest
from spatial_tasks.running.journal import CACHED, SET_ASIDE, UNFINISHED, Heading, Journal, Saved
from spatial_tasks.running.received import Received
from spatial_tasks.running.requests import Request
from spatial_tasks.scoring import needs_asking_again
from spatial_tasks.tasks import Task

Describe = Callable[[Sequence[Received]], RunInfo]


def resumes() -> bool:
    value = variable("SPATIAL_TASKS_RESUME").strip() or "1"
    try:
        return switch(value)
    except ValueError as error:
        raise SpatialTasksError(f"SPATIAL_TASKS_RESUME is {value!r}. {error}") from None


@dataclass(frozen=True)
class Attempt:
    """One command's attempt at a task, as one of its processes sees it."""

    name: str
    """Random, and the same in every process."""
    rank: int
    key: RunKey
    selection: object
    """Which questions the command asks. Another command's unfinished run is left for that command."""
    sees_weights: bool
    is_sampled: bool
    folder: Path
    """Where the replies of an unfinished run are."""
    resumes: bool = True
    cache: Path | None = None
    reads_cache: bool = True
    format_1_stem: str | None = None
    """The name that release 0.4 gave to this run's files."""


@dataclass
class Reusable:
    replies: dict[str, Received] = field(default_factory=dict)
    fresh: dict[str, Received] = field(default_factory=dict)
    """What the model said when some of the questions were asked again."""
    has_doubts: bool = False


class SavedReplies:
    """Finds the replies that an attempt may reuse, and saves those that it gets."""

    def __init__(self, task: Task, requests: Iterable[Request], attempt: Attempt, describe: Describe) -> None:
        self._task, self._attempt, self._describe = task, attempt, describe
        self._requests = {request.name: request for request in requests}
        self._stem = f"{task.spec.name}-{digest([attempt.key, attempt.selection])}"
        self._cache_stem = f"{task.spec.name}-{digest(attempt.key)}"
        self._journal = Journal(attempt.folder, self._stem, attempt.name, attempt.rank, UNFINISHED)
        self._heading: Heading | None = None
        self._in_order: dict[str, Received] = {}
        self._in_cache: set[str] = set()

    def reusable(self, ask: Ask) -> Reusable:
        """Apply the rule to every saved reply. Where the weights cannot be seen, that takes a few requests."""
        found, witness = Reusable(), Witness(ask, is_sampled=self._attempt.is_sampled)
        for file in self._earlier_files():
            replies = journal.read(file).replies
            is_format_1 = any(saved.words is None for saved in replies)  # It did not save a server's reports.
            for stretch in reversed(stretches(self._fitting(replies, found.replies))):
                if not self._attempt.sees_weights and (doubt := witness.doubt(stretch, has_reports=not is_format_1)):
                    found.has_doubts = True
                    warn(
                        f"{len(stretch):,} saved replies to {self._task.spec.name} may be another model's, since "
                        f"{doubt}. They are not used, and stay in {file}."
                    )
                    continue
                if is_format_1 and not self._attempt.sees_weights:
                    stretch = witness.with_present_report(stretch)
                found.replies |= {request.name: received for request, received in stretch}
                if file.suffix == CACHED:
                    self._in_cache |= {request.name for request, _ in stretch}
        found.fresh = {name: received for name, received in witness.fresh.items() if received.is_reusable}
        return found

    def take(self, found: Reusable) -> dict[str, Received]:
        """Make these replies part of this attempt, and return them."""
        if found.replies:
            name, counts = self._task.spec.name, f"{len(found.replies):,} of {len(self._requests):,}"
            if self._in_cache.issuperset(found.replies):
                warn(f"reusing {counts} replies to {name}, which an earlier run saved in {self._attempt.cache}.")
            else:
                warn(
                    f"resuming {name}: {counts} replies were saved by an unfinished run of this command. "
                    "SPATIAL_TASKS_RESUME=0 would ask them again."
                )
        self._in_cache &= found.replies.keys()
        replies = {name: received.model_copy(update={"resumed": True}) for name, received in found.replies.items()}
        replies |= {name: received for name, received in found.fresh.items() if name not in replies}
        self.save(replies)
        return replies

    def save(self, replies: Mapping[str, Received]) -> None:
        """Save a batch's replies. It may be called from any thread."""
        replies = {name: received for name, received in replies.items() if not received.failed}
        self._in_order.update(replies)
        if self._attempt.resumes:
            self._write(self._journal, replies)

    def close(self) -> None:
        """Stop saving, and give the cache what it lacks."""
        self._journal.close()
        if cache := self._attempt.cache:
            file = Journal(cache, self._cache_stem, self._attempt.name, self._attempt.rank, CACHED)
            self._write(file, {name: one for name, one in self._in_order.items() if name not in self._in_cache})
            file.close()
            self._in_cache |= self._in_order.keys()

    def finish(self, records: Sequence[Record], *, has_unasked: bool = False) -> None:
        """Delete the saved replies that `records` hold, in one process, once those are safe.

        If questions are left to ask, this attempt's stay, so that the same command goes on.
        """
        is_complete = not has_unasked and not any(needs_asking_again(r.response, r.truncated) for r in records)
        final = {Request(r, r.repeat).name: (r.response.strip(), r.images or "") for r in records}
        for files in self._unfinished():
            with ExitStack() as locks:
                is_own = f".{self._attempt.name}-" in files[0].name
                if not all(locks.enter_context(journal.unless_in_use(file)) for file in files):
                    continue
                if not self._attempt.resumes:
                    for file in files:
                        file.replace(file.with_suffix(SET_ASIDE))
                elif (is_own and is_complete) or (not is_own and all(_is_within(file, final) for file in files)):
                    for file in files:
                        file.unlink(missing_ok=True)

    def _unfinished(self) -> list[list[Path]]:
        stems = filter(None, (self._stem, self._attempt.format_1_stem))
        return [files for stem in stems for files in journal.attempts_in(self._attempt.folder, stem, UNFINISHED)]

    def _earlier_files(self) -> list[Path]:
        attempt, attempts = self._attempt, []
        if attempt.cache and attempt.reads_cache:
            attempts += journal.attempts_in(attempt.cache, self._cache_stem, CACHED)
        if attempt.resumes:
            attempts += self._unfinished()
        return [file for files in attempts for file in files if f".{attempt.name}-" not in file.name]

    def _fitting(self, replies: Sequence[Saved], known: Mapping[str, Received]) -> list[Answered]:
        """Return the replies that are still wanted, and were given to the same words and pixels."""
        fitting = []
        for saved in tqdm(replies, "Checking saved replies", delay=2):
            request = self._requests.get(saved.name)
            if not request or saved.name in known or not saved.received.is_reusable:
                continue
            shown = self._task.shown_media(request.item)
            checksum = images_checksum(shown)
            if saved.words is None:  # Format 1 has the words in the file's name, and hashed every image's bytes.
                as_bytes = (replace(one, pixels_hash=None) if isinstance(one, StoredImage) else one for one in shown)
                fits = saved.received.images == images_checksum(as_bytes)
            else:
                fits = (saved.words, saved.received.images) == (words_digest(self._task, request.item), checksum)
            if fits:
                fitting.append(Answered(request, saved.received.model_copy(update={"images": checksum})))
        return fitting

    def _write(self, file: Journal, replies: Mapping[str, Received]) -> None:
        if not replies:
            return
        if not self._heading:
            self._heading = Heading(origin=self._task.origin, run=self._describe(list(replies.values())))
        file.write(self._heading, [self._saved(name, received) for name, received in replies.items()])

    def _saved(self, name: str, received: Received) -> Saved:
        item, repeats = self._requests[name].item, self._requests[name].repeats
        prompt, words = self._task.prompt(item).text, words_digest(self._task, item)
        return Saved(name=name, received=received, item=item, repeats=repeats, prompt=prompt, words=words)


def check_one_model(task: Task, answered: Sequence[Answered], ask: Ask, *, is_sampled: bool) -> None:
    """Raise if a server's report changed while these replies came, and the earlier ones are in doubt."""
    witness = Witness(ask, is_sampled=is_sampled)
    for stretch in stretches([one for one in answered if one.received.is_reusable])[:-1]:
        if doubt := witness.doubt(stretch):
            raise changed_model(task, doubt)


def changed_model(task: Task, evidence: str) -> SpatialTasksError:
    return SpatialTasksError(
        f"The model changed during the run of {task.spec.name}, since {evidence}. So it is not scored. The same "
        "command keeps the replies of the model that is served then, and asks the rest."
    )


def _is_within(file: Path, final: Mapping[str, tuple[str, str]]) -> bool:
    """Tell whether a run's final replies include all that a file has."""
    wanted = (saved for saved in journal.read(file).replies if saved.received.is_reusable)
    for saved in wanted:
        text, images = final.get(saved.name, (None, None))
        # Format 1 has other checksums of the images that we draw.
        if saved.received.text.strip() != text or (saved.words and saved.received.images != images):
            return False
    return True
