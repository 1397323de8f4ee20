"""Use a caller's PyTorch model without changing it, and tell its weights from any others."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from spatial_tasks.errors import SpatialTasksError

_SAMPLES = 64
_SHARDS = {"DTensor", "FlatParameter"}


def unwrapped(model: Any) -> Any:
    """Return the model inside a wrapper for data-parallel training, which cannot generate."""
    while isinstance(model, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        model = model.module
    return model


def check_is_whole(model: Any) -> None:
    """Refuse a model of which each process holds a part. They would wait for each other for ever."""
    has_shards = any(type(one).__name__ in _SHARDS or hasattr(one, "ds_id") for one in model.parameters())
    if has_shards or any(type(module).__name__ == "FullyShardedDataParallel" for module in model.modules()):
        raise SpatialTasksError(
            "This model is sharded over processes, as by FSDP or DeepSpeed's stage 3, and cannot be evaluated in "
            "memory. Save a checkpoint, and run `lmms_eval --model spatial_hf` on it."
        )


@contextmanager
def in_evaluation_mode(model: Any) -> Iterator[None]:
    """Turn off dropout and gradients, and afterwards put back each module's attributes and buffers.

    Those include its training mode, and what generating leaves behind, such as Qwen2-VL's `rope_deltas`.
    """
    before = [
        (module, dict(vars(module)), dict(module.named_buffers(recurse=False, remove_duplicate=False)))
        for module in model.modules()
    ]
    try:
        with torch.no_grad():
            model.eval()
            yield
    finally:
        for module, attributes, buffers in before:
            vars(module).clear()
            vars(module).update(attributes)
            for name, buffer in buffers.items():
                setattr(module, name, buffer)


@torch.no_grad()  # type: ignore[untyped-decorator]
def digest_of_weights(model: Any) -> str:
    """Hash evenly spaced samples of every parameter. A step of training changes it."""
    digest = hashlib.sha256()
    for name, parameter in model.named_parameters():
        if not parameter.is_meta:  # Those are on disk, where training cannot change them.
            values = parameter.flatten()
            samples = values[:: max(1, len(values) // _SAMPLES) | 1]  # An odd step meets every column.
            digest.update(name.encode() + samples.float().cpu().numpy().tobytes())
    return digest.hexdigest()[:8]
