"""What tells one of VLMEvalKit's models from another. The host itself knows a model only by its name."""

import json
import sys
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from openai import OpenAI

from spatial_tasks.logs.provenance import MODEL_ARGUMENTS, flag_value, from_vlmeval
from spatial_tasks.record import RunInfo
from spatial_tasks.running.identity import RunKey, arguments_in, source_digest
from spatial_tasks.running.weights import file_stamps, served_checkpoint, weights_digest
from spatial_tasks.secrets import remember_secrets

_KEPT = "_spatial_tasks_identity"
_ROUTE = "/chat/completions"


class Identity(NamedTuple):
    key: RunKey
    run: RunInfo
    sees_weights: bool
    is_sampled: bool


def identity_of(model: Any, name: str) -> Identity:
    """Return a model's identity as it was when we first met it. Its checkpoint may since have been overwritten."""
    if _KEPT not in vars(model):
        setattr(model, _KEPT, _identity(model, name))
    kept: Identity = vars(model)[_KEPT]
    return kept


def _identity(model: Any, name: str) -> Identity:
    from vlmeval.config import supported_VLM

    backbone, config = getattr(model, "spatial_backbone", model), _config_entry(name)
    # A wrapper need not keep all of its arguments, so both those and its attributes count.
    arguments = _plain({**getattr(supported_VLM.get(name), "keywords", {}), **config})
    attributes = _plain(vars(backbone))
    settings = [arguments_in("protocol", found) for found in (arguments, attributes)]
    known = arguments | attributes
    remember_secrets(known)  # A key in a --config file is on no command line.
    loaded = getattr(getattr(backbone, "model", None), "name_or_path", None)
    if is_api := getattr(backbone, "is_api", False):
        weights = _listed_checkpoint(backbone)
    else:
        named = (loaded, *(known.get(argument) for argument in ("model_path", "model_pth", *MODEL_ARGUMENTS)))
        weights = weights_digest(dict.fromkeys(one for one in named if one and isinstance(one, str)))
    texts = {value for value in (loaded, *settings[0].values(), *settings[1].values()) if isinstance(value, str)}
    key = RunKey(
        weights=[weights, [file_stamps(text) for text in sorted(texts) if text], arguments_in("address", known)],
        protocol=[
            [type(backbone).__qualname__, source_digest(type(backbone))],
            version("spatial-tasks") if backbone is not model else None,  # The agent is part of this package.
        ],
        sampling=settings,
    )
    run = from_vlmeval(name, sys.argv, config)
    backbone_name = model.backbone_name if backbone is not model else run.backbone
    run = run.model_copy(update={"weights": weights, "backbone": backbone_name})
    return Identity(key, run, sees_weights=bool(weights) and not is_api, is_sampled=bool(known.get("temperature")))


def _config_entry(name: str) -> dict[str, Any]:
    if not (file := flag_value(sys.argv, "--config")):
        return {}
    try:
        return dict(json.loads(Path(file).read_bytes())["model"][name])
    except (OSError, ValueError, KeyError, TypeError):  # The flag is then that of someone's own script.
        return {}


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the values that JSON can hold, which are settings and not parts of the model."""
    plain = {}
    for name, value in values.items():
        try:
            plain[name] = json.loads(json.dumps(value))
        except (TypeError, ValueError, RecursionError):
            continue
    return plain


def _listed_checkpoint(wrapper: Any) -> str | None:
    address, key = str(getattr(wrapper, "api_base", "")), getattr(wrapper, "key", None)
    if not (address.endswith(_ROUTE) and key and isinstance(key, str)):
        return None
    return served_checkpoint(OpenAI(base_url=address.removesuffix(_ROUTE), api_key=key), getattr(wrapper, "model", ""))
