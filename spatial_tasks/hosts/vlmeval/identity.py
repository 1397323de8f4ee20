"""What tells one of VLMEvalKit's models from another. The host itself knows a model only by its name."""

import json
import sys
from collections.abc import Iterable, Mapping
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any, NamedTuple

from openai import OpenAI

from spatial_tasks.logs.provenance import flag_value, from_vlmeval, repeatable
from spatial_tasks.record import RunInfo
from spatial_tasks.run_key import MODEL_ARGUMENTS, RunKey, sorted_into_parts
from spatial_tasks.running.identity import reuse_key, source_digest
from spatial_tasks.running.weights import file_stamps, served_checkpoint, weights_digest
from spatial_tasks.secrets import remember_secrets

_KEPT = "_spatial_tasks_identity"
_ROUTE = "/chat/completions"


class ModelIdentity(NamedTuple):
    key: RunKey
    run: RunInfo
    sees_weights: bool
    is_sampled: bool


def identity_of(model: Any, name: str) -> ModelIdentity:
    """Return a model's identity as it was when we first met it. Its checkpoint may since have been overwritten."""
    if _KEPT not in vars(model):
        setattr(model, _KEPT, _identity(model, name))
    kept: ModelIdentity = vars(model)[_KEPT]
    return kept


def arguments_of(name: str) -> dict[str, Any]:
    """Return what a model of that name is built with, by the host's list of models and by --config."""
    from vlmeval.config import supported_VLM

    return {**getattr(supported_VLM.get(name), "keywords", {}), **_config_entry(name)}


def _identity(model: Any, name: str) -> ModelIdentity:
    backbone, config = getattr(model, "spatial_backbone", model), _config_entry(name)
    # A wrapper need not keep all of its arguments, so both those and its attributes count.
    arguments = _plain(arguments_of(name))
    attributes = _plain(vars(backbone))
    bearing = [sorted_into_parts(found).settings() for found in (arguments, attributes)]
    known = arguments | attributes
    remember_secrets(known)  # A key in a --config file is on no command line.
    loaded = getattr(getattr(backbone, "model", None), "name_or_path", None)
    is_api, is_agent = getattr(backbone, "is_api", False), backbone is not model
    if is_api:
        weights = _listed_checkpoint(backbone)
    else:
        named = (loaded, *(known.get(argument) for argument in ("model_path", "model_pth", *MODEL_ARGUMENTS)))
        weights = weights_digest(_texts_among(named))
    paths = _texts_among([loaded, *(value for settings in bearing for value in settings.values())])
    key = reuse_key(
        known,
        weights={"digest": weights, "files": [file_stamps(path) for path in sorted(paths)]},
        protocol={
            "wrapper": [type(backbone).__qualname__, source_digest(type(backbone))],
            "agent": version("spatial-tasks") if is_agent else None,  # The agent is part of this package.
            "given and kept": bearing,
        },
        sampling={},
    )
    run = from_vlmeval(name, sys.argv, config)
    backbone_name = model.backbone_name if is_agent else run.backbone
    run = run.model_copy(update={"weights": weights, "backbone": backbone_name, "host_version": _host_version()})
    if is_agent and not config:
        run = run.model_copy(update={"flags": {"--model-args": repeatable(arguments)}})
    return ModelIdentity(key, run, sees_weights=bool(weights) and not is_api, is_sampled=bool(known.get("temperature")))


def _texts_among(values: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(value for value in values if value and isinstance(value, str)))


def _host_version() -> str:
    """The host's own number seldom changes, so that of its release on PyPI is added if that is what runs."""
    import vlmeval

    site = Path(vlmeval.__file__).parents[1]
    for release in distributions(name="ms-vlmeval", path=[str(site)]):
        return f"{vlmeval.__version__} (ms-vlmeval {release.version})"
    return str(vlmeval.__version__)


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
