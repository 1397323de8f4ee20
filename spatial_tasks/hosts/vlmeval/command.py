"""`spatial-tasks vlmeval`: the host's own runner, with our tasks and an exit status that tells the truth."""

import functools
import importlib.util
import logging
import re
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wrapt import register_post_import_hook

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts import register_on_import
from spatial_tasks.hosts.vlmeval.agent_flags import with_agent
from spatial_tasks.secrets import redact, redacted_output, remember_secrets
from spatial_tasks.specs import expand_suites

# The host logs these, goes on, and exits with 0.
_FAILURE = re.compile(
    r"combination failed|is not valid, will be skipped|Failed to prepare dataset|Failed to build prompt|\[Eval Failed\]"
    r"|Pipeline failed|No reusable completed prediction|does not support multi-process|Worker error on"
)


def main(arguments: Sequence[str]) -> None:
    runner = _runner()
    remember_secrets()  # The host's command line will lack --model-args.
    failures: list[str] = []
    register_on_import()
    register_post_import_hook(_hide_keys_in_status_file, "vlmeval.smp")
    _watch_log(failures)
    sys.argv = [str(runner), *with_agent(_with_suites_expanded(arguments))]
    with redacted_output():
        # Run as a file, it shares out the GPUs among the processes before it imports anything.
        runpy.run_path(str(runner), run_name="__main__")
        if failures:
            sys.exit(f"spatial-tasks: the evaluation failed: {'; '.join(dict.fromkeys(failures))}")


def _runner() -> Path:
    """A checkout in the current folder, else the installed package, which upstream installs from its checkout."""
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
    expanded, flag = [], ""
    for argument in arguments:
        flag = argument if argument.startswith("-") else flag
        expanded += expand_suites([argument]) if flag == "--data" else [argument]
    return expanded


def _watch_log(failures: list[str]) -> None:
    """Also keeps keys out of the host's log files."""
    make_record = logging.getLogRecordFactory()

    def watched(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        try:
            record.msg, record.args = redact(record.getMessage()), None
        except (TypeError, ValueError):  # A faulty logging call, which its handler reports.
            return record
        if record.levelno >= logging.ERROR and _FAILURE.search(record.msg):
            failures.append(record.msg.partition("\n")[0].strip().removesuffix(", skipping this combination."))
            if record.exc_info and isinstance(record.exc_info[1], SpatialTasksError):
                record.exc_info = None  # Its message says all.
        return record

    logging.setLogRecordFactory(watched)


def _hide_keys_in_status_file(helpers: Any) -> None:
    """The host copies its command line, --key included, into status.json."""
    if save := getattr(helpers, "upsert_run_status", None):

        @functools.wraps(save)
        def without_keys(*args: Any, **fields: Any) -> Any:
            hidden = {"argv": [redact(argument) for argument in fields["argv"]]} if "argv" in fields else {}
            return save(*args, **fields | hidden)

        helpers.upsert_run_status = without_keys
