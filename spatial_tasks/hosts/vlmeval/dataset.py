"""Any of our tasks as a VLMEvalKit data set."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import pandas as pd
from vlmeval.dataset.image_base import ImageBaseDataset
from vlmeval.smp import get_rank_and_world_size

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.vlmeval.evaluation import evaluate_predictions
from spatial_tasks.item import Picture
from spatial_tasks.specs import task_names
from spatial_tasks.tasks import Task, load_task


class Text(str):
    """Marks a message as ours, for a wrapper that does not pass on the data set's name."""


class SpatialTask(ImageBaseDataset):  # type: ignore[misc]
    TYPE = "VQA"  # For "MCQ" the host names a judge, and wrappers add instructions.
    DEFAULT_JUDGE: ClassVar[list[str]] = []
    force_use_dataset_prompt = True

    def __init__(self, dataset: str) -> None:
        self._prepared = False
        super().__init__(dataset, skip_noimg=False)

    @classmethod
    def supported_datasets(cls) -> list[str]:
        return task_names()

    @cached_property
    def _task(self) -> Task:
        return load_task(self.dataset_name)

    def __getstate__(self) -> dict[str, Any]:
        """--api-mode scores in another process, which loads the task for itself."""
        return {name: value for name, value in vars(self).items() if name != "_task"}

    def load_data(self, dataset: str) -> pd.DataFrame:
        """These columns and `prediction` become the predictions file, which so says what it answers."""
        task = self._task
        origin = task.origin.model_dump_json()
        # The host reuses earlier replies by index. With this in it, a reply to other data or frames is not reused.
        digest = hashlib.sha256(origin.encode()).hexdigest()[:8]
        return pd.DataFrame(
            {
                "index": f"{item.id}:{item.rotation}:{digest}",
                "id": item.id,
                "rotation": item.rotation,
                "question": task.prompt(item).text,
                "answer": item.target,
                "origin": origin,
            }
            for item in task.requests(task.asked_items())
        )

    def build_prompt(self, line: Any) -> list[dict[str, str]]:
        self._prepare_media()
        row = self.data.iloc[line] if isinstance(line, int) else line
        message: list[dict[str, str]] = []
        for part in self._task.prompt(self._task.request(row["id"], row["rotation"])).parts:
            if isinstance(part, Picture):
                files = (image.plain_file(self._task.spec.benchmark) for image in self._task.media.stored(part.path))
                message += ({"type": "image", "value": str(file)} for file in files)
            else:
                message.append({"type": "text", "value": Text(part)})
        return message

    def dump_image(self, line: Any) -> NoReturn:
        """Only a wrapper that is building a prompt of its own asks for this."""
        raise SpatialTasksError(
            f"This model's wrapper would replace the prompt of {self.dataset_name} with its own. "
            "Run without --api-mode, which ignores a data set's demand for its own prompt, or without --custom-prompt."
        )

    def evaluate(self, eval_file: str, **_judge: Any) -> dict[str, float]:
        in_memory = self.data if self.data is not None and "prediction" in self.data else pd.DataFrame()
        replies = {(row.id, row.rotation): row.prediction for row in in_memory.itertuples()}
        return evaluate_predictions(Path(eval_file), self._task, replies)

    @classmethod
    def report_primary_metric(cls, metrics: dict[str, Any] | None) -> dict[str, float]:
        """The host would choose by the name, and take the "acc" in a category's for accuracy."""
        return {name: metrics[name] for name in ("score", "official_score") if metrics and name in metrics}

    @classmethod
    def report_judge_err(cls, *_: Any, total_samples: int | None = None, **__: Any) -> dict[str, int | None]:
        """The host would count failures in any file beside the predictions as a judge's. None is ever called."""
        return {"failed": 0, "total": 0}

    def _prepare_media(self) -> None:
        """Only at the first prompt is it known which rows --limit has left."""
        if not self._prepared:
            rank, processes = get_rank_and_world_size()
            rows = self.data.iloc[rank::processes]
            if paths := self._task.media_paths(map(self._task.request, rows["id"], rows["rotation"])):
                self._task.media.prepare(paths)
            self._prepared = True
