"""The `spatial-tasks` command, in the test's own process."""

import json
import sys
from unittest.mock import patch

import pytest
import typer

from spatial_tasks import cli


class CommandError(Exception):
    """The command exited with an error."""


def call(capsys, *arguments):
    """Return what the command prints, parsed under --json. Raise CommandError if it fails."""
    capsys.readouterr()
    with patch.object(sys, "argv", ["spatial-tasks", *map(str, arguments)]), pytest.raises(SystemExit) as stop:
        cli.main()
    printed = capsys.readouterr().out
    if stop.value.code:
        raise CommandError(stop.value.code)
    return json.loads(printed) if "--json" in arguments else printed


def refusal(command, *arguments, **options):
    """Return the message of a command that must fail."""
    with pytest.raises(CommandError, match=r"^spatial-tasks: error: ") as error:
        command(*arguments, **options)
    return str(error.value)


def _named(name):
    return typer.main.get_command(cli.app).commands[name]


def parse(name, *arguments):
    """Return the values of a command's arguments, without running it. Raise if they are not valid."""
    return _named(name).make_context(name, list(arguments)).params


def parse_in_the_host(*arguments):
    """Return the values of the arguments of `lmms_eval`. The host exits if they are not valid."""
    from lmms_eval.__main__ import parse_eval_args

    with patch.object(sys, "argv", ["lmms_eval", *arguments]):
        _, values = parse_eval_args()
    return vars(values)
