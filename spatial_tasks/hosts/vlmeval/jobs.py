"""Run the host's inference of one of our tasks apart from every other job, and keep what it gave."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from vlmeval.config import supported_VLM
from vlmeval.smp import get_rank_and_world_size

from spatial_tasks.hosts.patching import Function
from spatial_tasks.hosts.vlmeval.inference import Inference
from spatial_tasks.hosts.vlmeval.saving import save_run
from spatial_tasks.running.processes import gathered


def infer_apart(infer_data_job: Function, given: dict[str, Any]) -> Any:
    """Call the host's function with these arguments, and return the model as it does."""
    dataset, model, name, work_dir = (given[key] for key in ("dataset", "model", "model_name", "work_dir"))
    inference: Inference = dataset.start_inference(name, Path(work_dir), given.pop("limit", None))
    is_loaded, stem = not isinstance(model, str), f"{name}_{dataset.dataset_name}"
    if not is_loaded:
        inference.check(supported_VLM.get(name), use_vllm=bool(given.get("use_vllm")))
    with _own_folder(work_dir) as folder:
        with closing(inference), nullcontext() if is_loaded else _loading_into(inference, name):
            stand_in = inference.standing_for(model) if is_loaded else model
            infer_data_job(**given | {"work_dir": folder, "model": stand_in})
        # The host's releases and settings differ in the file's type.
        written = next((file for file in Path(folder).glob("*.*") if file.stem == stem), Path(folder, f"{stem}.xlsx"))
        conclude(dataset, Path(work_dir, written.name), written if written.exists() else None)
    return model if inference.model is None else inference.model


def conclude(dataset: Any, predictions: Path, written: Path | None = None) -> None:
    """Make the Records of a data set's inference, and save them."""
    inference, dataset.inference = dataset.inference, None
    inference.close()
    if records := inference.records():
        save_run(records, predictions, written)
        inference.finish(records)
        dataset.records = records


@contextmanager
def _own_folder(work_dir: str) -> Iterator[str]:
    """Give a temporary folder. Several processes, which may be on several nodes, share one within `work_dir`."""
    rank, processes = get_rank_and_world_size()
    parent = work_dir if processes > 1 else None
    with nullcontext("") if rank else tempfile.TemporaryDirectory(prefix=".spatial-tasks-", dir=parent) as folder:
        yield gathered(folder)[0]


@contextmanager
def _loading_into(inference: Inference, name: str) -> Iterator[None]:
    """Have the host get `inference` when it loads the model of that name."""
    load = supported_VLM[name]

    def load_once(**options: Any) -> Inference:
        supported_VLM[name] = load
        return inference.standing_for(load(**options))

    supported_VLM[name] = load_once
    try:
        yield
    finally:
        supported_VLM[name] = load
