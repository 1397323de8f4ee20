"""A task: a benchmark's questions in their fixed order, under a condition."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.catalog.specs import TaskSpec, get_spec
from spatial_tasks.conditions import Condition, get_condition
from spatial_tasks.data.clips import Clip
from spatial_tasks.data.image_files import StoredImage
from spatial_tasks.data.media import Media
from spatial_tasks.data.shrinking import shrunk
from spatial_tasks.data.timestamps import stamped
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.files.text import read_ids
from spatial_tasks.item import Item, Prompt
from spatial_tasks.options import ADDED_TEXTS, VIDEO_OPTIONS, TaskOptions
from spatial_tasks.record import Origin

_RECENT_VIDEOS = 2  # A video and its mirror image.
_RECENT_IMAGES = 40  # Enough for one question with ready-made frames.
PLACEHOLDER = re.compile(r"<(image|video)[ _]?(\d*)>")
_PLACEHOLDER_LINE = re.compile(r"(?:^|(?<=Question: ))(?:<(?:image|video)>\s?)+(?:(?<=\n)|(?=[A-Z])|\Z)", re.MULTILINE)


@dataclass(frozen=True)
class Task:
    spec: TaskSpec
    options: TaskOptions
    benchmark: Benchmark
    condition: Condition
    origin: Origin
    items: dict[str, Item]
    """By id, in the order in which --limit chooses them."""
    matches_pin: bool | None
    """Whether the annotations are a file that the authors released. None if no checksum is known."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The ids of the questions that cannot be asked, each with what stands in the way."""
    _prepared: set[str] = field(default_factory=set, compare=False)

    @cached_property
    def media(self) -> Media:
        return self.condition.media()

    @cached_property
    def media_digest(self) -> str | None:
        """Tell runs on one set of a user's own images from runs on another, whichever questions each has asked."""
        if not self.condition.shows_images:
            return None
        return self.benchmark.media().digest(path for item in self.items.values() for path in item.media)

    def shown_parts(self, item: Item) -> list[str | StoredImage | Clip]:
        """Return a prompt's texts and media in their order, as the model gets them."""
        max_pixels = None if self._keeps_full_size(item) else self.options.max_pixels
        parts: list[str | StoredImage | Clip] = []
        for part in self.prompt(item).parts:
            if isinstance(part, str):
                parts.append(part)
                continue
            images = self._images(part.path, max_pixels)
            is_native = self.options.video == "native" and self.condition.is_video(part.path)
            clip = Clip.of(images) if is_native else None
            parts += [clip] if clip else images
        return parts

    def shown_media(self, item: Item) -> list[StoredImage | Clip]:
        return [part for part in self.shown_parts(item) if not isinstance(part, str)]

    def stored_parts(self, item: Item) -> list[str | StoredImage]:
        """Return the `shown_parts`, with each clip as its frames."""
        parts: list[str | StoredImage] = []
        for part in self.shown_parts(item):
            parts += part.frames if isinstance(part, Clip) else [part]
        return parts

    def requests_to_export(self) -> list[Item]:
        requests = self.requests(self.asked_items())
        if any(map(self.has_native_video, requests)):
            raise SpatialTasksError(
                f"An export holds a video as its frames, and {self.options.name_of('video')} is native. Unset it."
            )
        return requests

    def has_video(self, item: Item) -> bool:
        """Tell, without opening anything, whether a prompt has a video of which we choose the frames."""
        return any(map(self.condition.is_video, self.prompt(item).images))

    def has_native_video(self, item: Item) -> bool:
        return self.options.video == "native" and self.has_video(item)

    def clips(self, item: Item) -> list[Clip]:
        """Return the videos that the model gets as videos."""
        shown = self.shown_parts(item) if self.has_native_video(item) else []
        return [part for part in shown if isinstance(part, Clip)]

    def count_clips(self, item: Item) -> int:
        """Count the `clips` without making them. A GIF is opened once, to see whether it moves."""
        return sum(map(self._is_clip, item.media)) if self.has_native_video(item) else 0

    @cached_property
    def _is_clip(self) -> Callable[[str], bool]:
        media = self.benchmark.media()
        return cache(lambda path: self.benchmark.is_video(path) and Clip.of(media.stored(path)) is not None)

    def _images(self, path: str, max_pixels: int | None) -> list[StoredImage]:
        """Keep the last few that took work to make, since questions that share them are asked one after another."""
        if self.condition.is_video(path):
            return self._recent_videos(path, max_pixels)
        return self._recent_images(path, max_pixels) if max_pixels else self._made(path, None)

    @cached_property
    def _recent_videos(self) -> Callable[[str, int | None], list[StoredImage]]:
        return lru_cache(_RECENT_VIDEOS)(self._made)

    @cached_property
    def _recent_images(self) -> Callable[[str, int | None], list[StoredImage]]:
        return lru_cache(_RECENT_IMAGES)(self._made)

    def _made(self, path: str, max_pixels: int | None) -> list[StoredImage]:
        """Times are drawn last, so that they are never flipped, moved or shrunk."""
        images = self.media.stored(path)
        if max_pixels:
            images = [shrunk(image, max_pixels) for image in images]
        return list(map(stamped, images)) if self.options.timestamps else images

    def _keeps_full_size(self, item: Item) -> bool:
        return bool(self.options.max_pixels) and self.condition.speaks_in_pixels(item)

    def prepare_media(self, paths: Iterable[str]) -> None:
        """Fetch and check those of the paths that have not been yet."""
        if new := sorted(set(paths) - self._prepared):
            self.media.prepare(new)
            self._prepared.update(new)

    def requests(self, items: Iterable[Item]) -> list[Item]:
        """Return the questions as they are asked: each once, or once for each rotation."""
        return [request for item in items for request in self.condition.requests(item)]

    def request(self, id_: str, rotation: int) -> Item:
        return self.condition.requests(self.items[id_])[rotation]

    def prompt(self, item: Item) -> Prompt:
        """Return the user's turn."""
        prompt = self.condition.prompt(item)
        if before := self.added_text("pre_prompt"):
            prompt = Prompt.joined((f"{before}\n", *prompt.parts))
        if after := self.added_text("post_prompt"):
            prompt = Prompt.joined((*prompt.parts, f"\n{after}"))
        return _without_placeholders(prompt)

    def with_added_texts(self, texts: Mapping[str, str]) -> "Task":
        """Return the task as a host asks it with some of `ADDED_TEXTS`, which its Records then name."""
        settings = {name: value for name, value in self.origin.settings.items() if name not in ADDED_TEXTS}
        settings.update(texts)
        if settings == self.origin.settings:
            return self
        added: dict[str, Any] = {name: texts.get(name, "") for name in ADDED_TEXTS}
        origin = self.origin.model_copy(update={"settings": settings})
        return replace(self, options=replace(self.options, **added), origin=origin)

    def added_text(self, name: str) -> str:
        return str(self.origin.settings.get(name, ""))

    def media_paths(self, items: Iterable[Item]) -> list[str]:
        return sorted({path for item in items for path in self.prompt(item).images})

    def asked_items(self) -> list[Item]:
        """Return the `selected_items`, with a warning if they are not all, or if an option does not reach them all."""
        self.warn_of_options()
        return self.selected_items()

    def warn_of_options(self) -> None:
        items, options, name = self.selected_items(), self.options, self.spec.name
        if len(items) < len(self.items):
            warn(f"{options.name_of('items')} limits {name} to {len(items):,} of {len(self.items):,} questions.")
        if not self.condition.shows_images:
            return
        if full_size := sum(map(self._keeps_full_size, items)):
            warn(
                f"{full_size:,} of {len(items):,} questions of {name} measure in pixels, so "
                f"{options.name_of('max_pixels')} leaves their images as they are."
            )
        changed = options.changed(VIDEO_OPTIONS)
        if changed and any(map(self.benchmark.has_ready_made_frames, items)):
            unapplied = " or ".join(map(options.name_of, changed))
            warn(f"the videos of {name} come as ready-made frames, so they do not follow {unapplied}.")

    def selected_items(self) -> list[Item]:
        """Return all items, or those that the option `items` chooses."""
        return [item for id_, item in self.items.items() if id_ in self._chosen_ids]

    @cached_property
    def _chosen_ids(self) -> set[str]:
        given, chooser, name = self.options.items, self.options.name_of("items"), self.spec.name
        if given is None:
            return set(self.items)
        if isinstance(given, Path):
            ids, chooser, form = read_ids(given), f"{chooser} ({given})", "one id a line"
        else:
            ids, form = list(given), "a list of ids"
        if not ids:
            raise SpatialTasksError(f"{chooser} is empty. Give {form}, or unset it.")
        if unknown := [id_ for id_ in ids if id_ not in self.items and id_ not in self.left_out]:
            raise SpatialTasksError(
                f"{chooser} lists ids that {name} does not have: {some(map(repr, unknown))}. "
                f"Give {form}, such as {next(iter(self.items))}."
            )
        if self.items.keys().isdisjoint(ids):
            raise SpatialTasksError(
                f"{name} leaves out every question that {chooser} lists. "
                f"`spatial-tasks ids {name}` prints those that it asks."
            )
        return set(ids)


