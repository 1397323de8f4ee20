"""The images behind an item's media paths."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

from PIL import Image
from tqdm import tqdm

from spatial_tasks.data.files import Files
from spatial_tasks.data.http import Download, in_threads
from spatial_tasks.data.image_files import StoredImage, corrupt
from spatial_tasks.data.images import ImageError, check_image
from spatial_tasks.data.local import Found
from spatial_tasks.data.media_kinds import WrongKindError
from spatial_tasks.data.video import Sampling, sampled_frames
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.files.storage import CacheError

_VIDEOS_AT_ONCE = 4

_Errors = list[tuple[Found, Exception]]


@dataclass
class Inspection:
    missing: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)


class Media(ABC):
    """The defaults suit images that are made when they are opened, and so need no fetching and no check."""

    def prepare(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Make sure that every one of these can be opened, or raise."""

    def inspect(self, paths: Iterable[str]) -> Inspection:
        """Say what `prepare` would have to fetch, and what it would refuse. Makes no request."""
        return Inspection()

    @abstractmethod
    def stored(self, path: str) -> list[StoredImage]:
        """Return one image, or several where the path stands for a video or a set of views."""

    def survey(self, paths: Iterable[str] | None) -> list[Download]:
        """Say what `prepare` would download. With no `paths`, say the most that it could."""
        return []

    def digest(self, paths: Iterable[str]) -> str | None:
        """Hash samples of these files, if their owner can change them and no revision of the data would show it."""
        return None

    def open(self, path: str) -> list[Image.Image]:
        """Return the `stored` images, decoded."""
        return [image.decoded() for image in self.stored(path)]


class Drawings(Media):
    """Images that are drawn when they are first opened, and are few enough to keep."""

    def __init__(self, draw: Callable[[str], Image.Image]) -> None:
        self._drawn = cache(lambda path: StoredImage.drawn(draw(path)))

    def stored(self, path: str) -> list[StoredImage]:
        return [self._drawn(path)]


class Combined(Media):
    """Paths that start with `prefix` are one kind of media, and the rest are another."""

    def __init__(self, prefix: str, prefixed: Media, others: Media) -> None:
        self._prefix, self._prefixed, self._others = prefix, prefixed, others

    def prepare(self, paths: Iterable[str]) -> None:
        prefixed, others = self._split(paths)
        self._others.prepare(others)
        self._prefixed.prepare(prefixed)

    def inspect(self, paths: Iterable[str]) -> Inspection:
        prefixed, others = self._split(paths)
        first, second = self._others.inspect(others), self._prefixed.inspect(prefixed)
        return Inspection(first.missing + second.missing, first.unreadable + second.unreadable)

    def survey(self, paths: Iterable[str] | None) -> list[Download]:
        if paths is None:
            return self._others.survey(None)
        _, others = self._split(paths)
        return self._others.survey(others)

    def stored(self, path: str) -> list[StoredImage]:
        media = self._prefixed if path.startswith(self._prefix) else self._others
        return media.stored(path)

    def _split(self, paths: Iterable[str]) -> tuple[list[str], list[str]]:
        """Return the paths that have the prefix, and the others."""
        paths = list(paths)
        prefixed = [path for path in paths if path.startswith(self._prefix)]
        return prefixed, [path for path in paths if not path.startswith(self._prefix)]


class MediaFiles(Media):
    def __init__(
        self, files: Files, is_video: Callable[[str], bool] = lambda _: False, sampling: Sampling | None = None
    ) -> None:
        self._files, self._is_video, self._sampling = files, is_video, sampling or Sampling()

    def prepare(self, paths: Iterable[str]) -> None:
        if errors := self._errors(self._files.obtain(paths)):
            raise _refusal(errors)

    def inspect(self, paths: Iterable[str]) -> Inspection:
        wanted = sorted(set(paths))
        found = self._files.at_hand(wanted)
        return Inspection([path for path in wanted if path not in found], _named(self._errors(found)))

    def survey(self, paths: Iterable[str] | None) -> list[Download]:
        return self._files.survey(paths)

    def stored(self, path: str) -> list[StoredImage]:
        [found] = self._files.obtain([path]).values()
        try:
            return self._images(path, found)
        except ImageError as error:
            raise _refusal([(found, error)]) from error

    def _images(self, path: str, found: Found) -> list[StoredImage]:
        if self._has_frames(path, found):
            return sampled_frames(found, self._sampling, self._files.cache / "frames")
        return [StoredImage(found.read(), found.where, None if found.member else found.path)]

    def _has_frames(self, path: str, found: Found) -> bool:
        return self._is_video(path)

    def _errors(self, files: dict[str, Found]) -> _Errors:
        """Videos take long to decode, so several are checked at once."""

        def error_in(path: str) -> tuple[str, Exception | None]:
            try:
                for image in self._images(path, files[path]):
                    check_image(image.data)
            except CacheError:
                raise
            except (ImageError, SpatialTasksError) as error:
                return path, error
            return path, None

        videos = [path for path in files if self._is_video(path)]
        images = [path for path in files if not self._is_video(path)]
        checked = chain(map(error_in, images), in_threads(error_in, videos, _VIDEOS_AT_ONCE) if videos else ())
        errors = dict(tqdm(checked, "Checking media", len(files), unit="file", delay=2))
        return [(found, error) for path, found in files.items() if (error := errors[path])]


def _named(errors: Iterable[tuple[Found, Exception]]) -> list[str]:
    return [f"{found.where} ({error})" for found, error in errors]


def _refusal(errors: _Errors) -> SpatialTasksError:
    """Give each file the remedy that fits it."""
    misnamed = [(found, error) for found, error in errors if isinstance(error, WrongKindError)]
    damaged = [(found, error) for found, error in errors if not isinstance(error, WrongKindError)]
    own = [(found, error) for found, error in damaged if not found.is_fetched]
    fetched = [(found, error) for found, error in damaged if found.is_fetched]
    sentences = []
    if misnamed:
        sentences.append(f"Cannot show {some(_named(misnamed))}. Then mend `media` to match.")
    if own:
        sentences.append(str(corrupt(_named(own))))
    if fetched:
        sentences.append(str(corrupt(_named(fetched), were_fetched=True)))
    return SpatialTasksError(" ".join(sentences))
