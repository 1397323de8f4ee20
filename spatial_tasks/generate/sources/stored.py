"""Keep a large source's labels in a temporary file, so that memory does not grow with their number."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.generate.sources.frames import Label
from spatial_tasks.generate.world import Thing


class LabelFile:
    """It is deleted with this object. A copy that was sent to a worker reads the same file, and deletes nothing."""

    def __init__(self, labels: Iterable[tuple[str, Label]]) -> None:
        """Write labels, each after its frame's name. They may come in any order."""
        self.path = Path(tempfile.gettempdir())
        try:
            with tempfile.NamedTemporaryFile(prefix="spatial-tasks-labels-", delete=False) as file:
                self.path = Path(file.name)
                weakref.finalize(self, self.path.unlink, missing_ok=True)
                # Each label comes with the place of the one before it in its frame.
                self._last_places: dict[str, int] = {}
                for name, label in labels:
                    place = file.tell()
                    pickle.dump((self._last_places.get(name), _packed(label)), file)
                    self._last_places[name] = place
        except OSError as error:
            raise SpatialTasksError(
                f"Cannot keep the annotations in {self.path}: {error.strerror}. Set TMPDIR to a folder with room."
            ) from error

    def __getstate__(self) -> dict[str, Path]:
        return {"path": self.path}

    def of(self, name: str) -> "StoredLabels":
        return StoredLabels(self, self._last_places.get(name))


@dataclass(frozen=True, slots=True)
class StoredLabels:
    """One frame's labels, which are read each time that they are needed."""

    file: LabelFile
    last_place: int | None

    def __iter__(self) -> Iterator[Label]:
        labels, place = [], self.last_place
        with self.file.path.open("rb") as file:
            while place is not None:
                file.seek(place)
                place, packed = pickle.load(file)
                labels.append(_unpacked(*packed))
        return reversed(labels)


def _packed(label: Label) -> tuple[Any, ...]:
    """Return plain values, which take a third of the room of arrays."""
    fields = None
    if thing := label.thing:
        arrays = [thing.centre.tolist(), thing.size.tolist(), thing.axes.tolist()]
        fields = (thing.kind, arrays, thing.name, thing.has_front, thing.fills_its_height)
    return label.kind, np.array(label.box).tolist(), fields, label.share, label.is_ignored


def _unpacked(kind: str, box: Any, fields: Any, share: float, is_ignored: bool) -> Label:
    thing = None
    if fields:
        own_kind, (centre, size, axes), *rest = fields
        thing = Thing(own_kind, np.array(centre), np.array(size), np.array(axes), *rest)
    return Label(kind, tuple(box), thing, share, is_ignored)
