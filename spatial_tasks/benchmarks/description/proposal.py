"""The names that data sets usually give to their fields, and the YAML lines that they suggest for a row."""

from collections.abc import Mapping
from typing import Any

from spatial_tasks.benchmarks.description.cells import Cells
from spatial_tasks.data.media_kinds import PHOTO_ENDINGS, is_video
from spatial_tasks.errors import some

USUAL_NAMES = {
    "id": "id|index|idx|question_id|problem_id|qid|uid",
    "question": "question|problem|query|conversations.0.value|messages.0.content|prompt|text",
    "options": "options|choices|answer_options|candidates",
    "gold": "gold|gt_content|ground_truth|gt_answer|gt|answer|solution|label|conversations.1.value|messages.1.content",
    "cluster": "scene_name|scene_id|video_id|image_id",
}
USUAL_CATEGORIES = (
    "category",
    "question_type",
    "task",
    "sub_task",
    "subtask",
    "l2-category",
    "type",
    "source",
    "split",
)


class MisnamedFieldError(ValueError):
    """A row has a needed field under another name. The message ends with the remedy."""

    def __init__(self, problem: str, row: Mapping[str, Any]) -> None:
        super().__init__(f"{problem}. {proposal(row)}")


def proposal(row: Mapping[str, Any]) -> str:
    """List a row's fields, and propose the `fields:` of a YAML file. It leaves a gap where no name suggests one."""
    cells = Cells(row)
    found: dict[str, str] = {}
    for field, names in USUAL_NAMES.items():
        if name := next(filter(lambda name: _is_there(cells, name), names.split("|")), None):
            found[field] = name
    if media := [name for name, value in row.items() if _holds_media(name, value)]:
        found["media"] = media[0]
    if categories := [name for name, value in row.items() if isinstance(value, str) and _is_a_category(name)]:
        found["categories"] = f"[{', '.join(categories)}]"
    order = ("id", "question", "options", "gold", "media", "categories", "cluster")
    wanted = [field for field in order if field in found or field in ("question", "gold", "media")]
    lines = "".join(f"\n  {field}: {found.get(field, 'NAME_OF_THE_FIELD')}" for field in wanted)
    return f"Its fields are {some(row, 30)}. Check these lines, and add them to the task's YAML:\nfields:{lines}"


def _is_there(cells: Cells, name: str) -> bool:
    return cells.has_field(name) or cells.get(name) is not None


def _is_a_category(name: str) -> bool:
    return name.lower() in USUAL_CATEGORIES or name.lower().endswith(("question_type", "task_type", "category"))


def _holds_media(name: str, value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    is_a_path = isinstance(first, str) and (is_video(first) or first.lower().endswith(PHOTO_ENDINGS))
    return is_a_path or name.lower() in ("media", "image", "images", "video")
