"""Turn a task's replies into Records that say what was really sent."""

import inspect
from collections.abc import Sequence

from spatial_tasks.errors import warn
from spatial_tasks.hosts.lmms.arguments import Arguments
from spatial_tasks.hosts.lmms.delivery import Delivery
from spatial_tasks.hosts.lmms.preflight import rank
from spatial_tasks.hosts.lmms.quirks import is_the_hosts
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.logs.provenance import from_lmms, with_reports
from spatial_tasks.record import Record, RunInfo
from spatial_tasks.running.received import Received
from spatial_tasks.scoring import score_reply


class Recorder:
    def __init__(self, arguments: Arguments, wrapper: Wrapper, weights: str | None) -> None:
        self._arguments, self._wrapper, self._weights = arguments, wrapper, weights
        self._model = arguments.model_name or wrapper.name

    def records(self, delivery: Delivery) -> dict[str, Record]:
        """Make a Record for each request that was asked, by its name."""
        task, replies = delivery.task, list(delivery.replies.values())
        run, unused = self._described(delivery, replies)
        if unused and replies and rank() == 0:
            warn(
                f"{self._model} did not apply {', '.join(unused)} to {task.spec.name}. "
                "The Records say only what was applied."
            )
        records = {}
        for name, request in delivery.requests.items():
            if received := delivery.replies.get(name):
                details = received.details() | {"run": run, "repeat": request.repeat, "repeats": request.repeats}
                details["prompt"] = delivery.instances[name].args[0]
                records[name] = score_reply(request.item, received.text.strip(), task.origin, **details)
        return records

    def run_info(self, delivery: Delivery, received: Received) -> RunInfo:
        return self._described(delivery, [received])[0]

    def _described(self, delivery: Delivery, replies: Sequence[Received]) -> tuple[RunInfo, list[str]]:
        """Return what the Records say of the run, and the user's arguments that the wrapper did not apply."""
        arguments, backbone, settings = self._arguments, self._wrapper.backbone, delivery.settings
        is_api, kind = backbone.is_endpoint, type(backbone.model)
        unknown = backbone.arguments.keys() - _parameters(kind) if is_api and is_the_hosts(kind) else ()
        unused = [name for name in arguments.model_args if name in backbone.quirks.ignores or name in unknown]
        model_args = {name: value for name, value in arguments.model_args.items() if name not in unused}
        seen = (received.sent for received in sorted(replies, key=lambda one: one.failed) if received.sent)
        if sent := next(seen, dict.fromkeys(backbone.quirks.sends)):
            implied = set() if is_api else {"seed", "do_sample", "until"}  # A wrapper applies these by other means.
            if "temperature" in sent:
                implied.add("do_sample")
            if settings.get("num_beams") == 1:
                implied.add("num_beams")
            unused += [name for name in arguments.gen_kwargs if name not in sent and name not in implied]
            settings = {name: value for name, value in settings.items() if name in sent or name in implied}
            settings |= {name: sent[name] for name in ("max_new_tokens", "max_completion_tokens") if sent.get(name)}
        flags = {"model": self._model, "model_args": model_args, "torch_seed": settings.get("seed", arguments.seed)}
        flags |= {name: arguments.given.get(name) for name in ("limit", "offset")}
        run = with_reports(from_lmms(flags, {"generation_kwargs": settings}), replies)
        return run.model_copy(update={"weights": self._weights, "media": delivery.task.media_digest}), unused


def _parameters(wrapper: type) -> set[str]:
    """Return the arguments that a wrapper or a base class names.

    The host's API wrappers accept any other, and do nothing with it.
    """
    return {name for kind in wrapper.__mro__[:-1] for name in inspect.signature(kind).parameters}
