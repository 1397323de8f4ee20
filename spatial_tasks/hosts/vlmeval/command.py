"""`spatial-tasks vlmeval`: the host's own runner, with our tasks and an exit status that tells the truth."""

import importlib.util
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path

from spatial_tasks.catalog.names import expand_suites
from spatial_tasks.catalog.specs import check_offered
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts import register_on_import
from spatial_tasks.hosts.vlmeval import patches
from spatial_tasks.hosts.vlmeval.agent_flags import with_agent
from spatial_tasks.secrets import redacted_output, remember_secrets


def main(arguments: Sequence[str]) -> None:
    runner = _runner()
    remember_secrets()  # The host's command line will lack --model-args.
    failures: list[str] = []
    register_on_import()
    patches.for_command(runner, failures)
    sys.argv = [str(runner), *with_agent(_with_suites_expanded(arguments))]
    with redacted_output():
        # Run as a file, it shares out the GPUs among the processes before it imports anything.
        runpy.run_path(str(runner), run_name="__main__")
        if failures:
            sys.exit(f"spatial-tasks: the evaluation failed: {'; '.join(dict.fromkeys(failures))}")


def _runner() -> Path:
    """Find run.py in a checkout in the current folder, or else in the installed package.

    Upstream installs the package from its checkout, so the file may also lie beside it.
    """
    here = Path.cwd()
    if (here / "run.py").is_file() and (here / "vlmeval").is_dir():
        sys.path.insert(0, str(here))
        return here / "run.py"
    spec = importlib.util.find_spec("vlmeval")
    if not spec or not spec.origin:
        raise SpatialTasksError(
            'VLMEvalKit is not installed. In a clone of spatial-tasks, run: pip install ".[vlmeval]". '
            "Or run this command in a checkout of VLMEvalKit."
        )
    package = Path(spec.origin).parent
    for runner in (package / "run.py", package.parent / "run.py"):
        if runner.is_file():
            return runner
    raise SpatialTasksError(f"The VLMEvalKit in {package} has no run.py. Run this command in its checkout.")


def _with_suites_expanded(arguments: Sequence[str]) -> list[str]:
    """Put each suite's tasks in its place, and refuse a combination that we do not offer."""
    expanded, flag = [], ""
    for argument in arguments:
        flag = argument if argument.startswith("-") else flag
        if flag == "--data":
            check_offered(argument)
            expanded += expand_suites([argument])
        else:
            expanded.append(argument)
    return expanded
