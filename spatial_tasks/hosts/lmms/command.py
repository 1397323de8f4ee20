"""The `lmms_eval` command: the host's own, with our tasks and an exit status that tells the truth."""

import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.lmms.registration import register
from spatial_tasks.secrets import redacted_output
from spatial_tasks.yaml_folder import task_files


def main() -> None:
    with redacted_output():
        _run()


def _run() -> None:
    from lmms_eval.cli.dispatch import main as host_main

    failures: list[str] = []
    # Help and the version need no tasks, and loading the evaluator takes seconds.
    if sys.argv[1:] not in ([], ["-h"], ["--help"], ["version"]):
        register()
        _watch_evaluations(failures)
    try:
        host_main()
    except SystemExit as stop:
        if stop.code or not failures:
            raise
    if failures:
        sys.exit(f"lmms_eval: the evaluation failed: {'; '.join(failures)}")


def _watch_evaluations(failures: list[str]) -> None:
    """The host logs a failed evaluation and exits with 0."""
    import lmms_eval.__main__ as host

    evaluate = host.cli_evaluate_single

    def watched(args: Namespace) -> Any:
        if args.tasks is None:
            failures.append("no task was named. Pass --tasks NAME, or --tasks list to see the names.")
        elif args.tasks in task_files() and Path(args.tasks).is_dir() and not any(Path(args.tasks).glob("*.yaml")):
            # The host would take the data's folder, such as mmsi/, for a folder of task files.
            args.tasks += f",{args.tasks}"
        started = time.time()
        try:
            results, samples = evaluate(args)
        except Exception as error:
            # What is raised during scoring comes wrapped in the host's RetryError.
            for cause in (error, error.__cause__):
                if isinstance(cause, SpatialTasksError) and args.verbosity != "DEBUG":
                    sys.exit(f"spatial-tasks: error: {cause}")
            failures.append(f"{type(error).__name__}: {error}")
            raise
        if results:
            failures.extend(_shortcomings(results, args.output_path, started))
        return results, samples

    host.cli_evaluate_single = watched


def _shortcomings(results: dict[str, Any], output_path: str | None, started: float) -> list[str]:
    found = [
        f"every request of {task} failed. Check the model's address, name and key."
        for task, metrics in results["results"].items()
        if metrics.get("failed,none") == 1
    ]
    if output_path and not _saved(Path(output_path, results.get("model_name_sanitized") or ""), started):
        found.append(f"the results could not be saved. Check that {output_path} is a writable folder with space.")
    return found


def _saved(folder: Path, started: float) -> bool:
    leeway_s = 3600  # A shared disk has a clock of its own.
    files = [file.stat() for file in folder.glob("*_results.json")]
    return any(file.st_size and file.st_mtime > started - leeway_s for file in files)