def load_task(name: str, options: TaskOptions | None = None) -> Task:
    """Load a task's annotations. No media is touched.

    With no `options`, they are the environment's, without the texts that it adds to prompts.
    """
    options = options or TaskOptions.from_environment().without_added_texts()
    spec = get_spec(name, options.task_path)
    options = options.with_default_frames(spec.description.frames)
    benchmark = spec.served(options)
    questions = benchmark.load(spec.subset, *spec.part.values())
    items = [item for item in questions.items if spec.part.items() <= item.categories.items()]
    if not items:
        raise SpatialTasksError(f"This copy of the data has no question of {name}. Use the authors' whole files.")
    if spec.rows and len(items) != spec.rows:
        warn(
            f"{name} should have {spec.rows:,} questions, and this copy of the data has {len(items):,}. "
            "Its scores may not be comparable with published ones."
        )
    condition = get_condition(spec.condition)(benchmark, questions.items)
    left_out = {item.id: questions.left_out[item.id] for item in items if item.id in questions.left_out}
    left_out |= condition.left_out(benchmark, [item for item in items if item.id not in left_out])
    reasons = _commonest_first(left_out.values())
    items = [item for item in items if item.id not in left_out]
    if not items:
        remedy = f"Raise {options.name_of('frames')}." if questions.left_out else "Use the plain task."
        raise SpatialTasksError(f"{name} has no question to ask: {left_out_in_words(reasons, 0)} {remedy}")
    if spec.part and condition.has_rotations and all(len(condition.requests(item)) == 1 for item in items):
        plain_task = name.removesuffix(f"_{spec.condition}")
        raise SpatialTasksError(f"{name} is not offered. {condition.lack_in_words(plain_task)} Use the plain task.")
    settings = benchmark.settings()
    if options.max_pixels and condition.shows_images:
        settings["max_pixels"] = options.max_pixels
    origin = Origin(
        task=name,
        task_version=spec.version,
        task_size=len(items),
        benchmark=spec.benchmark,
        condition=spec.condition,
        settings={**settings, **options.added_texts},
        data_revision=questions.revision,
        left_out=reasons,
        weighting=spec.description.weighting,
        official_weighting=spec.description.official_weighting,
    )
    if not benchmark.tests_the_wrapper:
        items = interleave(items, list(benchmark.breakdowns_of(items)))
    if spec.description.host_task or spec.description.weighting:
        items = _each_category_first(items)
    ordered = {item.id: item for item in items}
    return Task(spec, options, benchmark, condition, origin, ordered, questions.matches_pin, left_out)


