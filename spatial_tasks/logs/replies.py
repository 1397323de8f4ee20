"""The Reply: what a file holds of one request, before it is matched to its question and scored."""

from pathlib import Path
from typing import Any, NamedTuple

from spatial_tasks.files.text import Row
from spatial_tasks.record import Details, Origin, Record


class Clues(NamedTuple):
    """What another program's file says of a question. Its ids may not be ours, so they are held against these."""

    words: str | None = None
    gold: str | None = None
    images: tuple[str, ...] = ()
    position: int | None = None
    """The question's place in the task, in lmms-eval's logs."""
    task: str | None = None
    """The task that files of this format usually answer."""
    row: Row = {}  # noqa: RUF012
    """The whole row, if a host wrote it. For another benchmark, it is all that we know of the question."""
    is_one_text: bool = True
    """False where lmms-eval stored several replies, or the likelihood of each option."""


class Reply(NamedTuple):
    where: str
    """Its place, for use in messages."""
    text: str
    id: str | None = None
    rotation: int | None = None
    task: str | None = None
    origin: Origin | None = None
    """Known in the files that our tasks wrote. Where a whole Record was stored, this is it."""
    details: Details = Details()
    clues: Clues = Clues()
    file: Path | None = None
    token_counts: Row = {}  # noqa: RUF012
    """What lmms-eval's line says that its request used."""

    @classmethod
    def of_record(cls, record: Record, where: str) -> "Reply":
        return cls(where, record.response, record.id, record.rotation, record.task, origin=record, details=record)

    @property
    def record(self) -> Record | None:
        return self.origin if isinstance(self.origin, Record) else None

    def with_details(self, **changes: Any) -> "Reply":
        return self._replace(details=self.details.model_copy(update=changes))
