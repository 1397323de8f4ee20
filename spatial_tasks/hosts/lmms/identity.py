"""What tells one of lmms-eval's models from another."""

import re
from collections.abc import Mapping
from importlib.metadata import distributions, version
from typing import Any

from spatial_tasks.environment import variable_or_none, world_size
from spatial_tasks.hosts.lmms.arguments import Arguments
from spatial_tasks.hosts.lmms.taps.endpoint import listed_checkpoint
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.run_key import MODEL_ARGUMENTS, RunKey, sorted_into_parts
from spatial_tasks.running.identity import digest, reuse_key, source_digest
from spatial_tasks.running.weights import file_stamps, weights_digest
from spatial_tasks.secrets import is_secret_name
from spatial_tasks.tasks import Task

_VARIABLES = (
    *("OPENAI_API_BASE", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"),
    *("AZURE_OPENAI_API_BASE", "MODEL_VERSION", "LMMS_IMAGE_ENCODE_FORMAT", "LMMS_IMAGE_JPEG_QUALITY"),
)
_LEFT_OUT_IN_FORMAT_1 = re.compile(
    r"num_concurrent|num_cpus|adaptive_\w+|max_retries|retry_backoff_s|timeout|gpu_memory_utilization"
)
_SOURCES_IN_FORMAT_1 = {"SpatialHF": "92421cd46575a4bdf4ecdc9f05414d169035c37077172f39dbd09c2c0c36737d"}


class Identity:
    """It is taken as soon as the model is loaded, since a checkpoint may be overwritten during a run."""

    def __init__(self, wrapper: Wrapper, arguments: Arguments) -> None:
        self._wrapper, self._arguments = wrapper, arguments
        backbone, given = wrapper.backbone, arguments.model_args
        self._stamps = self._stamps_of(sorted_into_parts(given).settings())
        if backbone.is_endpoint:  # Its model is only named, and a folder of that name here need not be the same.
            self.weights, self.sees_weights = listed_checkpoint(backbone.model), False
        else:
            named = [str(given[name]) for name in MODEL_ARGUMENTS if given.get(name)]
            self.weights = weights_digest(named, given.get("revision"))
            self.sees_weights = bool(self.weights or weights_digest(self._default(), given.get("revision")))

    def key(self, settings: Mapping[str, Any], *, is_sampled: bool) -> RunKey:
        model, backbone = self._wrapper.model, self._wrapper.backbone.model
        return reuse_key(
            self._arguments.model_args,
            weights={"digest": self.weights, "files": self._stamps, "variables": _variables()},
            protocol={
                "wrapper": [type(model).__qualname__, model.is_simple, source_digest(type(backbone))],
                "host": version("lmms-eval"),
                "agent": None if model is backbone else version("spatial-tasks"),  # It is part of this package.
            },
            sampling={"settings": settings, "seed": self._arguments.seed if is_sampled else None},
        )

    def format_1_stem(self, task: Task, settings: Mapping[str, Any]) -> str:
        """Return the name under which release 0.4.0 saved this command's replies."""
        model, backbone, flags = self._wrapper.model, self._wrapper.backbone, self._arguments.given
        bearing = {
            name: value
            for name, value in self._arguments.model_args.items()
            if not _LEFT_OUT_IN_FORMAT_1.fullmatch(name) and (not is_secret_name(name) or name.endswith("headers"))
        }
        source = _SOURCES_IN_FORMAT_1.get(backbone.name) or source_digest(type(backbone.model))
        ours = ["0.4.0" for _ in distributions(name="spatial-tasks")]
        of_the_model = {
            "wrapper": [type(model).__qualname__, model.is_simple, source],
            "arguments": bearing,
            "weights": self._stamps_of(bearing),
            "variables": _variables(),
            "versions": ours + [found.version for found in distributions(name="lmms-eval")],
        }
        identity = [
            of_the_model,
            task.origin.model_dump(),
            [[item.id, task.prompt(item).text] for item in task.selected_items()],
            settings,
            [flags.get(flag) for flag in ("limit", "offset", "repeats")],
            [flags.get(f"{kind}random_seed") for kind in ("", "numpy_", "torch_")],
            world_size(),
        ]
        return f"{task.spec.name}-{digest(identity)}"

    def _stamps_of(self, arguments: Mapping[str, Any]) -> list[Any]:
        """Look at the files of every argument that names some, such as an adapter's."""
        names = {value for value in (*arguments.values(), *self._default()) if value and isinstance(value, str)}
        return [file_stamps(name, arguments.get("revision")) for name in sorted(names)]

    def _default(self) -> list[str]:
        """Return the checkpoint that a wrapper has loaded, which it may have chosen itself."""
        name = getattr(getattr(self._wrapper.backbone.model, "config", None), "name_or_path", None)
        return [name] if name and isinstance(name, str) else []


def _variables() -> list[str | None]:
    return [variable_or_none(name) for name in _VARIABLES]
