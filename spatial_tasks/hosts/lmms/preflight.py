"""Find what would spoil a run before the model is loaded: flags, data, and what the wrapper is known to get wrong."""

from collections.abc import Sequence
from pathlib import Path

from lmms_eval.models import get_model, list_available_models

from spatial_tasks.environment import rank, world_size
from spatial_tasks.errors import SpatialTasksError, did_you_mean
from spatial_tasks.hosts.frame_arguments import FrameArguments
from spatial_tasks.hosts.lmms.arguments import Arguments
from spatial_tasks.hosts.lmms.quirks import Quirks, backbone_of, is_the_hosts, quirks_of
from spatial_tasks.item import Item
from spatial_tasks.running.journal import check_folder
from spatial_tasks.running.shares import ProcessShare, requests_in, shares
from spatial_tasks.tasks import Task

_OTHERS = "spatial_hf (any transformers model), qwen2_5_vl, internvl_hf, vllm or openai"
_FOR_VIDEO = "spatial_hf, qwen2_5_vl, qwen3_vl, internvl_hf, vllm_generate, or openai with a vLLM server"


def preflight(arguments: Arguments, tasks: Sequence[Task]) -> None:
    """Check the run, and fetch the media that this process will need. The quickest checks come first."""
    if arguments.output_path and rank() == 0:
        check_folder(Path(arguments.output_path), "--output_path")
    requests = {task.spec.name: task.requests(task.asked_items()) for task in tasks}
    arguments.check_rows(requests)
    name, wrapper = _wrapper(arguments)
    quirks = quirks_of(wrapper)
    tasks = [arguments.with_texts(task, quirks, name) for task in tasks]
    if arguments.model_name:
        _check_batch_size(arguments, wrapper, name)
    for task in tasks:
        check_video(task, chosen_rows(requests[task.spec.name], arguments), arguments, quirks, name)
    for task in tasks:
        mine = [request.item for request in requests_in(own_share(task, requests[task.spec.name], arguments))]
        task.prepare_media(task.media_paths(mine))
        check_wrapper(task, mine, arguments, quirks, name)


def chosen_rows(rows: Sequence[Item], arguments: Arguments) -> list[Item]:
    return [rows[row] for row in arguments.rows_to_ask(rows)]


def own_share(task: Task, rows: Sequence[Item], arguments: Arguments, repeats: int = 1) -> ProcessShare:
    """Return the requests that this process asks, of those that --limit and --offset choose from a task's `rows`."""
    has_budget = bool(arguments.given.get("max_tokens"))
    return shares(task, chosen_rows(rows, arguments), world_size(), repeats=repeats, has_budget=has_budget)[rank()]


def frame_arguments(arguments: Arguments) -> FrameArguments:
    if not arguments.model_name:
        return FrameArguments.of(backbone_of(arguments.model))
    _, wrapper = _wrapper(arguments)
    return FrameArguments(arguments.model_args, wrapper)


def check_video(task: Task, asked: Sequence[Item], arguments: Arguments, quirks: Quirks, name: str) -> None:
    """Refuse a wrapper, or an argument of one, with which the model would not get a video as the task says."""
    if not (with_video := list(filter(task.has_video, asked))):
        return
    frame_arguments(arguments).check_obeyed(task.options, task.spec.name)
    if task.options.video != "native":
        return
    model, remedy = arguments.model, "Unset SPATIAL_TASKS_VIDEO to send the frames as images"
    if model == "spatial_agent" or backbone_of(model) is not model:
        raise SpatialTasksError(f"The agent's tools work on images, so it takes no native video. {remedy}.")
    if not quirks.video:
        raise SpatialTasksError(f"{name} cannot be given our frames as a video. {remedy}, or use {_FOR_VIDEO}.")
    mixed = next((item for item in with_video if len(task.prompt(item).images) > 1), None)
    if mixed and quirks.takes_video_alone:
        raise SpatialTasksError(
            f"{name} takes a video only by itself, and question {mixed.id} of {task.spec.name} has more. {remedy}, or "
            f"use {_FOR_VIDEO}."
        )


def check_wrapper(task: Task, asked: Sequence[Item], arguments: Arguments, quirks: Quirks, name: str) -> None:
    """Refuse a wrapper that is known to drop some of these questions' images, or to crash where there are none."""
    if task.benchmark.tests_the_wrapper:
        return
    switch = quirks.drops_images_with if arguments.model_args.get(quirks.drops_images_with or "") else None
    for item in asked:
        images = task.prompt(item).images
        if not (images or quirks.blind):
            problem = f"crashes on a question with no image, as in {task.spec.name}. Use {_OTHERS}"
        elif images and switch:
            problem = f"drops every image of {task.spec.name} when it has {switch}. Leave that out of --model_args"
        elif not quirks.several_images and (count := sum(len(task.media.stored(path)) for path in images)) > 1:
            problem = f"shows only one image, and question {item.id} of {task.spec.name} has {count}. Use {_OTHERS}"
        elif quirks.most_mb and (size := _request_mb(task, item)) > quirks.most_mb:
            problem = (
                f"takes requests of up to {quirks.most_mb} MB, and question {item.id} of {task.spec.name} needs "
                f"{size:.1f}. Set SPATIAL_TASKS_MAX_PIXELS, or lower SPATIAL_TASKS_FRAMES for a video"
            )
        else:
            continue
        raise SpatialTasksError(f"{name} {problem}.")


def _request_mb(task: Task, item: Item) -> float:
    size = sum(len(part.plain_bytes()) for part in task.stored_parts(item) if not isinstance(part, str))
    return size * 4 / 3 / 1e6  # They are sent in base64.


def _wrapper(arguments: Arguments) -> tuple[str, type]:
    """Return the name and class of the wrapper that will hold the model. For the agent, that is its backbone."""
    if not (name := arguments.model_name):
        model = backbone_of(arguments.model)
        return type(model).__name__, type(model)
    force_simple = arguments.given.get("force_simple")
    known = list_available_models(include_aliases=True)
    if name not in known:
        advice = did_you_mean(name, known) or "`lmms_eval models` lists them."
        raise SpatialTasksError(f"There is no --model named {name!r}. {advice}")
    if name == "spatial_agent" and arguments.model_args.get("backbone") in known:
        name, force_simple = arguments.model_args["backbone"], arguments.model_args.get("force_simple")
    return name, get_model(name, bool(force_simple))


def _check_batch_size(arguments: Arguments, wrapper: type, name: str) -> None:
    size = str(arguments.given.get("batch_size") or 1)
    if is_the_hosts(wrapper) and (size.startswith("auto") or arguments.given.get("max_batch_size")):
        raise SpatialTasksError(f"{name} cannot find a batch size by itself. Give --batch_size a number, and no more.")
    if size != "1" and not quirks_of(wrapper).batches:
        raise SpatialTasksError(f"{name} takes one question at a time. Leave out --batch_size, or use {_OTHERS}.")
