"""Each of the project's words names one thing in the code."""

import ast
import re
from collections import defaultdict

import pytest

from spatial_tasks.conditions import all_conditions
from support.files import ROOT

WORDS = (
    "Benchmark Comparison Condition Item Origin Prompt Question Questions Reading Record Reply Request Run Summary Task"
)


@pytest.fixture(scope="module")
def definitions():
    found = defaultdict(list)
    for path in ROOT.glob("spatial_*/**/*.py"):
        for node in ast.parse(path.read_text()).body:
            targets = node.targets if isinstance(node, ast.Assign) else [node]
            for name in (getattr(target, "name", None) or getattr(target, "id", "") for target in targets):
                found[name.lstrip("_")].append(path.relative_to(ROOT))
    return found


@pytest.mark.parametrize("word", WORDS.split())
def test_a_word_is_defined_once(definitions, word):
    assert len(definitions[word]) == 1


def test_no_code_outside_a_condition_has_its_name():
    names = re.compile("|".join(f'"{name}"' for name in all_conditions() if name))
    outside = (path for path in ROOT.glob("spatial_tasks/**/*") if "conditions" not in path.relative_to(ROOT).parts)
    assert [path for path in outside if path.suffix in (".py", ".html") and names.search(path.read_text())] == []
