"""Small copies of the questions' images and frames, from what is at hand and within a budget."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from PIL import Image
from tqdm import tqdm

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.data.clips import Clip
from spatial_tasks.data.http import offline
from spatial_tasks.data.image_files import StoredImage, images_checksum
from spatial_tasks.data.images import evenly, small_jpeg
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.logs.recorded_tasks import benchmark_of
from spatial_tasks.options import TaskOptions
from spatial_tasks.present.report.videos import Given, Videos, Viewer
from spatial_tasks.record import Record
from spatial_tasks.study.scored_run import ScoredRun

_MOST_SHOWN = 8
_LARGE_SIDE_PX = 1280
_SMALL_SIDE_PX = 640
_BYTES_OF_A_LARGE_COPY = 200_000
_LARGE_FRAME_PX = 640
_SMALL_FRAME_PX = 384
_BYTES_OF_A_LARGE_FRAME = 50_000
_BYTES_BESIDE_A_FRAME = 12
_NO_ROOM = "the page's budget for them is spent. Raise --image-mb for more"


class Thumbnail(NamedTuple):
    jpeg: str
    """In base64."""
    width: int
    height: int


class Strip(NamedTuple):
    """Images that stand side by side, or the frames of one video."""

    places: tuple[int, ...]
    """Where they are in the album."""
    is_video: bool = False
    seconds: tuple[float, ...] = ()
    """The time of each frame, if that is known."""
    duration: float | None = None
    is_shuffled: bool = False


class Shown(NamedTuple):
    """What the page has of a question's images."""

    strips: tuple[Strip, ...] = ()
    total: int = 0
    """How many the model saw."""
    why_none: str = ""
    """Why it has none of them, in words that follow "since"."""
    checksums: tuple[str, ...] = ()
    """For a question about a video, those of what the copies were made from: as images, and as native video."""


class Viewing(NamedTuple):
    """A question's images as some requests had them."""

    shown: Shown
    viewers: Sequence[Viewer] = ()
    """Those requests, for a question about a video. Any other question has one Viewing, which stands for all."""
    has_changed: bool = False
    """Whether those requests recorded other images than these."""


class Listed(NamedTuple):
    """The questions of one task that the page lists, and its runs."""

    questions: Sequence[Record]
    runs: Sequence[ScoredRun]


