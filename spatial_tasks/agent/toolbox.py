"""The tools that a run has, and the one way in which they are called."""

import importlib
import json
import math
import runpy
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from concurrent.futures import TimeoutError as TooSlow
from dataclasses import replace
from typing import Any, NamedTuple

from PIL import Image

from spatial_tasks.agent.measuring import MEASURING_TOOLS
from spatial_tasks.agent.perception import DepthEstimator, Detector, FeatureMatcher, Perception, Segmenter
from spatial_tasks.agent.reliability import typical_error, withheld_tools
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

_CACHED_PIXELS = 50_000_000  # About 2 GB, with their depth and features.
_FEWEST_PIXELS = 400_000  # The models' features of a smaller image are no smaller.
_CACHED_RESULTS = 20_000
_LONGEST_RESULT = 2000
_NEEDS = ("detector", "segmenter", "depth", "matcher", "focal_length")


class Observation(NamedTuple):
    step: Step
    images: Mapping[str, Image.Image]
    """Those that the tool returned, by their titles."""


class _ToolResult(NamedTuple):
    text: str
    failed: bool = False
    images: Mapping[str, Image.Image] = {}


class Toolbox:
    def __init__(self, tools: Iterable[Tool], perception: Perception) -> None:
        self._tools, self._perception = {tool.name: tool for tool in tools}, perception
        self._views: LRUCache[str, View] = LRUCache(
            _CACHED_PIXELS, lambda view: min(max(view.width * view.height, _FEWEST_PIXELS), _CACHED_PIXELS)
        )
        self._results: LRUCache[str, _ToolResult] = LRUCache(_CACHED_RESULTS)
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

    def call(self, name: str, arguments: object, views: Sequence[View], seconds_left: float) -> Observation:
        """Call a tool. It never raises: what goes wrong is the step's result."""
        start, known = time.perf_counter(), None
        try:
            if name not in (tools := self.available):
                raise ToolError(f"There is no such tool. The tools are: {', '.join(tools)}.")
            tool = tools[name]
            bound = tool.bind(arguments, views)
            key = repr([name, bound])
            shared = {"perception": self._perception} if tool.takes_perception else {}
            with self._lock:
                known = self._results.get(key)
            result = known or self._run(name, lambda: _for_the_model(tool(**bound, **shared)), seconds_left)
            if not result.images:  # They would fill the memory.
                with self._lock:
                    self._results[key] = result
        except ToolError as error:
            result = _ToolResult(str(error), failed=True)
        step = _step({"tool": name, "arguments": arguments}, result, start, cached=known is not None)
        return Observation(step, result.images)

    def measured(self, name: str, measure: Callable[[Perception], list[str]], seconds_left: float) -> Step:
        """Make a measurement that stands for a tool. The step's result is its sentences, or why it has none."""

        def work() -> _ToolResult:
            if not (sentences := measure(self._perception)):
                raise ToolError("Nothing is sure enough to be said.")
            return _ToolResult(" ".join(sentence[0].upper() + sentence[1:] for sentence in sentences))

        start = time.perf_counter()
        try:
            result = self._run(name, work, seconds_left)
        except ToolError as error:
            result = _ToolResult(str(error), failed=True)
        return _step({"tool": name}, result, start, cached=False)

    def _problem(self, tool: Tool) -> str | None:
        return next(filter(None, map(self._perception.problem, tool.needs)), None)

    def _run(self, name: str, function: Callable[[], _ToolResult], seconds_left: float) -> _ToolResult:
        """Return a tool's result or its refusal. A crash or a time-out is raised, so that it is not cached."""
        outcome: Future[_ToolResult] = Future()

        def work() -> None:
            try:
                outcome.set_result(function())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()  # A thread cannot be stopped, but it can be left behind.
        try:
            return outcome.result(max(0, seconds_left))
        except ToolError as error:
            return _ToolResult(str(error), failed=True)
        except TooSlow:
            raise ToolError("The tool ran out of time.") from None
        except (Exception, SystemExit) as error:
            reason = redact(f"{type(error).__name__}: {str(error).strip()[:300]}")
            if name not in self._reported:
                self._reported.add(name)
                warn(f"the tool {name} failed ({reason}). The model is told, and the run goes on.")
            raise ToolError(f"The tool failed ({reason}).") from error


def toolbox_for(settings: Settings) -> Toolbox:
    checkpoints = (settings.detector, settings.segmenter, settings.depth)
    every = {tool.name: replace(tool, typical_error=typical_error(tool.name, checkpoints)) for tool in TOOLS}
    own = {tool.name: tool for source in settings.extra_tools.split("+") if source for tool in _own_tools(source)}
    only_measures = settings.paradigm == "measure_first"
    usual = [name for name in (MEASURING_TOOLS if only_measures else every) if name not in withheld_tools()]
    groups = {"all": usual, "none": []}
    names = [name for word in settings.tools.split("+") for name in groups.get(word, [word])]
    if unknown := [name for name in names if name not in every | own]:
        raise SpatialTasksError(
            f"There is no tool named {unknown[0]!r}. Join some of these with +: {', '.join(every)}."
        )
    chosen = {name: own.get(name) or every[name] for name in names}
    tools = list((chosen | own).values())
    # Most tools that take `perception` can use any of the models, for a name or a focal length.
    is_used = any(tool.takes_perception for tool in tools)

    def model(kind: Any, checkpoint: str) -> Any:
        return kind(checkpoint if is_used else "none", settings.tool_device, settings.tool_dtype)

    perception = Perception(
        model(Detector, settings.detector),
        model(Segmenter, "none" if only_measures else settings.segmenter),
        model(DepthEstimator, settings.depth),
        model(FeatureMatcher, settings.matcher),
    )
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
    if unknown := {need for tool in tools for need in tool.needs} - set(_NEEDS):
        raise SpatialTasksError(f"A tool in {source} needs {min(unknown)!r}. Use one of: {', '.join(_NEEDS)}.")
    return tools


def _step(call: Mapping[str, object], result: _ToolResult, start: float, *, cached: bool) -> Step:
    text = result.text if len(result.text) <= _LONGEST_RESULT else f"{result.text[:_LONGEST_RESULT]} [cut off]"
    return Step(
        kind="tool",
        text=json.dumps(call)[:_LONGEST_RESULT],
        result=text,
        failed=result.failed,
        cached=cached,
        seconds=time.perf_counter() - start,
    )


def _for_the_model(value: Any) -> _ToolResult:
    """Take the images out of what a tool returned, and make JSON of the rest."""
    images = {}
    if isinstance(value, dict):
        images = {str(key): one.convert("RGB") for key, one in value.items() if isinstance(one, Image.Image)}
        value = {key: one for key, one in value.items() if not isinstance(one, Image.Image)}
    return _ToolResult(json.dumps(_plain(value), ensure_ascii=False), images=images)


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
