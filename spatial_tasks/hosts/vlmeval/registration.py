"""Make VLMEvalKit find our tasks. It has no plugin system, but its lists of data sets can be added to."""

import functools
from typing import Any

from spatial_tasks.errors import SpatialTasksError


def add_tasks(datasets: Any) -> None:
    """`datasets` is the module `vlmeval.dataset`."""
    from spatial_tasks.hosts.vlmeval.dataset import SpatialTask

    datasets.DATASET_CLASSES.append(SpatialTask)
    datasets.SUPPORTED_DATASETS.extend(SpatialTask.supported_datasets())
    datasets.SpatialTask = SpatialTask  # Where --config looks for a class.


def add_agent(wrappers: Any) -> None:
    """`wrappers` is the module `vlmeval.api`, where --config looks for a class."""
    wrappers.SpatialAgent = spatial_agent


def spatial_agent(**arguments: Any) -> Any:
    from spatial_tasks.hosts.vlmeval.agent import SpatialAgent

    return SpatialAgent(**arguments)


def guard_images(wrapper_class: Any) -> None:
    """The helper of wrappers that cannot interleave keeps only the first image, and the run would look whole."""
    flatten = wrapper_class.message_to_promptimg

    @functools.wraps(flatten)
    def guarded(self: Any, message: list[dict[str, Any]], dataset: str | None = None, **options: Any) -> Any:
        from spatial_tasks.hosts.vlmeval.dataset import SpatialTask, Text

        ours = SpatialTask.supported_datasets()
        images = sum(part["type"] == "image" for part in message)
        if images > 1 and (any(isinstance(part["value"], Text) for part in message) or dataset in ours):
            raise SpatialTasksError(
                f"{type(self).__name__} would show the model only the first of a question's {images} images. "
                "Use a wrapper that takes several, or a task with one image a question, such as spatialmqa."
            )
        return flatten(self, message, dataset, **options)

    wrapper_class.message_to_promptimg = guarded
