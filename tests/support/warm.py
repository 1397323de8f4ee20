"""Import a host once, and then run each command in a fork of this process. Starting a host takes ten seconds or more.

It is started with the code that imports the host. A job is a line of JSON on standard input, and is answered
with the child's process id. Its exit status goes to a pipe of the job's own, so that jobs may overlap.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import sys
import threading
import traceback
from pathlib import Path


def in_child(job):
    atexit._clear()  # What is registered so far belongs to this process, and later jobs need it.
    os.environ.clear()
    os.environ.update(job["environment"])
    os.chdir(job["folder"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, path in enumerate(job["outputs"], start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv, status = job["command"], 0
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        status = stop.code or 0
    except BaseException:
        status = traceback.format_exc()
    if not isinstance(status, int):
        print(status, file=sys.stderr)
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status if isinstance(status, int) else 1)


def report_end(child, pipe):
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    Path(pipe).write_text(str(status))


answers = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)
exec(sys.argv[1])
gc.freeze()
for line in sys.stdin:
    job = json.loads(line)
    if not (child := os.fork()):
        in_child(job)
    print(child, file=answers)
    threading.Thread(target=report_end, args=(child, job["status"]), daemon=True).start()
