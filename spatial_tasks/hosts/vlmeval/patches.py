"""Every change that we make to VLMEvalKit, which has no plugin system.

None alters how other people's data sets are asked or scored. Each target is checked, and if one is gone, our tasks
stop. A patch is applied when its module is imported, so this module imports no host.
"""

import functools
import inspect
import logging
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from wrapt import register_post_import_hook

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.patching import Function, PatchTarget
from spatial_tasks.hosts.vlmeval.messages import our_text, request_of
from spatial_tasks.hosts.vlmeval.targets import gone
from spatial_tasks.secrets import redact

# The host logs these, goes on, and exits with 0.
_ANY_ERROR = "combination failed"
_FAILURE = re.compile(
    rf"{_ANY_ERROR}|is not valid, will be skipped|Failed to prepare dataset|Failed to build prompt|\[Eval Failed\]"
    r"|Pipeline failed|No reusable completed prediction|does not support multi-process|Worker error on"
)


def on_import() -> None:
    """Add our tasks and our agent to the host, and guard its wrappers."""
    register_post_import_hook(_add_tasks, "vlmeval.dataset")
    register_post_import_hook(lambda wrappers: setattr(wrappers, "SpatialAgent", spatial_agent), "vlmeval.api")
    for module, base in (("vlmeval.vlm.base", "BaseModel"), ("vlmeval.api.base", "BaseAPI")):
        _patch(module, f"{base}.generate", _generate)
        _patch(module, f"{base}.message_to_promptimg", _message_to_promptimg)
    register_post_import_hook(lambda _: _patch("requests", "post", _post), "vlmeval.api.base")
    _patch("vlmeval.inference", "infer_data_job", _infer_data_job)
    register_post_import_hook(lambda module: _rebind(module, "infer_data_job"), "vlmeval.inference")
    _patch("vlmeval.inference_api", "APIEvalPipeline._load_checkpoint", _load_checkpoint)
    _patch("vlmeval.inference_api", "APIEvalPipeline._save_final_result", _save_final_result)
    register_post_import_hook(_mask_keys, "vlmeval.smp")


def for_command(runner: Path, failures: list[str]) -> None:
    """Note in `failures` what the host's runner only logs."""
    source = runner.read_text(encoding="utf-8")
    if _ANY_ERROR not in source:
        gone.append(f"the words in which {runner.name} logs a failure")
    if "is_prediction_complete" in source:
        _patch("vlmeval.smp", "is_prediction_complete", _is_complete)
    if "argv=sys.argv" in source and "upsert_run_status" not in source:
        gone.append("vlmeval.smp.upsert_run_status")
    logging.setLogRecordFactory(functools.partial(_log_record, logging.getLogRecordFactory(), failures))


def add_model(name: str, arguments: dict[str, Any]) -> None:
    """Make `--model NAME` the agent with these arguments."""
    build = functools.partial(spatial_agent, **arguments)
    register_post_import_hook(lambda config: config.supported_VLM.update({name: build}), "vlmeval.config")


def spatial_agent(**arguments: Any) -> Any:
    from spatial_tasks.hosts.vlmeval.agent import SpatialAgent

    return SpatialAgent(**arguments)


def _patch(module: str, name: str, patch: Function) -> None:
    def apply(_imported: object) -> None:
        if not PatchTarget(module, name, patch=patch).apply():
            gone.append(f"{module}.{name}")

    register_post_import_hook(apply, module)


def _rebind(module: Any, name: str) -> None:
    """Give a patched function to a runner that imported it before it called `register()`."""
    patched = getattr(module, name, None)
    for runner in filter(None, map(sys.modules.get, ("__main__", "run", "vlmeval.run"))):
        if vars(runner).get(name) is getattr(patched, "__wrapped__", False):
            setattr(runner, name, patched)


def _mask_keys(smp: Any) -> None:
    """Keep keys out of the host's logs, and out of its status.json where it writes one."""
    PatchTarget(smp.__name__, "upsert_run_status", patch=_upsert_run_status).apply()
    _rebind(smp, "upsert_run_status")
    logging.setLogRecordFactory(functools.partial(_masked_record, logging.getLogRecordFactory()))


def _add_tasks(datasets: Any) -> None:
    from spatial_tasks.hosts.vlmeval.dataset import SpatialTask

    datasets.SpatialTask = SpatialTask  # Where --config looks for a class.
    for name, ours in (("DATASET_CLASSES", [SpatialTask]), ("SUPPORTED_DATASETS", SpatialTask.supported_datasets())):
        if isinstance(listed := getattr(datasets, name, None), list):
            listed.extend(ours)
        else:
            gone.append(f"vlmeval.dataset.{name}")


