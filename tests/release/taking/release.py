"""A release's own programs, in processes that import its code and none of today's."""

import json
import os
import re
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from release import shapes

from support import manual
from support.files import ROOT
from support.host import BIN, Warm

_VLMEVAL_BIN = ROOT / ".venv-vlmeval/bin"
# The release is not installed, and it names saved replies after the version that is.
_START = """
import sys
from importlib.metadata import Distribution
sys.path.insert(0, {folder!r})
installed = Distribution.version.fget
Distribution.version = property(lambda found: {version!r} if found.name == "spatial-tasks" else installed(found))
import spatial_tasks.cli, {modules}
assert spatial_tasks.__file__.startswith({folder!r})
"""


class Release(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.version = re.search(r'(?m)^version = "(.+)"', (folder / "pyproject.toml").read_text())[1]
        self.manual = "\n".join(page.read_text(encoding="utf-8") for page in manual.pages(folder))
        self._plain = self._start(sys.executable, "datasets, openai, pandas, scipy.stats")
        self._lmms = self._start(sys.executable, "lmms_eval.__main__, lmms_eval.models.chat.openai")
        self._vlmeval = self._start(_VLMEVAL_BIN / "python", "vlmeval.config")

    def shows(self, words):
        return words in self.manual

    def script(self, path, *arguments, variables=None):
        return self._run(self._plain, [path, *arguments], variables)

    def command(self, line, variables=None):
        printed = self.script(BIN / "spatial-tasks", *line.split(), variables=variables)
        return json.loads(printed) if "--json" in line else printed

    def call(self, line, variables=None, *, with_values=True):
        """Note what a command gives, for the tests to repeat it."""
        output = self.command(f"{line} --json", variables)
        values = shapes.values(output) if with_values else {}
        return {line: {"environment": variables or {}, "keys": shapes.keys(output), "values": values}}

    def lmms_eval(self, line, variables=None, **options):
        self._run(self._lmms, [BIN / "lmms_eval", *line.split()], variables, **options)

    def vlmeval(self, line, variables=None):
        self._run(self._vlmeval, [_VLMEVAL_BIN / "spatial-tasks", "vlmeval", *line.split()], variables)

    def _start(self, python, modules):
        process = Warm(python, _START.format(folder=str(self.folder), version=self.version, modules=modules))
        self.callback(process.close)
        return process

    def _run(self, process, command, variables, status=0, **options):
        print(*command[1:], file=sys.stderr)
        with mock.patch.dict(os.environ, shapes.environment(variables or {}, Path.cwd())):
            done = process.run(*command, cwd=Path.cwd(), **options)
        if done.returncode != status:
            sys.exit(done.output)
        return done.stdout
