"""What snapshot.py has recorded, by version."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
SNAPSHOTS = {file.parent.name: json.loads(file.read_bytes()) for file in sorted(FOLDER.glob("*/snapshot.json"))}


def each(key, name):
    """Runs a test for each entry under that key, in each release."""
    cases = [(version, entry) for version, snapshot in SNAPSHOTS.items() for entry in snapshot[key]]
    return pytest.mark.parametrize(("version", name), cases)
