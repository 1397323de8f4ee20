"""How a release and today's code are both looked at, so that the two can be compared."""

import hashlib
import inspect
import json
import os
import re

# An address is part of the key of a saved reply, so it is fixed. It leads nowhere, but for a proxy that is our server.
FIXED_URL = "http://model.invalid/v1"
ANY_FOLDER = "/folder"
"""It stands for the folders of the machine on which the release was run."""

_CATEGORY = re.compile(r"\b(breakdowns)/[^/]+/[^/]+")
_MAY_CHANGE = re.compile(r"\b(breakdowns|published|notes|protocol|written|task_version|bytes|verdict|terms)\b")


def through_proxy(server):
    return {"http_proxy": server.url, "no_proxy": "127.0.0.1"}


def environment(variables, folder):
    """A value that starts with ./ is a path within the release's files."""
    return {name: os.fspath(folder / value) if value.startswith("./") else value for name, value in variables.items()}


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


def _walk(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk(inner, (*path, key))


def _joined(path):
    return "/".join(str(step).replace("/", "|") for step in path)


def keys(output):
    """The keys of each object, by its path. `*` stands for any item of a list, and for any category."""
    found = {}
    for path, value in _walk(output):
        if isinstance(value, dict) and value:
            place = _CATEGORY.sub(r"\1/*/*", _joined("*" if isinstance(step, int) else step for step in path))
            found[place] = sorted({*found.get(place, ()), *value})
    return found


def leaves(output):
    return {_joined(path): value for path, value in _walk(output) if not isinstance(value, dict | list)}


def values(output):
    """Scores, counts and names, by their path."""
    return {path: value for path, value in leaves(output).items() if not _MAY_CHANGE.search(path)}


def parameters(function):
    """As they would be written, without types: those that may be given by position, and the others."""
    found = {"positional": [], "keyword": []}
    for one in inspect.signature(function).parameters.values():
        default = "" if one.default is one.empty else f"={one.default!r}"
        if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            name = "_" if one.kind is one.POSITIONAL_ONLY else one.name
            found["keyword" if one.kind is one.KEYWORD_ONLY else "positional"].append(name + default)
    return found
