"""The manual's examples, commands, links and paths."""

import re
import shlex
from functools import cache
from itertools import pairwise
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from spatial_tasks.catalog.specs import checked_names
from support import command, manual
from support.files import ROOT, write

PAGES = manual.pages(ROOT)
TEXTS = {page: page.read_text(encoding="utf-8") for page in (*PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("perf/*.md"))}
SOURCE_FOLDERS = ("spatial_metrics", "spatial_tasks", "yaml_tasks", "tests", "perf", "examples", "docs", ".ci")
OTHERS_FILES = {"mine.py", "my_tools.py", "run.py"}
"""Two that the reader is told to write, and VLMEvalKit's."""
PLACEHOLDER = re.compile(r"\b[A-Z]{3,}\b|[$*]")
NEEDS_NO_DATA = re.compile(r"spatial-tasks (list\b|(ids|check|fetch|export) spatial_demo)[^/|>]*")
"""With no pipe, and no path that could lead out of the test's folder."""

each_page = pytest.mark.parametrize("page", TEXTS, ids=lambda page: page.relative_to(ROOT).as_posix())


def in_all_pages(find, *arguments):
    return [found for text in TEXTS.values() for found in find(text, *arguments)]


def arguments_of(program, text):
    return [arguments for name, *arguments in manual.commands(text) if name == program]


def test_each_python_example_gives_the_value_beside_it():
    assert sum(map(manual.run_example, in_all_pages(manual.blocks, "python"))) >= 10


@pytest.fixture
def check_tasks(monkeypatch, tmp_path):
    """Raises unless each name is a task's. It knows the tasks that the manual has its reader make."""
    described = re.findall(r"(?m)^task: (\w+)\nitems:", "".join(in_all_pages(manual.blocks, "yaml")))
    for name in {*described, "generated", "glimpses"}:
        write(tmp_path / f"{name}.yaml", f"task: {name}\nitems: questions.jsonl".encode())
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(tmp_path))

    def check(*given):
        names = (name for listed in given if listed for name in listed.split(","))
        real = [re.sub("_(portable|export)$", "", name) for name in names if not PLACEHOLDER.search(name)]
        if real:
            checked_names(real)

    return check


def values_of(flag, arguments):
    """The words after a flag, up to the next one."""
    found = re.search(rf"(?<!\S){flag}[ =](.+?)(?= -|$)", " ".join(arguments))
    return found[1].split() if found else []


@each_page
def test_our_commands_have_real_flags_and_tasks(page, check_tasks):
    for arguments in arguments_of("spatial-tasks", TEXTS[page]):
        values = command.parse(*arguments)
        check_tasks(values.get("task"), *values.get("tasks", ()), *values_of("--data", arguments))
    for arguments in arguments_of("lmms_eval", TEXTS[page]):
        check_tasks(*(name for name in values_of("--tasks", arguments) if name != "list"))


@pytest.mark.needs_host
def test_lmms_eval_has_the_flags_and_models_that_are_shown():
    from lmms_eval.models import list_available_models

    commands = arguments_of("lmms_eval", "\n".join(TEXTS.values()))
    models = {command.parse_in_the_host(*arguments)["model"] for arguments in commands}
    assert "qwen2_vl" in models
    assert {model for model in models if not PLACEHOLDER.search(model)} <= set(list_available_models(True))


def test_vlmevalkit_has_the_flags_that_are_shown(in_vlmeval):
    commands = [words for words in arguments_of("spatial-tasks", "\n".join(TEXTS.values())) if words[0] == "vlmeval"]
    shown = {word for words in commands for word in words if word.startswith("--")}
    offered = set(re.findall(r"--[\w-]+", in_vlmeval("--help").stdout))
    assert shown - offered == {"--model-args"}  # That one is ours.


def test_what_needs_no_model_or_download_prints_what_is_shown(spatial_tasks, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    exchanges = [one for block in in_all_pages(manual.blocks, "console") for one in manual.exchanges(block)]
    runnable = [(line, shown) for line, shown in exchanges if NEEDS_NO_DATA.fullmatch(line)]
    assert runnable
    for line, shown in runnable:
        words = shlex.split(line, comments=True)
        printed = " ".join(spatial_tasks(*words[1:]).split())
        pieces = (re.escape(" ".join(piece.split())) for piece in re.split(r"(?m)^\.\.\.$", shown))
        assert re.fullmatch(".*".join(pieces), printed), f"{line}\n{printed}"


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link or image that does not lead to the web."""
    inline = (child for token in tokens(page) for child in token.children or ())
    for address in filter(None, (child.attrs.get("href") or child.attrs.get("src") for child in inline)):
        if not re.match("https?:", address):
            path, _, anchor = unquote(address).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = (after.content for token, after in pairwise(tokens(page)) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [f"{file.name}#{anchor}" for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) - {file for file, _ in links(readme)} == set()


@each_page
def test_source_paths_exist(page):
    """A path from the top of the repository must be whole. Any other Python file may be named by its path's end."""
    code = [*re.findall(r"`(.+?)`", manual.prose(TEXTS[page])), *manual.shell_lines(TEXTS[page])]
    words = {word for text in code for word in re.split(r"[\s=:,]", text) if not PLACEHOLDER.search(word)}
    from_the_top = {word for word in words if word.startswith(tuple(f"{folder}/" for folder in SOURCE_FOLDERS))}
    assert [word for word in from_the_top if not (ROOT / word).exists()] == []
    sources = [file for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*.py")]
    modules = {word for word in words if re.fullmatch(r"\w[\w/]*\.py", word)} - from_the_top - OTHERS_FILES
    assert [word for word in modules if not any(file.match(word) for file in sources)] == []


def test_requirements_are_the_packages_dependencies_without_the_host():
    listed = re.search(r"(?ms)^dependencies = \[(.*?)^\]", (ROOT / "pyproject.toml").read_text())[1]
    ours = {line for line in re.findall(r'(?m)^ *"(.*)",$', listed) if not re.match("lmms-eval|(eva-)?decord", line)}
    assert set(re.findall(r"(?m)^[^#\n].*", (ROOT / "requirements.txt").read_text())) == ours
