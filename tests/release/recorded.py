"""What snapshot.py has recorded, by version."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
SNAPSHOTS = {file.parent.name: json.loads(file.read_bytes()) for file in sorted(FOLDER.glob("*/snapshot.json"))}
LATEST = max(SNAPSHOTS, key=lambda version: tuple(map(int, version.split("."))))

in_the_latest = pytest.mark.parametrize("version", [LATEST])


def each(key, name):
    """Runs a test for each entry under that key, in each release."""
    cases = [(version, entry) for version, snapshot in SNAPSHOTS.items() for entry in snapshot[key]]
    return pytest.mark.parametrize(("version", name), cases)


def those_with(key):
    """Runs a test for each release that has that key."""
    return pytest.mark.parametrize("version", [version for version, snapshot in SNAPSHOTS.items() if key in snapshot])


def in_any(key):
    """The entries under that key in all releases, each once."""
    entries = (entry for snapshot in SNAPSHOTS.values() for entry in snapshot[key])
    return list({json.dumps(entry): entry for entry in entries}.values())
