"""The `lmms_eval` command: the host's own, with our tasks and an exit status that tells the truth."""

import sys
import traceback
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from spatial_tasks.errors import SpatialTasksError, did_you_mean
from spatial_tasks.hosts.lmms import index, patches, registration
from spatial_tasks.hosts.lmms.result_keys import SUMMARIES, UNASKED
from spatial_tasks.secrets import redacted_output

_INTERRUPTED = 130  # As a shell reports Ctrl-C.


def main() -> None:
    registration.import_loggers_first()
    with redacted_output():
        try:
            _run()
        except KeyboardInterrupt:
            print("\nlmms_eval: interrupted. For our tasks, the same command asks only what is left.", file=sys.stderr)
            sys.exit(_INTERRUPTED)


def _run() -> None:
    from lmms_eval.cli.dispatch import main as host_main

    failures: list[str] = []
    try:
        with ExitStack() as stack:
            # Help and the version need no tasks, and loading the evaluator takes seconds.
            if sys.argv[1:] not in ([], ["-h"], ["--help"], ["version"]):
                registration.register()
                stack.enter_context(patches.watching_command(partial(_watched, failures)))
            host_main()
    except SystemExit as stop:
        if stop.code or not failures:
            raise
    if failures:
        sys.exit(f"lmms_eval: the evaluation failed: {'; '.join(failures)}")


def _watched(failures: list[str], evaluate: Callable[[Namespace], Any], args: Namespace) -> Any:
    """Run one evaluation, and note in `failures` what the host would only log before it exits with 0."""
    if args.tasks is None:
        failures.append("no task was named. Pass --tasks NAME, or --tasks list to see the names.")
    try:
        with index.asking_for(str(args.tasks).split(",")):
            results, samples = evaluate(args)
    except Exception as error:
        if args.verbosity != "DEBUG" and (message := _in_one_line(error)):
            sys.exit(f"spatial-tasks: error: {message}")
        failures.append(f"{type(error).__name__}: {error}")
        raise
    if results:
        from spatial_tasks.hosts.lmms.closing import is_saved

        failures += filter(None, (summary["void"] for summary in results.get(SUMMARIES, {}).values()))
        if unasked := results.get(UNASKED):
            failures.append(f"no question of {', '.join(unasked)} was asked. Raise --max_tokens, and run it again.")
        rows = {name: len(found) for name, found in (samples or {}).items() if found}
        if args.output_path and not is_saved(results, args.output_path, rows):
            failures.append(
                f"the results could not be saved. Check that {args.output_path} is a writable folder with space."
            )
    return results, samples


def _in_one_line(error: Exception) -> str | None:
    """Return the message for a mistake of the user's, whose traceback would say nothing more."""
    for cause in (error, error.__cause__):  # What is raised during scoring comes wrapped in the host's RetryError.
        if isinstance(cause, SpatialTasksError):
            return str(cause)
    if not isinstance(error, ValueError) or traceback.extract_tb(error.__traceback__)[-1].name != "cli_evaluate_single":
        return None
    if (first_sentence := str(error).partition(". ")[0]).startswith("Tasks not found: "):
        from spatial_tasks.catalog.specs import known_names

        advice = did_you_mean(first_sentence.rpartition(" ")[2], known_names())
        return f"{first_sentence}. {advice or '--tasks list shows the names.'}"
    return str(error)  # One of the host's checks of its flags.
