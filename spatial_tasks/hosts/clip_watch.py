"""Follow each clip through a wrapper of either host to its model, which must get all of the frames and no others."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn
from unittest.mock import patch

from PIL import Image
from wrapt import ObjectProxy

from spatial_tasks.data.clips import Clip, true_rates
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.frame_arguments import COUNTS, RATES
from spatial_tasks.hosts.hf.video import TimedFrames, with_videos
from spatial_tasks.hosts.patching import Function, replaced, through_the_wrapper

_PROCESSORS = ("processor", "_image_processor")


def check_has_processor(wrapper: object) -> None:
    if not _processor_name(wrapper):
        raise SpatialTasksError(
            f"{type(wrapper).__name__} has no `processor` of transformers, so we cannot see which frames of a video "
            "its model gets. Unset SPATIAL_TASKS_VIDEO to send them as images, or give `evaluate` a function."
        )


def _processor_name(wrapper: object) -> str | None:
    return next((name for name in _PROCESSORS if callable(vars(wrapper).get(name))), None)


class ClipWatch:
    """It lasts for one call of a wrapper, whose clips all have the same number of `frames`."""

    def __init__(self, wrapper: Any, frames: int) -> None:
        self._wrapper, self._frames, self._in_pairs = wrapper, frames, frames + frames % 2
        self._waiting: deque[Clip] = deque()

    def expect(self, clips: Iterable[Clip]) -> None:
        """Note the clips that the wrapper has opened. It passes them on in that order."""
        self._waiting += clips

    def arrived(self, frames: int) -> Clip:
        """Note that the next clip has reached the model with so many frames, and return it."""
        self._check_count(frames)
        if not self._waiting:
            self._refuse("gave the model a video that the question does not have")
        return self._waiting.popleft()

    def check_all_arrived(self) -> None:
        if self._waiting:
            self._refuse("replied to a question without having given its video to the model")

    @contextmanager
    def taking_every_frame(self, *, in_pairs: bool) -> Iterator[None]:
        """Set the wrapper's own number of frames to that of a clip's file."""
        count = self._in_pairs if in_pairs else self._frames
        with ExitStack() as stack:
            for name in vars(self._wrapper).keys() & {*COUNTS, *RATES}:
                stack.enter_context(patch.object(self._wrapper, name, count if name in COUNTS else None))
            modules = {sys.modules.get(base.__module__) for base in type(self._wrapper).__mro__}
            for module in modules:
                if getattr(module, "process_vision_info", None):
                    stack.enter_context(replaced(module, "process_vision_info", self._qwens_loader))
            yield

    @contextmanager
    def at_processor(self) -> Iterator[None]:
        name = str(_processor_name(self._wrapper))
        watched = _WatchedProcessor(getattr(self._wrapper, name), self._process)
        with self.taking_every_frame(in_pairs=True), patch.object(self._wrapper, name, watched):
            yield

    def for_vllm(self, prompt: dict[str, Any], clips: Sequence[Clip]) -> None:
        """Check the videos of a prompt for a vLLM engine, and give them their true times."""
        videos = prompt.get("multi_modal_data", {}).get("video", [])
        if len(videos) != len(clips):
            self._refuse("made a prompt without the question's video")
        for number, (video, clip) in enumerate(zip(videos, clips, strict=True)):
            frames = video[0] if isinstance(video, tuple) else video
            self._check_count(len(frames))
            if isinstance(video, tuple):  # Otherwise the engine is told only the rate.
                videos[number] = (frames, video[1] | TimedFrames(frames, clip.times, clip.duration).metadata())
        if "fps" in prompt.get("mm_processor_kwargs", {}):  # The host gives every video the last one's.
            prompt["mm_processor_kwargs"]["fps"] = true_rates(clips)

    def _qwens_loader(self, original: Function, conversations: Any, *args: Any, **kwargs: Any) -> Any:
        """Ask for every frame. Where a wrapper names no number, the loader would take two a second."""
        turns = (turn for one in conversations for turn in (one if isinstance(one, list) else [one]))
        parts = (part for turn in turns if isinstance(turn["content"], list) for part in turn["content"])
        for part in parts:
            if "video" in part:
                part.pop("fps", None)
                part["nframes"] = self._in_pairs
        return original(conversations, *args, **kwargs)

    def _process(self, processor: Any, **arguments: Any) -> Any:
        with through_the_wrapper():
            return with_videos(processor, list(map(self._timed, _videos_in(arguments["videos"]))), **arguments)

    def _timed(self, video: Any) -> TimedFrames:
        if isinstance(video, str):  # The processor would need another package to decode the file.
            clip = self.arrived(self._frames)
            return TimedFrames(clip.decoded(), clip.times, clip.duration)
        clip = self.arrived(len(video))
        return TimedFrames(video, clip.times, clip.duration)

    def _check_count(self, frames: int) -> None:
        if frames not in (self._frames, self._in_pairs):
            self._refuse(f"gave the model {frames} frames of a video in place of our {self._frames}")

    def _refuse(self, problem: str) -> NoReturn:
        raise SpatialTasksError(
            f"{type(self._wrapper).__name__} {problem}, so nothing is scored. Its own messages may say why. Unset "
            "SPATIAL_TASKS_VIDEO to send the frames as images, or use another wrapper."
        )


def _videos_in(given: Any) -> list[Any]:
    """List a processor's videos, which may be nested. Each is a path, an array, or a list of frames."""
    if not isinstance(given, list | tuple):
        return [given]
    if given and (isinstance(given[0], Image.Image) or getattr(given[0], "ndim", None) == 3):
        return [list(given)]
    return [video for one in given for video in _videos_in(one)]


class _WatchedProcessor(ObjectProxy):  # type: ignore[type-arg]
    """A processor whose calls with videos go to another function."""

    def __init__(self, processor: Any, with_videos: Function) -> None:
        super().__init__(processor)
        self._self_with_videos = with_videos

    def __call__(self, *args: Any, **arguments: Any) -> Any:
        if args or arguments.get("videos") is None or not _videos_in(arguments["videos"]):
            return self.__wrapped__(*args, **arguments)
        return self._self_with_videos(self.__wrapped__, **arguments)
