"""How a release and today's code are both looked at, so that the two can be compared."""

import inspect
import os
import pkgutil
import re
import sys

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# The address is part of the key of a judge's cached reply, so it is fixed. A proxy leads it to a server of ours.
JUDGE_URL = "http://127.0.0.1:9/v1"

_CATEGORY = re.compile(r"\b(breakdowns)/[^/]+/[^/]+")
_MAY_CHANGE = re.compile(r"\b(breakdowns|published|notes|protocol|written|task_version|bytes)\b")


def through_proxy(server):
    return {"http_proxy": server.url, "no_proxy": "nowhere.invalid"}


def environment(call, folder):
    """A call's variables name paths within the release's files."""
    return {name: os.fspath(folder / path) for name, path in call["environment"].items()}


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


def plain(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def arguments(help_text):
    """How many words each of a command's arguments takes, in argparse's signs."""
    words = re.search(r"Usage:.*\[OPTIONS\](.*)", plain(help_text))[1].split()
    return [("?*" if word.startswith("[") else "1+")["..." in word] for word in words]


def choices(help_text):
    return [choice for listed in re.findall(r"\w+(?:\|\w+)+", plain(help_text)) for choice in listed.split("|")]


def entry_points(root):
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = {"scripts": project["scripts"], "extras": project["optional-dependencies"], **project["entry-points"]}
    return {group: sorted(names) for group, names in groups.items()}


def variables(root, *patterns):
    text = "\n".join(file.read_text(encoding="utf-8") for pattern in patterns for file in root.glob(pattern))
    return set(re.findall(r"\b(?:SPATIAL_TASKS|HF|OPENAI)_[A-Z\d_]+", text))


def metric_names(task):
    return sorted(entry["metric"] for entry in pkgutil.resolve_name(f"spatial_tasks.hosts.lmms.metrics:{task}"))


def parameters(function):
    """As they would be written, without types: those that may be given by position, and the others."""
    found = {"positional": [], "keyword": []}
    for one in inspect.signature(function).parameters.values():
        default = "" if one.default is one.empty else f"={one.default!r}"
        if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            name = "_" if one.kind is one.POSITIONAL_ONLY else one.name
            found["keyword" if one.kind is one.KEYWORD_ONLY else "positional"].append(name + default)
    return found
