"""Stopping `generate` stops its workers."""

import os
import signal
import subprocess
import sys
import time

import pytest

from support.files import write

psutil = pytest.importorskip("psutil")

FAMILY = b"""
import os
import time
from pathlib import Path

def stuck(scene, random):
    Path(f"{os.getpid()}.worker").touch()
    time.sleep(600)
"""


def wait_until(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def heed_ctrl_c():
    """A shell's background job ignores it, and so would the command if the tests were run as one."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)]
)
def test_no_process_outlives_the_command(tmp_path, send, number):
    write(tmp_path / "mine.py", FAMILY)
    line = "-m spatial_tasks generate --n 92 --family mine.py:stuck -o out --processes 2"
    with (tmp_path / "said").open("w") as said:
        command = subprocess.Popen(
            [sys.executable, *line.split()], cwd=tmp_path, stderr=said, start_new_session=True, preexec_fn=heed_ctrl_c
        )
    started = [psutil.Process(command.pid)]
    try:
        wait_until(lambda: len(list(tmp_path.glob("*.worker"))) == 2)
        started += started[0].children(recursive=True)
        send(command.pid, number)
        assert command.wait(120) != 0
        wait_until(lambda: not any(map(is_alive, started)))
    finally:
        for process in filter(is_alive, started):
            process.kill()
    printed = (tmp_path / "said").read_text()
    assert "Traceback" not in printed
    assert ("Run the command again" in printed) == (number != signal.SIGKILL)
