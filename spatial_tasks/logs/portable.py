"""What an exported task puts in a host's log, so that the log can be checked and scored with nothing else at hand."""

import json
import re
from typing import Any

from pydantic import BaseModel, ValidationError

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item
from spatial_tasks.record import Origin, RunInfo
from spatial_tasks.running.identity import digest

FORMAT_VERSION = 1
ENDING = "_portable"
_ONLY_OUR_MARK = re.compile(r'\["<\|end of \w+\|>"\]')


class Exported(BaseModel, frozen=True):
    """One request of an export."""

    format: int = FORMAT_VERSION
    origin: Origin
    item: Item
    prompt: str
    images: str | None
    media: str | None

    def sealed(self) -> str:
        """Return it as JSON, with a hash by which a change shows."""
        fields = self.model_dump()
        return json.dumps(fields | {"seal": digest(fields)})

    @classmethod
    def unsealed(cls, text: object, where: str) -> "Exported":
        try:
            fields: dict[str, Any] = json.loads(str(text))
            if fields["format"] > FORMAT_VERSION:
                raise SpatialTasksError(f"{where} is of a task that a later release exported. Upgrade spatial-tasks.")
            if fields.pop("seal") == digest(fields):
                return cls.model_validate(fields)
        except (ValueError, KeyError, TypeError, ValidationError):
            pass
        raise not_as_exported(where, "its question has been changed")


def not_as_exported(where: str, reason: str) -> SpatialTasksError:
    return SpatialTasksError(
        f"{where} does not belong to the export that it names: {reason}. Run the folder as `export` wrote it, and "
        "score the host's own file."
    )


def index_of(sealed: str) -> str:
    """Return a request's index in VLMEvalKit, which reuses replies by it."""
    return f"q{digest(sealed)}"


def end_mark(name: str) -> str:
    """Return a stop text that no reply holds. It only makes one exported task's settings differ from another's."""
    return f"<|end of {name}|>"


def with_hosts_account(stored: RunInfo, beside: RunInfo) -> RunInfo:
    """Complete what an export knows of a run with what the host's own files say."""
    generation = dict(beside.generation)
    if _ONLY_OUR_MARK.fullmatch(str(generation.get("until"))):
        del generation["until"]
    return beside.model_copy(update={"generation": generation, "media": stored.media, "portable": True})
