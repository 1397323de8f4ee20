"""A search for leaks that cannot look at everything."""

import json
import sys
from unittest.mock import patch

import pytest

from spatial_tasks import cli


def incomplete_search(capsys, *arguments):
    """Return what `spatial-tasks leaks` prints before it exits with 1, parsed under --json."""
    capsys.readouterr()
    words = ["spatial-tasks", "leaks", *map(str, arguments)]
    with patch.object(sys, "argv", words), pytest.raises(SystemExit, match=r"^1$"):
        cli.main()
    printed = capsys.readouterr().out
    return json.loads(printed) if "--json" in arguments else printed
