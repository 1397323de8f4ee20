"""Tell one model's weights from another's, by their files or by what their server says."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache

from spatial_tasks.files.storage import samples_of

_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".gguf", ".ckpt")
_TRAINING_STATE = re.compile(r"optimizer|scheduler|scaler|rng_state|training_args")  # Often deleted later.
_CONFIGS = (".json", ".jinja", ".model", ".py")  # And not the logs that people keep beside a checkpoint.
_SAMPLES = 256
_LISTING_TIMEOUT_S = 10


def file_stamps(name: str, revision: object = None) -> list[Any]:
    """Return the size and time of a local model's files, or the commit of a Hub model. Any other text has none."""
    with suppress(OSError, ValueError):
        if (path := Path(name).expanduser()).exists():
            deeper = (file for file in path.glob("*/*") if file.suffix in _WEIGHTS)
            beside = (file for file in path.glob("*") if file.suffix in _WEIGHTS + _CONFIGS)
            files = [file for file in (path, *beside, *deeper) if file.is_file()]
            return sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
        return [folder.name for folder in _snapshots(name, revision)]
    return []


def weights_digest(names: Iterable[str], revision: object = None) -> str | None:
    """Hash evenly spaced samples of the weights in these folders or Hub models. Copies of them get the same hash."""
    digest, files = hashlib.sha256(), list[Path]()
    for name in names:
        with suppress(OSError, ValueError):
            path = Path(name).expanduser()
            for folder in [path] if path.exists() else _snapshots(name, revision)[:1]:
                found = [file for file in (folder, *sorted(folder.glob("*"))) if file.suffix in _WEIGHTS]
                files += [file for file in found if file.is_file() and not _TRAINING_STATE.match(file.name)]
    with suppress(OSError):
        for file in files:
            digest.update(samples_of(file, _SAMPLES))
        return digest.hexdigest()[:8] if files else None
    return None


def served_checkpoint(client: Any, model: str) -> str | None:
    """Hash the checkpoint that an OpenAI client's server lists as the `root` of a model's name, as vLLM does."""
    with suppress(Exception):  # Few servers say, and they fail to in many ways.
        for listed in client.with_options(max_retries=0, timeout=_LISTING_TIMEOUT_S).models.list().data:
            if listed.id == model and (root := getattr(listed, "root", None)) not in (None, model):
                return hashlib.sha256(str(root).rstrip("/").encode()).hexdigest()[:8]
    return None


def _snapshots(name: str, revision: object) -> list[Path]:
    """Return the folders of a Hub model in the Hugging Face cache."""
    configs = ("config.json", "adapter_config.json")
    found = (try_to_load_from_cache(name, file, revision=str(revision) if revision else None) for file in configs)
    return [Path(file).parent for file in found if isinstance(file, str)]
