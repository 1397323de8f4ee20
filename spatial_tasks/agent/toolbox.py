"""The tools that a run has, and the one way in which they are called."""

import importlib
import json
import math
import runpy
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from concurrent.futures import TimeoutError as TooSlow
from typing import Any

from PIL import Image

from spatial_tasks.agent.perception import DepthEstimator, Detector, Perception, Segmenter
from spatial_tasks.agent.settings import Settings
from spatial_tasks.agent.tool import Tool, ToolError
from spatial_tasks.agent.tools import TOOLS
from spatial_tasks.agent.view import View
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.record import Step
from spatial_tasks.secrets import redact

try:
    from cachetools import LRUCache
except ImportError as error:
    raise SpatialTasksError('spatial_agent needs its extra. In a clone, run: pip install ".[agent]"') from error

_CACHED_PIXELS = 50_000_000  # About 1 GB, with their depth and features.
_CACHED_RESULTS = 20_000
_LONGEST_RESULT = 2000


class Toolbox:
    def __init__(self, tools: Iterable[Tool], perception: Perception) -> None:
        self._tools, self._perception = {tool.name: tool for tool in tools}, perception
        self._views: LRUCache[str, View] = LRUCache(
            _CACHED_PIXELS, lambda view: min(view.width * view.height, _CACHED_PIXELS)
        )
        self._results: LRUCache[str, tuple[str, bool]] = LRUCache(_CACHED_RESULTS)
        self._lock = threading.Lock()
        self._reported: set[str] = set()
        left_out = defaultdict(list)
        for tool in self._tools.values():
            if problem := self._problem(tool):
                left_out[problem].append(tool.name)
        for problem, names in left_out.items():
            warn(f"spatial_agent runs without {', '.join(names)} ({problem}).")

    @property
    def available(self) -> dict[str, Tool]:
        return {name: tool for name, tool in self._tools.items() if not self._problem(tool)}

    def view(self, image: Image.Image) -> View:
        view = View(image.convert("RGB"))  # A copy, which keeps nothing else of the question alive.
        with self._lock:
            return self._views.setdefault(view.digest, view)

    def call(self, name: str, arguments: object, views: Sequence[View], seconds_left: float) -> Step:
        """Call a tool and return the step. It never raises: what goes wrong is the step's result."""
        start, cached = time.perf_counter(), False
        try:
            if name not in (tools := self.available):
                raise ToolError(f"There is no such tool. The tools are: {', '.join(tools)}.")
            bound = tools[name].bind(arguments, views)
            key = repr([name, *(value.digest if isinstance(value, View) else value for value in bound.values())])
            with self._lock:
                known = self._results.get(key)
            cached = known is not None
            result, failed = known or self._run(tools[name], bound, seconds_left)
            with self._lock:
                self._results[key] = result, failed
        except ToolError as error:
            result, failed = str(error), True
        call = json.dumps({"tool": name, "arguments": arguments})[:_LONGEST_RESULT]
        if len(result) > _LONGEST_RESULT:
            result = f"{result[:_LONGEST_RESULT]} [cut off]"
        return Step(
            kind="tool", text=call, result=result, failed=failed, cached=cached, seconds=time.perf_counter() - start
        )

    def _problem(self, tool: Tool) -> str | None:
        return next(filter(None, map(self._perception.problem, tool.needs)), None)

    def _run(self, tool: Tool, bound: dict[str, Any], seconds_left: float) -> tuple[str, bool]:
        """Run a tool, and return its result and whether that is a refusal.

        A crash or a time-out is raised, so that it is not cached.
        """
        shared = {"perception": self._perception} if tool.takes_perception else {}
        outcome: Future[str] = Future()

        def work() -> None:
            try:
                outcome.set_result(json.dumps(_plain(tool(**bound, **shared)), ensure_ascii=False))
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()  # A thread cannot be stopped, but it can be left behind.
        try:
            return outcome.result(max(0, seconds_left)), False
        except ToolError as error:
            return str(error), True
        except TooSlow:
            raise ToolError("The tool ran out of time.") from None
        except (Exception, SystemExit) as error:
            reason = redact(f"{type(error).__name__}: {str(error).strip()[:300]}")
            if tool.name not in self._reported:
                self._reported.add(tool.name)
                warn(f"the tool {tool.name} failed ({reason}). The model is told, and the run goes on.")
            raise ToolError(f"The tool failed ({reason}).") from error


def toolbox_for(settings: Settings) -> Toolbox:
    every = {tool.name: tool for tool in TOOLS}
    own = {tool.name: tool for source in settings.extra_tools.split("+") if source for tool in _own_tools(source)}
    if settings.tools == "all":
        names = list(every)
    elif settings.tools == "none":
        names = []
    else:
        names = settings.tools.split("+")
    if unknown := [name for name in names if name not in every | own]:
        raise SpatialTasksError(
            f"There is no tool named {unknown[0]!r}. Join some of these with +: {', '.join(every)}."
        )
    chosen = {name: own.get(name) or every[name] for name in names}
    tools = list((chosen | own).values())
    # Most tools that take `perception` can use any of the models, for a name or a focal length.
    if any(tool.takes_perception for tool in tools):
        detector, segmenter, depth = settings.detector, settings.segmenter, settings.depth
    else:
        detector = segmenter = depth = "none"
    device = settings.tool_device
    perception = Perception(Detector(detector, device), Segmenter(segmenter, device), DepthEstimator(depth, device))
    return Toolbox(tools, perception)


def _own_tools(source: str) -> list[Tool]:
    try:
        names = runpy.run_path(source) if source.endswith(".py") else vars(importlib.import_module(source))
    except (OSError, ImportError, SyntaxError) as error:
        raise SpatialTasksError(
            f"extra_tools={source} cannot be loaded ({error}). Give a module or a .py file."
        ) from error
    if not (tools := [value for value in names.values() if isinstance(value, Tool)]):
        raise SpatialTasksError(f"extra_tools={source} has no tool. Mark its functions with @spatial_tasks.agent.tool.")
    if unknown := {need for tool in tools for need in tool.needs} - {"detector", "segmenter", "depth", "focal_length"}:
        raise SpatialTasksError(
            f"A tool in {source} needs {min(unknown)!r}. Use detector, segmenter, depth or focal_length."
        )
    return tools


def _plain(value: Any) -> Any:
    """Convert a result for JSON, with no more digits than could mean anything."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and not math.isfinite(value):
        raise ToolError("The tool could not work out a number for this.")
    if isinstance(value, float):
        return float(f"{value:.6g}") + 0.0  # Adding turns -0.0 into 0.0.
    return value
