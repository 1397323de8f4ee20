"""The command that repeats a run. Records may come from anyone, so nothing in them is left for a shell to read."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from spatial_tasks.options import variable_of
from spatial_tasks.present.tables import printable
from spatial_tasks.running.in_memory import HOST
from spatial_tasks.study.repetition import Repetition

OUTPUT = "repeated"
_WIDTH = 110
_PRIVATE_IN_JSON = re.compile(r'"([\w.-]+)": null')
_KEPT_TOGETHER = re.compile(r""""[^"]*(?:"|$)|'[^']*(?:'|$)|\{.*\}|\[.*\]""", re.DOTALL)
"""lmms-eval splits its arguments at each comma outside these."""


class Command(NamedTuple):
    text: str
    placeholders: list[str]
    """The shell's variables that must be set for it. It stops if one is not."""


def command_for(repetition: Repetition) -> Command:
    if repetition.host == HOST:
        return _in_python(repetition)
    return _CommandWriter(repetition).command()


def quoted(text: str) -> str:
    """Quote a text for a shell. A character that a terminal would act on, or turn into spaces, becomes an escape."""
    if printable(text) == text and not re.search(r"[\t\r]", text):
        return shlex.quote(text)
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b"\\'" else f"\\x{byte:02x}"
        for byte in text.encode(errors="replace")
    )
    return f"$'{''.join(escaped)}'"


class _CommandWriter:
    def __init__(self, repetition: Repetition) -> None:
        self._repetition = repetition
        self._placeholders: dict[str, None] = {}
        self._steps: list[list[str]] = []
        """The commands that come before the host's."""

    def command(self) -> Command:
        repetition = self._repetition
        variables = [self._variable(name, value) for name, value in repetition.options.items() if variable_of(name)]
        items = self._file_of_ids(variables)
        host = self._vlmeval() if repetition.host == "VLMEvalKit" else self._lmms_eval()
        steps = [*self._steps, [*variables, *items, *host]]
        return Command(" &&\n".join(map(_wrapped, steps)), list(self._placeholders))

    def _variable(self, option: str, value: object) -> str:
        """A private path stays as the user has set it, but must be set."""
        name = variable_of(option)
        if value is None:
            return f"{name}={self._placeholder(name)}"
        return f"{name}={quoted(str(int(value) if isinstance(value, bool) else value))}"

    def _file_of_ids(self, variables: list[str]) -> list[str]:
        """Add the steps that write any ids to a file, and return the variable that names it."""
        task, shards, ids = self._repetition.task, self._repetition.shards, self._repetition.ids
        if not (shards or ids):
            return []
        self._steps.append(["ids=$(mktemp)"])
        for shard in shards:
            self._steps.append(
                [*variables, f"spatial-tasks ids {quoted(task)}", f"--shard {quoted(shard)}", '>> "$ids"']
            )
        if ids:
            self._steps.append(["printf '%s\\n'", *map(quoted, ids), '> "$ids"'])
        return [f'{variable_of("items")}="$ids"']

    def _lmms_eval(self) -> list[str]:
        flags = self._flags({"--tasks": self._repetition.task, **self._repetition.flags})
        return ["lmms_eval", *flags, "--log_samples", f"--output_path {OUTPUT}"]

    def _vlmeval(self) -> list[str]:
        task, flags = self._repetition.task, dict(self._repetition.flags)
        if flags.get("--config"):
            model, entry = flags.pop("--model", None) or "model", flags.pop("--config")
            config = {"model": {model: entry}, "data": {task: {"class": "SpatialTask", "dataset": task}}}
            self._steps += [["config=$(mktemp -d)/config.json"], ["printf %s", self._json(config), '> "$config"']]
            start = ['--config "$config"']
        elif "--config" in flags:  # The user's own file names the task too.
            start = []
        else:
            start = list(
                self._flags({"--data": task, **({"--model": "spatial_agent"} if "--model-args" in flags else {})})
            )
        return ["spatial-tasks vlmeval", *start, *self._flags(flags), f"--work-dir {OUTPUT}"]

    def _flags(self, flags: Mapping[str, Any]) -> Iterator[str]:
        for flag, value in flags.items():
            if value is True:
                yield quoted(flag)
            elif isinstance(value, dict):
                yield f"{quoted(flag)} {self._pairs(value)}"
            else:
                yield f"{quoted(flag)}{'=' if str(value).startswith('-') else ' '}{self._word(flag, value)}"

    def _pairs(self, arguments: Mapping[str, Any]) -> str:
        """Write NAME=VALUE,... as one word. A value that the host would split in two gets a placeholder."""
        pairs = []
        for name, value in arguments.items():
            text = json.dumps(value) if isinstance(value, dict | list) else str(value)
            is_whole = (
                value is not None and not _PRIVATE_IN_JSON.search(text) and "," not in _KEPT_TOGETHER.sub("", text)
            )
            pairs.append(f"{re.sub(r'[^A-Za-z0-9_.]', '_', name)}={self._word(name, text if is_whole else None)}")
        return ",".join(pairs)

    def _json(self, value: Any) -> str:
        """Write JSON as one word, with a placeholder for each private value."""
        text, word = json.dumps(value), ""
        while private := _PRIVATE_IN_JSON.search(text):
            word += quoted(f'{text[: private.end() - len("null")]}"') + self._word(private[1], None)
            text = f'"{text[private.end() :]}'
        return word + quoted(text)

    def _word(self, name: str, value: object) -> str:
        if value is not None:
            return quoted(str(value))
        return self._placeholder("YOUR_" + re.sub(r"[^A-Z0-9]+", "_", name.upper()).strip("_"))

    def _placeholder(self, variable: str) -> str:
        self._placeholders[variable] = None
        return f'"${{{variable}:?}}"'


def _wrapped(words: list[str]) -> str:
    lines = [words[0]]
    for word in words[1:]:
        if len(lines[-1]) + len(word) < _WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(f"    {word}")
    return " \\\n".join(lines)


def _in_python(repetition: Repetition) -> Command:
    keywords = {**repetition.flags, **repetition.options, "output": OUTPUT}
    if repetition.ids:
        keywords["items"] = list(repetition.ids)
    private = {name: f"YOUR_{name.upper()}" for name, value in keywords.items() if value is None}
    given = "".join(f", {name}={private.get(name) or repr(value)}" for name, value in keywords.items())
    call = f"evaluate(YOUR_MODEL, {repetition.task!r}, processor=YOUR_PROCESSOR{given})"
    return Command(f"from spatial_tasks import evaluate\n\n{call}", ["YOUR_MODEL", "YOUR_PROCESSOR", *private.values()])
