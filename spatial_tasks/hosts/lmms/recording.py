"""Turn a task's replies into Records that say what was really sent."""

import inspect

from spatial_tasks.errors import warn
from spatial_tasks.hosts.lmms.arguments import Arguments
from spatial_tasks.hosts.lmms.delivery import Delivery
from spatial_tasks.hosts.lmms.endpoint import has_client
from spatial_tasks.hosts.lmms.identity import weights_digest
from spatial_tasks.hosts.lmms.opening import key_of
from spatial_tasks.hosts.lmms.preflight import rank
from spatial_tasks.hosts.lmms.quirks import is_the_hosts
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.logs.provenance import from_lmms
from spatial_tasks.record import Record, RunInfo
from spatial_tasks.scoring import score_reply


def recorded(delivery: Delivery, arguments: Arguments, wrapper: Wrapper) -> list[Record]:
    """Make a Record for each of the delivery's requests."""
    task, run = delivery.task, _run_info(delivery, arguments, wrapper)
    records = []
    for request in delivery.requests:
        item, received = task.request(*key_of(request.doc)), delivery.replies[request.name]
        details = {name: getattr(received, name) for name in ("truncated", "input_tokens", "trace")}
        details |= {"prompt": request.instance.args[0], "repeat": request.repeat, "repeats": request.instance.repeats}
        records.append(score_reply(item, received.text.strip(), task.origin, run=run, **details))
    return records


def _run_info(delivery: Delivery, arguments: Arguments, wrapper: Wrapper) -> RunInfo:
    backbone, settings = wrapper.backbone, delivery.settings
    is_api = has_client(backbone.model) or bool(backbone.quirks.sends)
    given = getattr(wrapper.model, "backbone_arguments", arguments.model_args)
    unknown = given.keys() - _parameters(type(backbone.model)) if is_api and is_the_hosts(type(backbone.model)) else ()
    unused = [name for name in arguments.model_args if name in backbone.quirks.ignores or name in unknown]
    model_args = {name: value for name, value in arguments.model_args.items() if name not in unused}
    seen = (received.sent for received in delivery.replies.values() if received.sent)
    if sent := next(seen, dict.fromkeys(backbone.quirks.sends)):
        # A wrapper applies these by other means than passing them on.
        implied = {"seed", *["num_beams"] * (settings.get("num_beams") == 1)}
        implied |= {"do_sample"} if "temperature" in sent or not is_api else set()
        implied |= set() if is_api else {"until"}
        unused += [name for name in arguments.gen_kwargs if name not in sent and name not in implied]
        settings = {name: value for name, value in settings.items() if name in sent or name in implied}
        settings |= {"max_new_tokens": sent["max_new_tokens"]} if sent.get("max_new_tokens") else {}
    model = arguments.model_name or wrapper.name
    if unused and rank() == 0:
        warn(
            f"{model} did not apply {', '.join(unused)} to {delivery.task.spec.name}. "
            "The Records say only what was applied."
        )
    seed = settings.get("seed", arguments.seed)
    flags = {"model": model, "model_args": model_args, "torch_seed": seed}
    flags |= {name: arguments.given.get(name) for name in ("limit", "offset")}
    run = from_lmms(flags, {"generation_kwargs": settings})
    # A server's model is only named, and a folder of that name here need not be the same.
    return run.model_copy(update={"weights": None if has_client(backbone.model) else weights_digest(model_args)})


def _parameters(wrapper: type) -> set[str]:
    """Return the arguments that a wrapper or a base class names.

    The host's API wrappers accept any other, and do nothing with it.
    """
    return {name for kind in wrapper.__mro__[:-1] for name in inspect.signature(kind).parameters}
