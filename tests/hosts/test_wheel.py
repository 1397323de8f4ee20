"""The wheel, installed in an environment of its own outside the checkout."""

import json
import os
import shutil
import signal
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from spatial_tasks.catalog.specs import task_names
from support.files import HARD_ROWS, ROOT, media_zip, publish_hard, shared, write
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


# On the path of the command, it notes the pictures of each question at the model, and can kill the process.
WATCH = """
import os, signal, wrapt
def counting(generate, model, args, inputs):
    with open("counts.txt", "a+") as file:
        file.seek(0)
        if len(file.readlines()) >= int(os.environ.get("DIE_AFTER", 10**9)):
            os.kill(os.getpid(), signal.SIGKILL)
        counts = (inputs["input_ids"] == model.config.vision_start_token_id).sum(1).tolist()
        assert sum(counts) == len(inputs.get("image_grid_thw", []))
        print(*counts, sep=os.linesep, file=file)
    return generate(*args, **inputs)
wrapt.when_imported("transformers.generation.utils")(
    lambda module: wrapt.wrap_function_wrapper(module, "GenerationMixin.generate", counting)
)
"""


def test_the_headline_command_though_killed_once(environment, annotations, hub, qwen, tmp_path, monkeypatch, request):
    rows, expected, pictures = HARD_ROWS, 0.3, 30
    if request.config.getoption("--full"):
        monkeypatch.setenv("SPATIAL_TASKS_DATA", str(shared("data")))
        rows = json.loads(shared("data/spatialscore/SpatialScore-Hard.json").read_text())
        expected, pictures = 0.3557, 4317
    publish_hard(hub, media_zip(rows))
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "watch/sitecustomize.py", WATCH.encode()).parent))
    command = [environment[0] / "lmms_eval", "--tasks", "spatialscore_hard,spatialscore_hard_blind", "--model"]
    command += ["qwen2_vl", "--model_args", f"pretrained={qwen},device_map=cpu", "--device", "cpu", "--batch_size", "8"]
    killed = run(*command, "--output_path", "o", cwd=tmp_path, env=os.environ | {"DIE_AFTER": str(len(rows) * 3 // 2)})
    assert killed.returncode == -signal.SIGKILL, killed.output
    done = run(*command, "--output_path", "o", cwd=tmp_path)
    assert (done.returncode, "resuming" in done.stderr) == (0, True), done.output
    counts = list(map(int, (tmp_path / "counts.txt").read_text().split()))
    assert (len(counts), counts.count(0), sum(counts)) == (2 * len(rows), len(rows), pictures)
    for metrics in results_in(tmp_path / "o").values():
        assert (round(metrics["official_score,none"], 4), metrics["failed,none"]) == (expected, 0)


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


def test_it_installs_beside_a_fork_and_runs_in_it(environment, wheel, endpoint, tmp_path):
    """The fork is a checkout on the path, with a version outside our range and a change of its own."""
    python = environment[0] / "python"
    [packages] = environment[0].parent.glob("lib/*/site-packages")
    fork = shutil.copytree(packages / "lmms_eval", tmp_path / "fork/lmms_eval", ignore=shutil.ignore_patterns("*.pyc"))
    write(fork / "__init__.py", (fork / "__init__.py").read_bytes() + b"\nprint('in the fork')\n")
    for installed in packages.glob("lmms_eval*"):
        installed.unlink()
    write(packages / "fork.pth", bytes(fork.parent))
    write(
        packages / "lmms_eval-0.9.dev0.dist-info/METADATA", b"Metadata-Version: 2.1\nName: lmms_eval\nVersion: 0.9.dev0"
    )
    for arguments in (("-r", ROOT / "requirements.txt"), ("--no-deps", "--force-reinstall", wheel)):
        done = run(python, "-m", "pip", "install", "--no-index", *arguments, cwd=tmp_path)
        assert done.returncode == 0, done.output
    assert [path.name for path in packages.glob("lmms_eval*")] == ["lmms_eval-0.9.dev0.dist-info"]
    model = ("--model", "openai", "--model_args", endpoint.model_args)
    done = run(environment[0] / "lmms_eval", *model, "--tasks", "spatial_demo", "--limit", 2, cwd=tmp_path)
    assert (done.returncode, "in the fork" in done.stdout, len(endpoint.asked)) == (0, True, 2), done.output
