"""Which of the host's wrappers can be given our frames as a video, and how."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from spatial_tasks.data.clips import Clip
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.clip_watch import ClipWatch, check_has_processor
from spatial_tasks.hosts.frame_arguments import FrameArguments
from spatial_tasks.hosts.patching import Function, letting_errors_out, replaced
from spatial_tasks.hosts.vlmeval.identity import arguments_of
from spatial_tasks.item import Item
from spatial_tasks.tasks import Task

_SERVER = "LMDeployWrapper"


def check_video(task: Task, asked: Sequence[Item], model: Any, name: str, *, use_vllm: bool = False) -> None:
    """Refuse what would give the model other frames than ours. `model` is a wrapper, or what would build one."""
    if not any(map(task.has_video, asked)):
        return
    given = {**arguments_of(name), "video_llm": "--video-llm" in sys.argv}
    FrameArguments(given, type(model)).check_obeyed(task.options, task.spec.name)
    if task.options.video != "native":
        return
    builder = getattr(model, "func", model)
    if isinstance(builder, type):
        kind, settings = builder, {"use_vllm": use_vllm, **getattr(model, "keywords", {})}
    elif hasattr(model, "generate"):
        kind, settings = type(model), vars(model)
    else:  # A function of someone's own. What it builds is checked once it is there.
        return
    if not _takes_clips(kind, settings):
        raise SpatialTasksError(
            f"{kind.__name__} cannot be given our frames as a video, as it is set up here. Unset SPATIAL_TASKS_VIDEO "
            "to send them as images, or use Qwen3VLChat, Qwen2VLChat without an engine, or --base-url with vLLM."
        )


def _takes_clips(kind: type, settings: Mapping[str, Any]) -> bool:
    names = {base.__name__ for base in kind.__mro__}
    if settings.get("use_lmdeploy"):
        return False
    if "Qwen2VLChat" in names:  # For an engine it chooses frames of its own.
        return not settings.get("use_vllm")
    is_someones_own = not kind.__module__.startswith(("vlmeval.", "spatial_tasks."))
    return bool(names & {_SERVER, "Qwen3VLChat"}) or (is_someones_own and getattr(kind, "VIDEO_LLM", False))


@contextmanager
def watching_clips(wrapper: Any, clips: Sequence[Clip]) -> Iterator[None]:
    """Have a wrapper with a model in this process pass on one question's clips, and raise if it does not."""
    watch = ClipWatch(wrapper, len(clips[0].frames))
    if getattr(wrapper, "use_vllm", False):

        def generate(original: Function, prompts: list[dict[str, Any]], **arguments: Any) -> Any:
            watch.for_vllm(prompts[0], clips)
            return original(prompts, **arguments)

        with watch.taking_every_frame(in_pairs=True), replaced(wrapper.llm, "generate", generate):
            yield
        return
    check_has_processor(wrapper)
    watch.expect(clips)
    with letting_errors_out(), watch.at_processor():
        yield
    watch.check_all_arrived()
