"""Every name that a release's manual shows still does what it did. There may be more."""

import inspect
import pkgutil
import typing
from itertools import takewhile
from pathlib import Path

import pytest
from PIL import Image
from release import shapes
from release.recorded import each, in_any, in_the_latest

from support import command, manual
from support.files import write

FIGURES = ("categories", "radar", "steps", "vision")
TABLES = "leaderboard categories comparison vision shortcuts options circular mirror errors protocol items"


def test_the_manuals_commands_parse():
    for program, *arguments in in_any("commands"):
        if program == "spatial-tasks":
            command.parse(*arguments)


@pytest.mark.needs_host
def test_the_manuals_commands_parse_in_the_host():
    for program, *arguments in in_any("commands"):
        if program == "lmms_eval":
            command.parse_in_the_host(*arguments)


def test_each_command_takes_its_flags(release, spatial_tasks):
    for name, flags in release["flags"].items():
        # Flags are parsed before help is shown. The fixture would read help as JSON, and test_files.py uses --json.
        given = [flag for flag in flags["switches"] if flag != "--json"] + [f"{f}=1" for f in flags["with_values"]]
        if given:
            assert "Usage:" in spatial_tasks(name, *given, "--help")


def test_each_task_has_its_questions_in_their_order(release, restore, spatial_tasks):
    restore("", release["task_environment"])
    assert set(release["tasks"]) <= {task["name"] for task in spatial_tasks("list", "--json")}
    ids = {name: spatial_tasks("ids", name, "--json") for name in release["tasks"]}
    if "spatial_probe" in ids:  # Its clips come after all that it had then.
        ids["spatial_probe"] = list(takewhile(lambda id_: not id_.startswith("clip-"), ids["spatial_probe"]))
    assert {name: shapes.digest(found) for name, found in ids.items()} == release["tasks"]
    assert [task["task"] for task in spatial_tasks("fetch", "spatial_suite", "--json")] == release["suite"]


@pytest.mark.needs_host
@in_the_latest
def test_the_host_finds_each_task_with_its_metrics(release, restore, spatial_tasks):
    from lmms_eval.tasks import TaskManager

    restore("", release["task_environment"])
    manager = TaskManager(include_path=spatial_tasks("path").strip(), include_defaults=False)
    assert {*in_any("tasks"), "spatial_suite"} <= set(manager.all_tasks)
    promised = {}
    for group in in_any("metrics"):
        promised.setdefault(group["tasks"][0], set()).update(group["names"])
    for name, metrics in promised.items():
        assert metrics <= manager.load_task_or_group(name)[name].aggregation().keys(), name


@each("python", "name")
def test_python_names_import_and_take_their_arguments(release, name):
    old, value = release["python"][name], pkgutil.resolve_name(name)
    if "parameters" in old:
        then, now = old["parameters"], shapes.parameters(value)
        now_named = now["keyword"] + now["positional"]
        assert all(is_kept(one, now["positional"][at : at + 1]) for at, one in enumerate(then["positional"])), now
        assert all(is_kept(one, now_named) for one in then["keyword"]), now
        assert {one for one in now_named if "=" not in one} <= {*then["positional"], *then["keyword"]}
    if "result" in old:
        result = typing.get_type_hints(value)["return"]
        assert set(old["result"]) <= {*inspect.signature(result).parameters, *dir(result)}


def is_kept(parameter, among):
    """It may gain a default, but not lose or change one."""
    return any(parameter in (one, one.partition("=")[0]) for one in among)


def example_with(words):
    return next(code for code in in_any("examples") if words in code)


def test_the_manuals_examples_give_their_values():
    assert sum(manual.run_example(code) for code in in_any("examples") if "spatial_metrics" in code) >= 20


def test_the_manuals_tool():
    from spatial_tasks.agent import ToolError, View

    exec(example_with("def brightness"), names := {})
    view = View(image := Image.new("RGB", (3, 2), "white"))
    assert view.image == image
    assert names["brightness"](view, 2, 1) == {"brightness": 255}
    with pytest.raises(ToolError):
        names["brightness"](view, 3, 1)


def test_the_manuals_family(spatial_tasks, tmp_path):
    file = write(tmp_path / "mine.py", example_with("def widest").encode())
    result = spatial_tasks("generate", "--n", 2, "--family", f"{file}:widest", "-o", tmp_path / "corpus", "--json")
    assert result["families"] == {"widest": 2}


@in_the_latest
def test_each_kind_of_figure_and_table(restore, spatial_tasks):
    restore("runs records")
    for kind in FIGURES:
        spatial_tasks("plot", "runs", "--task", "spatial_demo", "--kind", kind, "-o", f"out/{kind}.svg")
        assert "<svg" in Path(f"out/{kind}.svg").read_text()
    tables = [f"--table={name}" for name in TABLES.split()]
    spatial_tasks("report", "runs", "records/diagnosed.jsonl", *tables, "-o", "out/tables.md")
    assert Path("out/tables.md").read_text().count("\n## ") >= len(tables)


@in_the_latest
def test_a_study_has_the_manuals_methods_and_columns(restore):
    from spatial_tasks import Study, load_runs

    restore("runs ids.txt")
    study = load_runs("runs").select(models=["base", "tuned-step200"], tasks=["spatial_demo"])
    assert isinstance(study, Study)
    assert {"model", "task", "seed", "n", "score", "unread"} <= set(study.scores())
    assert {"run", "task", "id", "response", "unread"} <= set(study.replies())
    assert {"task", "score"} <= set(study.categories())
    compared = study.compare("base", "tuned-step200", all_pairs=False)
    assert {"task", "difference", "p_adjusted", "clear", "verdict"} <= set(compared)
    assert len(study.comparisons("base", "tuned-step200")) == len(compared) > 0
    assert "spatial_demo" in study.table("official_score")
    assert {"model", "task"} <= set(study.table("score", details=True))
    assert study.verdict().endswith(".")

    study.write_table("out/table.tex", caption="Spatial reasoning", label="tab:mine", by_category=True)
    assert "tab:mine" in Path("out/table.tex").read_text()
    load_runs("runs", task="spatialscore_hard").write_table("out/table.md", published=["GPT-4o"])
    assert "GPT-4o" in Path("out/table.md").read_text()
    assert study.plot("vision", output="out/figure.pdf").axes
    study.report("out/report.html", image_mb=0)
    assert {"figure.pdf", "report.html"} <= {file.name for file in Path("out").iterdir()}

    [log] = Path("runs/tuned-step200").glob("*.jsonl")
    ids = Path("ids.txt").read_text().split()
    subset = load_runs({"mine": [log]}, only="ids.txt", without={"spatial_demo": ids[:2]}, clean=True, replies=False)
    assert subset.scores()[["model", "n"]].to_numpy().tolist() == [["mine", len(ids) - 2]]