def _generate(original: Function, self: Any, message: Any, *args: Any, **kwargs: Any) -> Any:
    """Send our system prompt, and see how each of our replies ended."""
    if not our_text(message):
        return original(self, message, *args, **kwargs)
    from spatial_tasks.hosts.vlmeval.asking import ask

    return ask(self, message, lambda wrapper, parts: original(wrapper, parts, *args, **kwargs))


def _post(original: Function, *args: Any, **kwargs: Any) -> Any:
    """Pass a wrapper's request through our `Endpoint`, if it is for one of our questions."""
    module = sys.modules.get("spatial_tasks.hosts.vlmeval.endpoint")
    if module and (endpoint := module.current.get()) and isinstance(kwargs.get("data"), str):
        return endpoint.post(original, *args, **kwargs)
    return original(*args, **kwargs)


def _infer_data_job(original: Function, *args: Any, **kwargs: Any) -> Any:
    """Ask one of our tasks in a folder of its own, where the host finds nothing to reuse and meets no other job."""
    bound = inspect.signature(original).bind(*args, **kwargs)
    if not hasattr(bound.arguments["dataset"], "start_inference"):
        return original(*args, **kwargs)
    from spatial_tasks.hosts.vlmeval.jobs import infer_apart

    return infer_apart(original, dict(bound.arguments))


def _load_checkpoint(original: Function, pipeline: Any, dataset_name: str) -> Any:
    """Under --api-mode too, have the host ask each question of our `Inference`, and reuse nothing by itself."""
    job = pipeline.states[dataset_name]
    if not (pipeline.run_infer and hasattr(job.dataset_obj, "start_inference")):
        return original(pipeline, dataset_name)
    job.model_obj = job.dataset_obj.start_inference(job.model_name, Path(job.work_dir)).standing_for(job.model_obj)
    return {}


def _save_final_result(original: Function, pipeline: Any, dataset_name: str) -> Any:
    job = pipeline.states[dataset_name]
    if (is_saved := original(pipeline, dataset_name)) and getattr(job.dataset_obj, "inference", None):
        from spatial_tasks.hosts.vlmeval.jobs import conclude

        conclude(job.dataset_obj, Path(job.result_file))
    return is_saved


def _message_to_promptimg(original: Function, self: Any, message: Any, dataset: Any = None, **options: Any) -> Any:
    """Refuse a question of ours with several images.

    This helper of wrappers that cannot interleave keeps only the first image, and the run would look whole.
    """
    from spatial_tasks.catalog.specs import task_names

    images = sum(part["type"] == "image" for part in message)
    if images > 1 and (our_text(message) or dataset in task_names()):
        raise SpatialTasksError(
            f"{type(self).__name__} would show the model only the first of a question's {images} images. "
            "Use a wrapper that takes several, or a task with one image a question, such as spatialmqa."
        )
    return original(self, message, dataset, **options)


def _upsert_run_status(original: Function, *args: Any, **fields: Any) -> Any:
    """Mask the keys in the command line, which the host copies into status.json."""
    hidden = {"argv": [redact(argument) for argument in fields["argv"]]} if "argv" in fields else {}
    return original(*args, **fields | hidden)


def _is_complete(original: Function, pred_file: str, dataset_indices: list[Any], **options: Any) -> Any:
    """Match stored replies to our questions by id and rotation alone.

    `--mode eval` may score replies that were asked with other flags, or by another version of the task.
    """
    if Path(pred_file).exists() and dataset_indices and request_of(dataset_indices[0]):
        import pandas as pd
        from vlmeval.smp import load

        stored = {request_of(index): index for index in pd.DataFrame(load(pred_file))["index"]}
        dataset_indices = [stored.get(request_of(index), index) for index in dataset_indices]
    return original(pred_file, dataset_indices, **options)


def _masked_record(original: Function, *args: Any, **kwargs: Any) -> logging.LogRecord:
    record: logging.LogRecord = original(*args, **kwargs)
    with suppress(TypeError, ValueError):  # A faulty logging call, which its handler reports.
        record.msg, record.args = redact(record.getMessage()), None
    return record


def _log_record(original: Function, failures: list[str], *args: Any, **kwargs: Any) -> logging.LogRecord:
    record = _masked_record(original, *args, **kwargs)
    if record.levelno >= logging.ERROR and _FAILURE.search(message := str(record.msg)):
        failures.append(message.partition("\n")[0].strip().removesuffix(", skipping this combination."))
        if record.exc_info and isinstance(record.exc_info[1], SpatialTasksError):
            record.exc_info = None  # Its message says all.
    return record
