"""The names that a release's manual shows."""

import json
import re
from pathlib import Path

from release.taking.inputs import DATA, FRESH

from support import manual


def names(release):
    code = [*manual.blocks(release.manual, "python", "py", "pycon"), *re.findall("`.+?`", manual.prose(release.manual))]
    Path("out/code.txt").write_text("\n".join(code))
    found = json.loads(release.script(Path(__file__).with_name("inside.py"), "out/code.txt", variables=DATA | FRESH))
    return found | {
        "task_environment": DATA | FRESH,
        "suite": [task["task"] for task in release.command("fetch spatial_suite --json", DATA)],
        "commands": manual.commands(release.manual),
        "examples": manual.blocks(release.manual, "python", "py"),
        "variables": sorted(set(re.findall(r"\b(?:SPATIAL_TASKS|HF|OPENAI)_[A-Z\d_]+\b(?!\])", release.manual))),
    }
