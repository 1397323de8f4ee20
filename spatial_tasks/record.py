"""The Record: what is stored for each answered question, and what every later step reads."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from spatial_metrics import Reading
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item

FORMAT_VERSION = 1


class Origin(BaseModel):
    """Which task a question was asked in, and on which data."""

    model_config = ConfigDict(frozen=True)

    task: str
    task_version: int
    task_size: int
    """How many questions a complete run has."""
    benchmark: str
    condition: str | None = None
    settings: dict[str, int | bool] = {}
    """Whatever else the user may set that changes what the model sees, such as the number of frames."""
    data_revision: str


class Record(Item, Origin):
    """A question with its reply and scores: enough to score it again with no host, model or network."""

    format_version: int = FORMAT_VERSION
    response: str
    reading: Reading
    failed: bool
    score: float
    official_score: float
    other_scores: dict[str, float] = {}

    @property
    def unread(self) -> bool:
        """The model replied, and committed to no answer."""
        return self.reading.value is None and not self.failed

    @property
    def scores(self) -> dict[str, float]:
        return {"score": self.score, "official_score": self.official_score, **self.other_scores}


def load_record(stored: dict[str, Any], where: str) -> Record:
    """Open a Record written by this or any earlier release."""
    version = stored.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SpatialTasksError(
            f"{where} holds a Record of format {version}, and this release reads up to format "
            f"{FORMAT_VERSION}. Upgrade spatial-tasks."
        )
    try:
        return Record.model_validate(stored)
    except ValidationError as error:
        problem = error.errors()[0]
        raise SpatialTasksError(
            f"{where} holds a damaged Record ({'.'.join(map(str, problem['loc']))}: {problem['msg']}). "
            "Use the file as it was written, or a plain table with the fields id and response."
        ) from error
