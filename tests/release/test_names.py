"""Every public name of a release is still there. There may be more."""

import inspect
import pkgutil
import re
import typing

import pytest
from PIL import Image
from release import shapes
from release.recorded import each

from spatial_tasks.agent import View

STILL_TAKES = {"1": "1?+*", "?": "?*", "+": "+*", "*": "*"}


@pytest.fixture(autouse=True)
def _wide_help(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")


@each("commands", "name")
def test_commands_take_their_arguments_and_flags(release, spatial_tasks, name):
    old = release["commands"][name]
    assert re.search(rf"(?m)^\W+{name}  ", shapes.plain(spatial_tasks("--help")))
    if old["arguments"] is None:  # Even --help is passed on to a host.
        return
    # Flags are parsed before help is shown. The fixture would read help as JSON, so --json is left to test_files.py.
    flags = [*(flag for flag in old["switches"] if flag != "--json"), *(f"{flag}=1" for flag in old["options"])]
    help_text = spatial_tasks(name, *flags, "--help")
    arguments = shapes.arguments(help_text)
    kept, added = arguments[: len(old["arguments"])], arguments[len(old["arguments"]) :]
    assert all(now in STILL_TAKES[then] for then, now in zip(old["arguments"], kept, strict=True))
    assert set(added) <= {"?", "*"}
    assert set(old["choices"]) <= set(shapes.choices(help_text))


def test_tasks_are_listed(release, spatial_tasks):
    listed = {task["name"] for task in spatial_tasks("list", "--json")}
    for group in release["tasks"]:
        assert set(group["names"]) <= listed


@each("suites", "suite")
def test_suites_have_their_tasks(release, everything, spatial_tasks, suite):
    assert [task["task"] for task in spatial_tasks("fetch", suite, "--json")] == release["suites"][suite]


@each("python", "name")
def test_python_names(release, name):
    old, value = release["python"][name], pkgutil.resolve_name(name)
    if "literals" in old:
        assert set(old["literals"]) <= set(typing.get_args(value))
    elif "parameters" not in old:
        assert issubclass(value, Exception)
    else:
        then, now = old["parameters"], shapes.parameters(value)
        now_named = now["keyword"] + now["positional"]
        assert all(is_kept(one, now["positional"][at : at + 1]) for at, one in enumerate(then["positional"])), now
        assert all(is_kept(one, now_named) for one in then["keyword"]), now
        assert {one for one in now_named if "=" not in one} <= {*then["positional"], *then["keyword"]}
    if "result" in old:
        result = typing.get_type_hints(value)["return"]
        assert set(old["result"]) <= {*inspect.signature(result).parameters, *dir(result)}


def test_what_a_tool_is_shown_of_an_image():
    view = View(picture := Image.new("RGB", (3, 2), "white"))
    assert (view.image, view.width, view.height, view.grey[1, 2]) == (picture, 3, 2, 255)


def is_kept(parameter, among):
    """It may gain a default, but not lose or change one."""
    return any(parameter in (one, one.partition("=")[0]) for one in among)