def _commonest_first(reasons: Iterable[str]) -> dict[str, int]:
    """Count the reasons. Those that are equally common are in alphabetical order."""
    return dict(Counter(sorted(reasons)).most_common())


def left_out_in_words(reasons: Mapping[str, int], asked: int) -> str:
    listed = ", ".join(f"{reason} ({number:,})" for reason, number in reasons.items())
    total = sum(reasons.values())
    return f"{total:,} of {total + asked:,} questions are left out, since they have {listed}."


def interleave(items: Sequence[Item], breakdowns: Sequence[str]) -> list[Item]:
    """Return a fixed order in which every prefix holds each category in proportion to its size.

    Within a category, the next breakdown is spread in the same way, and last a hash of the id decides.
    """
    if not breakdowns:
        return sorted(items, key=lambda item: hashlib.sha256(item.id.encode()).digest())
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[item.categories.get(breakdowns[0], "")].append(item)
    places = [
        ((rank + 0.5) / len(group), category, item)
        for category, group in groups.items()
        for rank, item in enumerate(interleave(group, breakdowns[1:]))
    ]
    return [item for *_, item in sorted(places, key=lambda place: place[:2])]


def _each_category_first(items: Sequence[Item]) -> list[Item]:
    """Move a question of each category to the front, so that a short run lacks none, however small it is."""
    front: dict[str, Item] = {}
    covered: set[tuple[str, str]] = set()
    for breakdown in items[0].categories:
        for item in items:
            if breakdown in item.categories and (breakdown, item.categories[breakdown]) not in covered:
                front[item.id] = item
                covered.update(item.categories.items())
    return [*front.values(), *(item for item in items if item.id not in front)]


def _without_placeholders(prompt: Prompt) -> Prompt:
    """Drop a literal `<image>` before a question, and name one inside it. Wrappers would take it for an image."""
    numbers = count(1)

    def named(match: re.Match[str]) -> str:
        return "the video" if match[1] == "video" else f"image {match[2] or next(numbers)}"

    def cleaned(text: str) -> str:
        return PLACEHOLDER.sub(named, _PLACEHOLDER_LINE.sub("", text))

    return Prompt(tuple(cleaned(part) if isinstance(part, str) else part for part in prompt.parts))
