"""One of the host's wrappers as a `Model`."""

import inspect
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import Any

from lmms_eval import utils
from lmms_eval.api.instance import Instance
from lmms_eval.models.model_utils.usage_metrics import is_budget_exceeded
from loguru import logger

from spatial_tasks.errors import warn
from spatial_tasks.hosts.frame_arguments import FrameArguments
from spatial_tasks.hosts.lmms import hooks
from spatial_tasks.hosts.lmms.arguments import Arguments
from spatial_tasks.hosts.lmms.opening import Key
from spatial_tasks.hosts.lmms.quirks import is_the_hosts
from spatial_tasks.hosts.lmms.taps.progress import quietly
from spatial_tasks.hosts.lmms.terms import TERMS, Terms
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.hosts.patching import Function, replaced
from spatial_tasks.logs.provenance import from_lmms, with_reports
from spatial_tasks.record import RunInfo
from spatial_tasks.running.generation import is_sampled
from spatial_tasks.running.model import Keep, Traits
from spatial_tasks.running.received import Received
from spatial_tasks.running.requests import Request
from spatial_tasks.tasks import Task

SPLIT = "test"
"""The split that holds a task's rows."""


class WrappedModel:
    def __init__(
        self,
        wrapper: Wrapper,
        task: Task,
        settings: Mapping[str, Any],
        *,
        host_name: str,
        row_numbers: Mapping[Key, int],
        arguments: Arguments,
        known: Mapping[str, Any],
        saves_replies: bool,
    ) -> None:
        """Take the generation `settings`, and where the wrapper finds each request's row in its `task_dict`.

        `known` are the fields of the RunInfo that the arguments do not tell, such as the hash of the weights.
        """
        self._wrapper, self._task, self._settings = wrapper, task, settings
        self._arguments, self._known = arguments, known
        self._host_name, self._row_numbers = host_name, row_numbers
        self._frames = int(task.origin.settings.get("frames", 0))
        self._frame_arguments = FrameArguments(arguments.model_args, type(wrapper.backbone.model))
        self._obeyed = self._frame_arguments.agree_with(self._frames) if self._frames else []
        # A call holds a whole task, unless replies must be saved, counted, seeded or kept in step batch by batch.
        in_batches = saves_replies or arguments.given.get("max_tokens") or is_sampled(settings) or wrapper.is_shared
        batch_size = wrapper.call_size(arguments.given.get("batch_size"))
        self.traits = Traits(
            name=wrapper.name,
            batch_size=batch_size if in_batches and not wrapper.streams else None,
            threads=wrapper.threads,
            streams=wrapper.streams,
            pads_batches=not wrapper.backbone.is_endpoint,
            is_shared=wrapper.is_shared,
        )

    @contextmanager
    def prepared(self, *, shows_progress: bool) -> Iterator[None]:
        with self._wrapper.prepared(), ExitStack() as stack:
            if self._wrapper.backbone.is_endpoint:
                stack.enter_context(replaced(utils, "Collator", _unsorted))
            if not shows_progress:
                stack.enter_context(quietly(self._wrapper.model))
            yield

    def answer(self, requests: Sequence[Request], keep: Keep) -> None:
        try:
            self._wrapper.ask([self._instance(request) for request in requests], keep)
        except Exception:
            logger.debug("{}", traceback.format_exc())
            raise

    def idle(self, request: Request) -> None:
        """Run a batch whose reply is not wanted, for the sake of the other processes."""
        with quietly(self._wrapper.model):
            self._wrapper.ask([self._instance(request)], lambda *_: None)

    def has_budget(self) -> bool:
        return not is_budget_exceeded()

    def run_info(self, replies: Sequence[Received]) -> RunInfo:
        arguments, settings = self._arguments, self._applied_settings(replies)
        left_out = [*self._unused_arguments(), *self._obeyed]  # The task's own setting has what those asked for.
        flags = {
            "model": self._name,
            "model_args": {name: value for name, value in arguments.model_args.items() if name not in left_out},
            "torch_seed": settings.get("seed", arguments.seed),
            "limit": arguments.given.get("limit"),
            "offset": arguments.given.get("offset"),
        }
        run = with_reports(from_lmms(flags, {"generation_kwargs": settings}), replies)
        return run.model_copy(
            update={**self._known, "flags": run.flags | self._further_flags(), "host_version": version("lmms-eval")}
        )

    def _further_flags(self) -> dict[str, Any]:
        """Return those that choose another wrapper of the same name, or on which a local model's draws depend."""
        given, flags = self._arguments.given, dict[str, Any]()
        if given.get("force_simple"):
            flags["--force_simple"] = True
        if is_sampled(self._settings) and self.traits.pads_batches and given.get("batch_size"):
            flags["--batch_size"] = given["batch_size"]
        return flags

    def warn_of_unapplied(self, replies: Sequence[Received]) -> None:
        """Name those of the user's arguments and generation settings that did not reach the model."""
        applied = self._applied_settings(replies)
        unapplied = [*self._unused_arguments(), *(name for name in self._arguments.gen_kwargs if name not in applied)]
        if unapplied and replies:
            warn(
                f"{self._name} did not apply {', '.join(unapplied)} to {self._task.spec.name}. "
                "The Records say only what was applied."
            )

    @property
    def _name(self) -> str:
        return self._arguments.model_name or self._wrapper.name

    def _instance(self, request: Request) -> Any:
        """Make a request as the host would give it to the wrapper, with our terms."""
        item, settings = request.item, dict(self._settings)
        row = self._row_numbers[item.id, item.rotation]
        opening = (
            (settings, hooks.doc_to_visual) if self._wrapper.model.is_simple else (hooks.doc_to_messages, settings)
        )
        arguments = (self._task.prompt(item).text, *opening, row, self._host_name, SPLIT)
        terms = Terms(self._task.added_text("system_prompt"), request.seed)
        metadata = {"task": self._host_name, "doc_id": row, "repeats": request.repeats, "split": SPLIT, TERMS: terms}
        return Instance("generate_until", arguments, idx=0, metadata=metadata)

    def _unused_arguments(self) -> list[str]:
        """Return the --model_args that the wrapper accepts and does nothing with."""
        backbone = self._wrapper.backbone
        unused, kind = set(backbone.quirks.ignores), type(backbone.model)
        if backbone.is_endpoint and is_the_hosts(kind):  # These accept any name.
            named = {name for base in kind.__mro__[:-1] for name in inspect.signature(base).parameters}
            unused |= backbone.arguments.keys() - named
        if self._frames or (backbone.quirks.video and is_the_hosts(kind)):  # Another might thin a list of images.
            unused |= set(self._frame_arguments.names)
        return [name for name in self._arguments.model_args if name in unused and name not in self._obeyed]

    def _applied_settings(self, replies: Sequence[Received]) -> dict[str, Any]:
        """Return the generation settings that were seen to reach the model, or all of them if none could be seen."""
        backbone = self._wrapper.backbone
        seen = (received.sent for received in sorted(replies, key=lambda one: one.failed) if received.sent)
        if not (sent := next(seen, dict.fromkeys(backbone.quirks.sends))):
            return dict(self._settings)
        applied = set(sent)
        if not backbone.is_endpoint:  # A wrapper applies these by other means.
            applied |= {"seed", "do_sample", "until"}
        if "temperature" in sent:
            applied.add("do_sample")
        if self._settings.get("num_beams") == 1:
            applied.add("num_beams")
        limits = {name: sent[name] for name in ("max_new_tokens", "max_completion_tokens") if sent.get(name)}
        return {name: value for name, value in self._settings.items() if name in applied} | limits


def _unsorted(collator: Function, requests: list[Any], _sort_key: Function, **options: Any) -> Any:
    """Keep our order, where a simple wrapper would sort the requests by length. A server pads nothing."""
    return collator(requests, lambda _: 0, **options)
