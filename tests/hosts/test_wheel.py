"""The wheel, installed in an environment of its own outside the checkout."""

import json
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from spatial_tasks.specs import task_names
from support.files import HARD_ROWS, ROOT, media_zip, publish_hard, shared
from support.host import results_in, run


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    done = run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    assert done.returncode == 0, done.output
    return next(folder.glob("*.whl"))


@pytest.fixture
def environment(wheel, tmp_path):
    """The dependencies take 7 GB, so they are links to this environment's. Our own package is not linked."""
    folder = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", folder, cwd=tmp_path)
    [packages] = folder.glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "spatial_" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    before = set(packages.iterdir())
    done = run(folder / "bin/python", "-m", "pip", "install", "--no-index", "--no-deps", wheel, cwd=tmp_path)
    assert done.returncode == 0, done.output
    return folder / "bin", lambda: set(packages.iterdir()) - before


def test_the_wheel_holds_two_packages_and_no_start_up_code(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"spatial_metrics", "spatial_tasks"}
    assert not [name for name in names if name.endswith(".pth")]


def test_the_headline_command(environment, annotations, hub, qwen, tmp_path, monkeypatch, request):
    rows, expected = HARD_ROWS, 0.3
    if request.config.getoption("--full"):
        monkeypatch.setenv("SPATIAL_TASKS_DATA", str(shared("data")))
        rows, expected = json.loads(shared("data/spatialscore/SpatialScore-Hard.json").read_text()), 0.3557
    publish_hard(hub, media_zip(rows))
    model = ["--model", "qwen2_vl", "--model_args", f"pretrained={qwen},device_map=cpu", "--device", "cpu"]
    done = run(environment[0] / "lmms_eval", "--tasks", "spatialscore_hard", *model, "--output_path", "o", cwd=tmp_path)
    assert done.returncode == 0, done.output
    assert round(results_in(tmp_path / "o")["spatialscore_hard"]["official_score,none"], 4) == expected


def test_the_host_finds_the_tasks_by_itself_until_we_are_uninstalled(environment, endpoint, tmp_path):
    python, added = environment[0] / "python", environment[1]
    listed = run(python, "-m", "lmms_eval", "--tasks", "list", cwd=tmp_path).stdout.split()
    assert {"mmsi_bench", *task_names()} <= set(listed)

    code = (
        "from lmms_eval.evaluator import simple_evaluate\n"
        f"simple_evaluate('openai', {endpoint.model_args!r}, tasks=['spatial_demo'], limit=2)"
    )
    done = run(python, "-c", code, cwd=tmp_path)
    assert (done.returncode, len(endpoint.asked)) == (0, 2), done.output

    run(python, "-m", "pip", "uninstall", "--yes", "spatial-tasks", cwd=tmp_path)
    assert added() == set()
    assert not (environment[0] / "lmms_eval").exists()
