"""What tells one model from another, so that a run resumes only with the weights and settings that it had."""

import hashlib
import inspect
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache

from spatial_tasks.hosts.lmms.quirks import backbone_of
from spatial_tasks.logs.provenance import MODEL_ARGUMENTS
from spatial_tasks.secrets import is_secret_name

# These can be changed between attempts, as one would after running out of memory or into a rate limit.
_INERT = re.compile(r"num_concurrent|num_cpus|adaptive_\w+|max_retries|retry_backoff_s|timeout|gpu_memory_utilization")
_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".gguf", ".ckpt")
_TRAINING_STATE = re.compile(r"optimizer|scheduler|scaler|rng_state|training_args")  # Often deleted later.
_SAMPLES, _SAMPLE_BYTES = 256, 4096
_CONFIGS = (".json", ".jinja", ".model", ".py")  # And not the logs that people keep beside a checkpoint.
_VARIABLES = ("OPENAI_API_BASE", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL")
_HOST_VARIABLES = ("AZURE_OPENAI_API_BASE", "MODEL_VERSION", "LMMS_IMAGE_ENCODE_FORMAT", "LMMS_IMAGE_JPEG_QUALITY")


def model_identity(model: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Collect everything that is known to bear on a wrapper's replies, other than the requests."""
    bearing = {
        name: value
        for name, value in arguments.items()
        if not _INERT.fullmatch(name) and (not is_secret_name(name) or name.endswith("headers"))
    }
    backbone = backbone_of(model)
    default = getattr(getattr(backbone, "config", None), "name_or_path", None)  # For a wrapper given no `pretrained`.
    names = sorted({value for value in (*bearing.values(), default) if value and isinstance(value, str)})
    return {
        "wrapper": [type(model).__qualname__, model.is_simple, _source_digest(type(backbone))],
        "arguments": bearing,
        "weights": [_weights(name, arguments.get("revision")) for name in names],
        "variables": [os.environ.get(name) for name in (*_VARIABLES, *_HOST_VARIABLES)],
        "versions": [found.version for name in ("spatial-tasks", "lmms-eval") for found in distributions(name=name)],
    }


def _source_digest(wrapper: type) -> str:
    with suppress(OSError, TypeError):
        return hashlib.sha256(Path(inspect.getfile(wrapper)).read_bytes()).hexdigest()
    return wrapper.__module__


def _weights(name: str, revision: object) -> list[Any]:
    """Return the size and time of a local model's files, or the commit of a Hub model. Any other text has none."""
    with suppress(OSError, ValueError):
        if (path := Path(name).expanduser()).exists():
            deeper = (file for file in path.glob("*/*") if file.suffix in _WEIGHTS)
            beside = (file for file in path.glob("*") if file.suffix in _WEIGHTS + _CONFIGS)
            files = [file for file in (path, *beside, *deeper) if file.is_file()]
            return sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
        return [folder.name for folder in _snapshots(name, revision)]
    return []


def weights_digest(arguments: Mapping[str, Any]) -> str | None:
    """Hash evenly spaced samples of the weights that a wrapper's arguments name. Copies of them get the same hash."""
    digest, files = hashlib.sha256(), list[Path]()
    for name in (str(arguments[key]) for key in MODEL_ARGUMENTS if arguments.get(key)):
        with suppress(OSError, ValueError):
            path = Path(name).expanduser()
            for folder in [path] if path.exists() else _snapshots(name, arguments.get("revision"))[:1]:
                found = [file for file in (folder, *sorted(folder.glob("*"))) if file.suffix in _WEIGHTS]
                files += [file for file in found if file.is_file() and not _TRAINING_STATE.match(file.name)]
    with suppress(OSError):
        for file in files:
            with file.open("rb") as opened:
                for start in range(0, size := file.stat().st_size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                    opened.seek(start)
                    digest.update(opened.read(_SAMPLE_BYTES))
        return digest.hexdigest()[:8] if files else None
    return None


def _snapshots(name: str, revision: object) -> list[Path]:
    """Return the folders of a Hub model in the Hugging Face cache."""
    configs = ("config.json", "adapter_config.json")
    found = (try_to_load_from_cache(name, file, revision=str(revision) if revision else None) for file in configs)
    return [Path(file).parent for file in found if isinstance(file, str)]
