"""Each thing has one word, in the code and in the manual, and each word names one thing."""

import ast
import re
from collections import defaultdict

import pytest

from spatial_tasks.conditions import all_conditions
from support import manual
from support.files import ROOT

MODULES = [*ROOT.glob("spatial_*/**/*.py"), *ROOT.glob("examples/*.py"), *ROOT.glob("perf/*.py")]
SHARED_NAMES = {
    "SpatialAgent": "The manual shows it as the agent's class in VLMEvalKit, and lmms-eval has its counterpart.",
}
# What stands in backticks is a public name, and what stands in quotation marks is a prompt or a reply.
FIXED_ELSEWHERE = re.compile(r'`[^`]*`|"[^"]*"')
OTHER_WORDS = {"image": r"\bpictures?\b", "gold": r"\bground[\s-]truths?\b"}


@pytest.fixture(scope="module")
def trees():
    return {path.relative_to(ROOT).as_posix(): ast.parse(path.read_text(encoding="utf-8")) for path in MODULES}


def classes_in(tree):
    return [node.name.lstrip("_") for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]


def aliases_in(tree):
    targets = (target for node in tree.body if isinstance(node, ast.Assign) for target in node.targets)
    return [target.id.lstrip("_") for target in targets if isinstance(target, ast.Name)]


def test_no_class_shares_its_name_with_another_or_with_an_alias(trees):
    source = {path: tree for path, tree in trees.items() if path.startswith("spatial_")}
    classes, places = set(), defaultdict(list)
    for path, tree in source.items():
        classes.update(own := classes_in(tree))
        for name in own + aliases_in(tree):
            places[name].append(path)
    repeated = sorted(name for name in classes - SHARED_NAMES.keys() if len(places[name]) > 1)
    assert not repeated, "\n".join(f"{name}: {', '.join(places[name])}" for name in repeated)
    assert {name: len(places[name]) for name in SHARED_NAMES} == dict.fromkeys(SHARED_NAMES, 2)


def docstrings(tree):
    """Those of attributes too."""
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Expr))
    return [value.value for value in values if isinstance(value, ast.Constant) and isinstance(value.value, str)]


@pytest.mark.parametrize("word", OTHER_WORDS)
def test_no_page_or_docstring_has_another_word_for(trees, word):
    pages = [*manual.pages(ROOT), ROOT / "CHANGELOG.md", *ROOT.glob("perf/*.md")]
    texts = [(page.name, manual.prose(page.read_text(encoding="utf-8"))) for page in pages]
    texts += [(path, text) for path, tree in trees.items() for text in docstrings(tree)]
    other = re.compile(OTHER_WORDS[word], re.IGNORECASE)
    places = sorted({place for place, text in texts if other.search(FIXED_ELSEWHERE.sub("", text))})
    assert not places, "\n".join(places)


def test_no_code_outside_a_condition_has_its_name():
    names = re.compile("|".join(f'"{name}"' for name in all_conditions() if name))
    outside = (path for path in ROOT.glob("spatial_tasks/**/*") if "conditions" not in path.relative_to(ROOT).parts)
    assert [path for path in outside if path.suffix in (".py", ".html") and names.search(path.read_text())] == []
