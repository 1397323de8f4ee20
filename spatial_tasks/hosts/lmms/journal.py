"""Save replies as they come, so that a run that is killed can be resumed."""

import json
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from spatial_tasks.errors import warn
from spatial_tasks.hosts.lmms.received import Received


class Journal:
    """One process's replies to one task: a line that names the run, and then a line for each batch.

    The run's name is random. The first process hands its name to the others, so that deleting its file alone ends the
    run, even where the nodes share no disk.
    """

    def __init__(self, folder: Path, stem: str, rank: int) -> None:
        """Name the journal's file by `stem`, which must differ between any two runs that could give other replies."""
        self._folder, self._stem = folder, f".spatial-tasks-{stem}"
        self._path = folder / f"{self._stem}-{rank}.replies"
        self._lock = FileLock(f"{self._path}.lock")
        self._writing = threading.Lock()
        self._file: BinaryIO | None = None
        self.saved: dict[str, Received] = {}
        """What an earlier attempt at this run left."""

    def open(self, run: str | None = None) -> str | None:
        """Take up the run of that name, or with none the one that the file has. Return its name, or None on failure."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
            self._file = self._path.open("a+b")
            self._file.seek(0)
            if (earlier := self._file.readline().strip().decode(errors="replace")) and run in (None, earlier):
                run = earlier
                for line in self._file:
                    with suppress(ValueError, AttributeError):  # The last line may be cut off.
                        self.saved |= {key: Received(**fields) for key, fields in json.loads(line).items()}
            else:
                run = run or uuid.uuid4().hex
                self._file.truncate(0)
                self._file.write(run.encode())
                self._file.flush()
        except Timeout:
            warn("the same command is already running, so this run saves no replies as they come and cannot resume.")
            return None
        except (OSError, NotImplementedError) as error:
            self._give_up(error)
            return None
        return run

    def write(self, replies: Mapping[str, Received]) -> None:
        """Save a batch whole or not at all, so that a resumed run has the same batches."""
        fields = {key: received.model_dump(exclude_defaults=True) for key, received in replies.items()}
        with self._writing:
            try:
                if self._file and fields:
                    self._file.write(b"\n" + json.dumps(fields).encode())
                    self._file.flush()
            except OSError as error:
                self._give_up(error)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
        self._file = None
        self._lock.release()

    def delete(self) -> None:
        """Delete the files of every process."""
        for path in self._folder.glob(f"{self._stem}-*"):
            path.unlink(missing_ok=True)

    def _give_up(self, error: Exception) -> None:
        self.close()
        warn(
            f"replies cannot be saved in {self._folder} as they come ({error}), so this run cannot be resumed. "
            "Give --output_path a writable folder with space."
        )
