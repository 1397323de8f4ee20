"""Make each kind of wrapper pass on a clip's frames as they are, and count them at its model."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from lmms_eval.protocol import ChatMessages

from spatial_tasks.data.clips import Clip
from spatial_tasks.hosts.clip_watch import ClipWatch
from spatial_tasks.hosts.lmms.documents import item_of, task_of
from spatial_tasks.hosts.lmms.quirks import VideoRoute, defining_module
from spatial_tasks.hosts.patching import Function, replaced, through_the_wrapper


class VideoTap:
    """It lasts for one call of a wrapper, some of whose requests have clips of so many `frames`."""

    def __init__(self, wrapper: Any, route: VideoRoute, frames: int) -> None:
        self._wrapper, self._route, self._frames = wrapper, route, frames
        self._watch = ClipWatch(wrapper, frames)

    def opened(self, clips: Sequence[Clip]) -> None:
        """Note the clips of the question that the wrapper has just opened, which may have none."""
        if self._route not in ("vllm", "endpoint"):  # There each request is checked by itself.
            self._watch.expect(clips)
        if self._route == "internvl":  # It has one setting for all questions, and takes one at a time.
            self._wrapper.modality = "video" if clips else "image"

    @contextmanager
    def on(self) -> Iterator[None]:
        routes = {
            "processor": self._watch.at_processor,
            "llava": self._on_llava,
            "internvl": self._on_internvl,
            "vllm": self._on_vllm,
            "endpoint": self._on_endpoint,
        }
        context: AbstractContextManager[None] = routes[self._route]()
        with context:
            yield
        self._watch.check_all_arrived()

    @contextmanager
    def _on_llava(self) -> Iterator[None]:
        def generate(original: Function, *args: Any, **arguments: Any) -> Any:
            if arguments.get("modalities") == ["video"] and arguments["images"]:
                with through_the_wrapper():
                    self._watch.arrived(len(arguments["images"][0]))
            return original(*args, **arguments)

        with self._watch.taking_every_frame(in_pairs=False), replaced(self._wrapper.model, "generate", generate):
            yield

    @contextmanager
    def _on_internvl(self) -> Iterator[None]:
        def chat(original: Function, tokenizer: Any, pixels: Any, question: str, *args: Any, **arguments: Any) -> Any:
            if self._wrapper.modality == "video":
                self._watch.arrived(len(arguments.get("num_patches_list") or pixels))
            return original(tokenizer, pixels, question, *args, **arguments)

        # Asked for all of a file's frames, its own rule would take one of them twice and leave out the last.
        module = sys.modules[defining_module(type(self._wrapper))]
        with (
            self._watch.taking_every_frame(in_pairs=False),
            patch.object(module, "get_index", lambda *_, **__: range(self._frames)),
            patch.object(self._wrapper, "modality", "image"),
            replaced(self._wrapper.model, "chat", chat),
        ):
            yield

    @contextmanager
    def _on_vllm(self) -> Iterator[None]:
        def make_request(original: Function, request: Any) -> Any:
            prompt, settings = original(request)
            *_, number, task, split = request.args
            doc = self._wrapper.task_dict[task][split][number]
            self._watch.for_vllm(prompt, task_of(doc).clips(item_of(doc)))
            return prompt, settings

        with self._watch.taking_every_frame(in_pairs=True), replaced(self._wrapper, "make_one_request", make_request):
            yield

    @contextmanager
    def _on_endpoint(self) -> Iterator[None]:
        """Have the host send the video itself, where it would send frames of its own choice as images."""
        to_openai = ChatMessages.to_openai_messages

        def with_video_urls(messages: Any, *_: Any, **__: Any) -> Any:
            return to_openai(messages, pass_video_url=True)

        with ExitStack() as stack:
            for name in ("to_openai_messages", "to_qwen3_vl_openai_messages"):
                stack.enter_context(patch.object(ChatMessages, name, with_video_urls))
            yield
