"""Any of our tasks as a VLMEvalKit data set."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import pandas as pd
from vlmeval.dataset.image_base import ImageBaseDataset
from vlmeval.smp import get_rank_and_world_size

from spatial_tasks.catalog.specs import task_names
from spatial_tasks.data.clips import Clip
from spatial_tasks.data.image_files import StoredImage, images_checksum
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.vlmeval.evaluation import evaluate_records, records_of_predictions
from spatial_tasks.hosts.vlmeval.inference import Inference
from spatial_tasks.hosts.vlmeval.messages import Exchange, Message, Text, index_of
from spatial_tasks.hosts.vlmeval.targets import require
from spatial_tasks.item import Item
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Record
from spatial_tasks.running.requests import Request, limited_rows
from spatial_tasks.running.shares import in_turns, shares
from spatial_tasks.tasks import Task, load_task


class SpatialTask(ImageBaseDataset):  # type: ignore[misc]
    TYPE = "VQA"  # For "MCQ" the host names a judge, and wrappers add instructions.
    DEFAULT_JUDGE: ClassVar[list[str]] = []
    force_use_dataset_prompt = True

    def __init__(self, dataset: str) -> None:
        require(dataset)
        self._options = TaskOptions.from_environment()
        self._prepared = False
        self.records: list[Record] = []
        """Those of this command's inference, if it made one."""
        self.inference: Inference | None = None
        super().__init__(dataset, skip_noimg=False)

    @classmethod
    def supported_datasets(cls) -> list[str]:
        return task_names()

    @cached_property
    def _task(self) -> Task:
        return load_task(self.dataset_name, self._options)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the task and the model. --api-mode scores in another process, which needs only the Records."""
        return {name: value for name, value in vars(self).items() if name not in ("_task", "inference")}

    def load_data(self, dataset: str) -> pd.DataFrame:
        """Return a row for each request.

        These columns and `prediction` become the predictions file, which so says what it answers.
        """
        task = self._task
        origin = task.origin.model_dump_json()
        return pd.DataFrame(
            {
                "index": index_of(item.id, item.rotation, origin),
                "id": item.id,
                "rotation": item.rotation,
                "question": task.prompt(item).text,
                "answer": item.target,
                "origin": origin,
            }
            for item in task.requests(task.asked_items())
        )

    def start_inference(self, model_name: str, work_dir: Path, limit: int | None = None) -> Inference:
        """Keep the rows within `limit`, which never splits a question, and put them in the order of asking."""
        data = self.data.sort_index()  # An earlier model's inference has left them in that order.
        rows = list(map(self._task.request, data["id"], data["rotation"]))
        rows = rows[: limited_rows(rows, limit).stop]
        rank, processes = get_rank_and_world_size()
        asked = in_turns(shares(self._task, rows, processes))
        numbers = {Request(item).name: number for number, item in enumerate(rows)}
        self.data: pd.DataFrame = data.iloc[[numbers[request.name] for request in asked]]
        self.inference = Inference(self._task, rows, asked[rank::processes], self._message, model_name, work_dir)
        return self.inference

    def build_prompt(self, line: Any) -> Message:
        row = self.data.iloc[line] if isinstance(line, int) else line
        return self._message(self._task.request(row["id"], row["rotation"]))

    def _message(self, item: Item) -> Message:
        self._prepare_media()
        task, parts = self._task, self._task.shown_parts(item)
        images = images_checksum(part for part in parts if not isinstance(part, str))
        clips = [part for part in parts if isinstance(part, Clip)]
        exchange, message = Exchange(task.spec.name, Request(item).name, images, clips), list[dict[str, Any]]()
        if system_prompt := task.added_text("system_prompt"):
            message.append({"type": "text", "role": "system", "value": system_prompt})
        for one in parts:
            if isinstance(one, StoredImage):
                message.append({"type": "image", "value": str(one.plain_file(task.spec.benchmark))})
            elif isinstance(one, Clip):
                message.append({"type": "video", "value": str(one.file(task.spec.benchmark, in_pairs=True))})
            else:
                message.append({"type": "text", "value": Text.of(one, exchange)})
        return message

    def dump_image(self, line: Any) -> NoReturn:
        """Refuse a wrapper that is building a prompt of its own, since only such a one asks for this."""
        raise SpatialTasksError(
            f"This model's wrapper would replace the prompt of {self.dataset_name} with its own. "
            "Run without --api-mode, which ignores a data set's demand for its own prompt, or without --custom-prompt."
        )

    def evaluate(self, eval_file: str, **_judge: Any) -> dict[str, float]:
        return evaluate_records(self.records or records_of_predictions(Path(eval_file), self._task))

    @classmethod
    def report_primary_metric(cls, metrics: dict[str, Any] | None) -> dict[str, float]:
        """Pick our two scores. The host would choose by name, and take the "acc" in a category's for accuracy."""
        return {name: metrics[name] for name in ("score", "official_score") if metrics and name in metrics}

    @classmethod
    def report_judge_err(cls, *_: Any, total_samples: int | None = None, **__: Any) -> dict[str, int | None]:
        """Report that no judge failed, since none is ever called.

        The host would count failures in any file beside the predictions as a judge's.
        """
        return {"failed": 0, "total": 0}

    def _prepare_media(self) -> None:
        """Fetch this process's media at the first prompt, since only then is it known which rows --limit has left."""
        if not self._prepared:
            rank, processes = get_rank_and_world_size()
            rows = self.data.iloc[rank::processes]
            self._task.prepare_media(self._task.media_paths(map(self._task.request, rows["id"], rows["rotation"])))
            self._prepared = True
