"""The manual's examples, links and commands."""

import ast
import re

import pytest

from spatial_tasks.catalog.specs import expand_suites, get_spec
from support.files import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_each_python_example_gives_the_value_beside_it():
    checked = 0
    for block in (b for page in PAGES for b in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)):
        exec(block, names := {})
        for code, value in re.findall(r"^(.+?)  # (.+)$", block, re.MULTILINE):
            assert eval(code, names) == ast.literal_eval(value), code
            checked += 1
    assert checked >= 10


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_task_names_lead_somewhere(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)(?:#([^)]+))?\)", text):
        assert (page.parent / target).exists()
        assert not anchor or f"#-{anchor}\n" in (page.parent / target).read_text().lower().replace(" ", "-").replace(
            "`", ""
        )
    for names in re.findall(r"--tasks (?!list)([a-z_,]+)", text):
        assert all(get_spec(name.removesuffix("_portable")) for name in expand_suites(names.split(",")))


def test_requirements_are_the_packages_dependencies_without_the_host():
    listed = re.search(r"(?ms)^dependencies = \[(.*?)^\]", (ROOT / "pyproject.toml").read_text())[1]
    ours = {line for line in re.findall(r'(?m)^ *"(.*)",$', listed) if not re.match("lmms-eval|(eva-)?decord", line)}
    assert set(re.findall(r"(?m)^[^#\n].*", (ROOT / "requirements.txt").read_text())) == ours
