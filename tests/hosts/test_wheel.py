"""The wheel, installed in an environment of its own outside the checkout."""

import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from spatial_tasks.catalog.specs import task_names
from support.files import ROOT, write
from support.host import run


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


@pytest.mark.slow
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


@pytest.mark.slow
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
