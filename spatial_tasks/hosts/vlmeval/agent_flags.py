"""`--model spatial_agent --model-args ...`. The host's command line has no way to give a model arguments."""

import hashlib
import json
import re
from contextlib import suppress
from typing import Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.vlmeval import patches
from spatial_tasks.run_key import sorted_into_parts

_FLAGS = ("--model-args", "--model_args")


def with_agent(arguments: list[str]) -> list[str]:
    """Return the host's command line, on which the agent has a name of its own that the host knows."""
    words = []
    for argument in arguments:
        words += argument.split("=", 1) if argument.startswith((*_FLAGS, "--model=")) else [argument]
    at = next((number for number, word in enumerate(words) if word in _FLAGS), None)
    if at is None and "spatial_agent" not in words:
        return arguments
    if at is None or "spatial_agent" not in words or any(word.startswith("--base-url") for word in words):
        raise SpatialTasksError(
            "--model spatial_agent and --model-args go together, and without --base-url. For an endpoint, give "
            "--model-args backbone=LMDeployAPI,model=NAME,api_base=URL/chat/completions,key=KEY"
        )
    from spatial_tasks.agent.settings import split_arguments

    pairs = (pair.partition("=") for pair in "".join(words[at + 1 : at + 2]).split(",") if pair)
    given = {name.strip(): _typed(value) for name, _, value in pairs}
    settings, others = split_arguments(given)
    # The host keeps one folder for each name, so other settings get another name.
    lasting = sorted_into_parts(given).settings()
    digest = hashlib.sha256(json.dumps(lasting, sort_keys=True).encode()).hexdigest()[:6]
    model = re.sub(r"[^\w.-]+", "-", str(others.get("model", settings.backbone)).rpartition("/")[2])
    name = f"{model}-spatial_agent-{settings.paradigm}-{digest}"
    patches.add_model(name, given)
    return [name if word == "spatial_agent" else word for word in words[:at] + words[at + 2 :]]


def _typed(value: str) -> Any:
    with suppress(ValueError):
        return json.loads(value.lower() if value in ("True", "False") else value)
    return value
