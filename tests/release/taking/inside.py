"""Run with a release's code, this prints its flags, its tasks and the Python names that its manual shows."""

import contextlib
import dataclasses
import inspect
import io
import json
import pkgutil
import re
import runpy
import sys
import typing
from pathlib import Path
from types import SimpleNamespace

import typer

from spatial_metrics import official
from spatial_tasks import cli

shapes = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "shapes.py")))
MODULES = ("spatial_metrics", "spatial_tasks", "spatial_tasks.agent")
FUNCTIONS = {
    "spatial_metrics.uncertainty": ("estimate_mean", "paired_difference", "average_interval"),
    "spatial_metrics.rewards": ("trl_reward", "verl_reward", "format_reward", "trl_format_reward"),
}


def printed(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        cli.app([*arguments, "--json"], standalone_mode=False)
    return json.loads(text.getvalue())


def flags():
    found = {}
    for name, command in typer.main.get_command(cli.app).commands.items():
        options = [option for option in command.params if option.param_type_name == "option"]
        switches = [flag for option in options if option.is_flag for flag in (*option.opts, *option.secondary_opts)]
        with_values = [flag for option in options if not option.is_flag for flag in option.opts]
        found[name] = {"switches": switches, "with_values": with_values}
    return found


def python_names(code):
    """Those that stand in some code of the manual, and the released scorers, which it names as a whole."""
    offered = {module: pkgutil.resolve_name(module).__all__ for module in MODULES} | FUNCTIONS
    shown = set(re.findall(r"\w+", code))
    names = [f"{module}:{name}" for module, own in offered.items() for name in own if name in shown]
    for module in (f"{official.__name__}.{found.name}" for found in pkgutil.iter_modules(official.__path__)):
        scorers = vars(pkgutil.resolve_name(module)).keys() & {"score", "paper_score"}
        names += [f"{module}:{name}" for name in sorted(scorers) if "._" not in module]
    return {name: described(pkgutil.resolve_name(name)) for name in names}


def described(value):
    if not inspect.isfunction(value):
        return {}
    found = {"parameters": shapes.parameters(value)}
    with contextlib.suppress(NameError):
        if dataclasses.is_dataclass(result := typing.get_type_hints(value).get("return")):
            found["result"] = [field.name for field in dataclasses.fields(result)]
    return found


def tasks():
    """Each task's ids in their order, as a hash, and the tasks that have each set of metrics."""
    names = [task["name"] for task in printed("list")]
    by_metrics = {}
    for name in names:
        metrics = pkgutil.resolve_name(f"spatial_tasks.hosts.lmms.metrics:{name}")
        by_metrics.setdefault(tuple(sorted(entry["metric"] for entry in metrics)), []).append(name)
    return {
        "tasks": {name: shapes.digest(printed("ids", name)) for name in names},
        "metrics": [{"tasks": own, "names": metrics} for metrics, own in by_metrics.items()],
    }


print(json.dumps({"flags": flags(), "python": python_names(Path(sys.argv[1]).read_text()), **tasks()}))