class Album:
    """The thumbnails of one task's questions, which are made one question at a time."""

    def __init__(self, listed: Listed, share_bytes: float) -> None:
        """The copies are large if `share_bytes` has room for all of them at that size."""
        self.images: dict[Thumbnail, int] = {}
        """Each thumbnail and its place."""
        self.viewings: dict[str, list[Viewing]] = {}
        """By id, for each question that has images."""
        self._questions = [question for question in listed.questions if question.media]
        self._runs = listed.runs
        self.waiting = deque(self._questions)
        self.spent_bytes = 0
        self._share_bytes = share_bytes
        wanted = sum(min(_MOST_SHOWN, len(paths)) for paths in {question.media for question in self._questions})
        self._side_px = _LARGE_SIDE_PX if wanted * _BYTES_OF_A_LARGE_COPY <= share_bytes else _SMALL_SIDE_PX
        self._room_bytes = 0.0
        self._is_full = False
        self._first_error = ""  # It stands for the others, so that the page has one note on them all.
        self._made: dict[Hashable, Shown] = {}
        self._lacks: dict[tuple[tuple[str, ...], TaskOptions], str] = {}
        self._frames: dict[str, Thumbnail] = {}
        """By the digest of what they are copies of."""

    def add_next(self, room_bytes: float) -> None:
        """Add the next question's images. Once some have not fitted, only those that it already has are given."""
        question, self._room_bytes = self.waiting.popleft(), room_bytes
        try:
            requests = self._videos.given(question.id) if self._share_bytes > 0 else []
        except SpatialTasksError as error:
            self.viewings[question.id] = [Viewing(self._unreadable(error))]
            return
        if requests:
            self.viewings[question.id] = self._viewings_of_a_video(question, requests)
        else:
            self.viewings[question.id] = [Viewing(self._once(question.media, lambda: self._add_images(question)))]

    def notes(self) -> list[str]:
        """Say how many questions lack their images, for each reason."""
        lacks: Counter[str] = Counter()
        for viewings in self.viewings.values():
            reasons = [viewing.shown.why_none for viewing in viewings]
            what = "their images" if all(reasons) else "the frames of some runs"
            lacks.update({f"without {what}, since {reason}": 1 for reason in reasons if reason})
            if any(viewing.has_changed for viewing in viewings):
                lacks["with frames that are not exactly those of a run, since the video or its decoding differs"] += 1
        return [f"{count:,} of {len(self.viewings):,} questions are shown {how}." for how, count in lacks.items()]

    @cached_property
    def _benchmark(self) -> Benchmark:
        return benchmark_of(self._questions[0], TaskOptions.of(self._questions[0]))

    @cached_property
    def _media(self) -> Media:
        return self._benchmark.media()

    @cached_property
    def _videos(self) -> Videos:
        return Videos(self._questions, self._runs, self._benchmark)

    @cached_property
    def _frame_side_px(self) -> int:
        has_room = self._videos.frame_count() * _BYTES_OF_A_LARGE_FRAME <= self._share_bytes
        return _LARGE_FRAME_PX if has_room else _SMALL_FRAME_PX

    def _once(self, key: Hashable, add: Callable[[], Shown]) -> Shown:
        if key not in self._made:
            try:
                self._made[key] = Shown(why_none=_NO_ROOM) if self._is_full or self._room_bytes <= 0 else add()
            except SpatialTasksError as error:
                self._made[key] = self._unreadable(error)
        return self._made[key]

    def _unreadable(self, error: SpatialTasksError) -> Shown:
        self._first_error = self._first_error or str(error).rstrip(".")
        return Shown(why_none=f"they cannot be read. {self._first_error}")

    def _add_images(self, question: Record) -> Shown:
        if lack := _lack(question, self._media):
            return Shown(why_none=lack)
        copies, total = _copies(question.media, self._media, self._side_px)
        if not self._spend(self._new_bytes(copies)):
            return Shown(why_none=_NO_ROOM)
        return Shown((Strip(self._places(copies)),), total)

    def _viewings_of_a_video(self, question: Record, requests: Sequence[Given]) -> list[Viewing]:
        viewers: dict[tuple[Shown, bool], list[Viewer]] = defaultdict(list)
        for given in requests:
            # The checksum tells apart a question whose frames were not shrunk from the others about its video.
            key = (given.task.spec.name, given.task.options, given.paths, given.checksum)
            shown = self._once(key, lambda: self._add_frames(question, given))  # noqa: B023
            has_changed = bool(shown.checksums and given.checksum and given.checksum not in shown.checksums)
            viewers[shown, has_changed].append(given.viewer)
        return [Viewing(shown, own, has_changed) for (shown, has_changed), own in viewers.items()]

    def _add_frames(self, question: Record, given: Given) -> Shown:
        benchmark = given.task.condition.benchmark
        if (key := (question.media, benchmark.options)) not in self._lacks:
            self._lacks[key] = _lack(question, benchmark.media())
        if lack := self._lacks[key]:
            return Shown(why_none=lack)
        groups = given.stored()
        images = [image for group in groups for image in group]
        if not self._spend(self._new_bytes(map(self._frame, images)) + _BYTES_BESIDE_A_FRAME * len(images)):
            return Shown(why_none=_NO_ROOM)
        strips = tuple(self._strip(group, given) for group in groups)
        as_video: list[StoredImage | Clip] = []
        for group in groups:
            as_video += [clip] if (clip := Clip.of(group)) else group
        return Shown(strips, len(images), checksums=(images_checksum(images), images_checksum(as_video)))

    def _strip(self, images: list[StoredImage], given: Given) -> Strip:
        places = self._places(map(self._frame, images))
        if clip := Clip.of(images):
            seconds, duration = tuple(round(time, 2) for time in clip.times), round(clip.duration, 2)
            return Strip(places, is_video=True, seconds=seconds, duration=duration, is_shuffled=given.is_shuffled)
        return Strip(places, is_video=given.are_ready_made_frames and len(images) > 1)

    def _frame(self, image: StoredImage) -> Thumbnail:
        if image.digest not in self._frames:
            self._frames[image.digest] = _thumbnail(image.decoded(), self._frame_side_px)
        return self._frames[image.digest]

    def _new_bytes(self, copies: Iterable[Thumbnail]) -> int:
        return sum(len(copy.jpeg) for copy in set(copies) if copy not in self.images)

    def _spend(self, size: int) -> bool:
        """Take that many bytes of the room, and tell whether it had them."""
        self._is_full = size > self._room_bytes
        if not self._is_full:
            self.spent_bytes += size
            self._room_bytes -= size
        return not self._is_full

    def _places(self, copies: Iterable[Thumbnail]) -> tuple[int, ...]:
        return tuple(self.images.setdefault(copy, len(self.images)) for copy in copies)


def albums(tasks: Sequence[Listed], budget_bytes: float) -> list[Album]:
    """Return an album for each task's questions, filled in their order until the one budget is spent.

    The task that has spent least goes next. So each has an equal share, and what one leaves the others get.
    """
    with_images = sum(any(question.media for question in listed.questions) for listed in tasks)
    found = [Album(listed, budget_bytes / max(1, with_images)) for listed in tasks]
    turns = range(sum(len(album.waiting) for album in found))
    with offline():
        for _ in tqdm(turns, "Making thumbnails", unit="question", delay=2, leave=False):
            poorest = min((album for album in found if album.waiting), key=lambda album: album.spent_bytes)
            poorest.add_next(budget_bytes - sum(album.spent_bytes for album in found))
    return found


def _lack(question: Record, media: Media) -> str:
    """Say why a question's files cannot be shown, if they cannot."""
    inspection = media.inspect(question.media)
    if inspection.missing:
        return f"they are not on this machine. Run: spatial-tasks fetch {question.plain_task}"
    if inspection.unreadable:
        return f"their files are damaged. Run: spatial-tasks check {question.plain_task}"
    return ""


def _copies(paths: Sequence[str], media: Media, side_px: int) -> tuple[list[Thumbnail], int]:
    """Return a few evenly spaced images of a question, and how many it has."""
    chosen = evenly(len(paths), _MOST_SHOWN)
    images = [image for number in chosen for image in media.open(paths[number])]
    copies = [_thumbnail(images[number], side_px) for number in evenly(len(images), _MOST_SHOWN)]
    unopened = len(paths) - len(chosen)
    return copies, len(images) + unopened


def _thumbnail(image: Image.Image, side_px: int) -> Thumbnail:
    jpeg = small_jpeg(image, longest_side_px=side_px, quality=70)
    return Thumbnail(jpeg, image.width, image.height)
