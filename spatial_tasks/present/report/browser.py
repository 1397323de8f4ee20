"""The data behind the list of questions, within a budget of bytes. `browser.js` names the same fields."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from spatial_tasks.present.report.replies import ListedReply, Texts, clipped, listed_reply, outcome, outcome_of_score
from spatial_tasks.present.report.sections import Section
from spatial_tasks.present.report.thumbnails import Album, Listed, Shown, Viewing, albums
from spatial_tasks.present.tables import printable
from spatial_tasks.record import Record
from spatial_tasks.study.scored_run import ScoredRun
from spatial_tasks.tasks import interleave

OUTCOMES = ("right", "partly right", "wrong", "unread", "failed", "cut off")
_FILTERS = (*OUTCOMES, "scorers differ", "the agent fell back")
_BYTES_BESIDE_A_REPLY = 75
_SHORTEST_CUT = 300


@dataclass(frozen=True)
class Browser:
    data: dict[str, Any]
    counts: dict[ScoredRun, Counter[str]]
    """How many of each run's questions have each outcome, whether or not the page has room for them."""
    size: int
    """How many questions the runs have."""
    left_out: list[str]
    """What the list lacks, in sentences."""
    warnings: list[str]
    """Those of them that the user did not ask for, by giving images no room."""


class _RoomForReplies(NamedTuple):
    longest: int | None
    """The bytes to which replies are cut, if they must be."""
    share: float
    """The share of the questions that then fit."""


class _RunsAnswer(NamedTuple):
    """One run's replies to one question."""

    run: int
    tags: int
    """A bit for each of the `_FILTERS` that list it."""
    score: float
    replies: list[ListedReply]


def browsers(
    sections: Sequence[Section], colours: Mapping[str, int], *, image_mb: float, text_mb: float
) -> dict[Section, Browser]:
    """Return each task's list of questions. The tasks share both budgets: what one leaves, the others get."""
    room = _room(sections, text_mb * 1e6)
    listed = {section: _listed_questions(section, room.share) for section in sections}
    wanted = [Listed(_misses_first(listed[section], section.runs), section.runs) for section in sections]
    images = albums(wanted, image_mb * 1e6)
    return {
        section: _browser(section, listed[section], album, colours, room.longest, wants_images=image_mb > 0)
        for section, album in zip(sections, images, strict=True)
    }


def category_filter(breakdown: str, category: str) -> str:
    return printable(f"{breakdown}: {category}")


def _room(sections: Sequence[Section], budget: float) -> _RoomForReplies:
    runs = [run for section in sections for run in section.runs]
    replies = sum(len(run.wordings) for run in runs)
    fixed = _BYTES_BESIDE_A_REPLY * replies + sum(map(_prompt_bytes, sections))
    # Runs with short replies take what they need. The replies of the others share the rest equally.
    left = budget - fixed
    for run in sorted(runs, key=lambda run: run.reply_bytes / len(run.wordings)):
        if run.reply_bytes / len(run.wordings) > left / replies:
            longest = max(_SHORTEST_CUT, int(left / replies))
            needed = fixed + sum(min(run.reply_bytes, longest * len(run.wordings)) for run in runs)
            return _RoomForReplies(longest, min(1, budget / needed))
        left -= run.reply_bytes
        replies -= len(run.wordings)
    return _RoomForReplies(None, 1)


def _prompt_bytes(section: Section) -> int:
    prompts = {wording.prompt or wording.question for run in section.runs for wording in run.wordings}
    return sum(len(prompt.encode(errors="replace")) for prompt in prompts)


def _listed_questions(section: Section, share: float) -> list[Record]:
    """Return a share of the questions. They are the first in the task's own order, and so a fair sample."""
    by_id: dict[str, Record] = {}
    for run in sorted(section.runs, key=lambda run: (not run.source.condition.shows_images, -run.source.n)):
        by_id = run.questions | by_id
    order = interleave(list(by_id.values()), list(section.rankings[0].best.breakdowns))
    return [by_id[item.id] for item in order[: max(1, int(share * len(order)))]]


def _misses_first(questions: Sequence[Record], runs: Sequence[ScoredRun]) -> list[Record]:
    """Put first the questions that a run missed though it saw their images, since those are what people look at."""
    sighted = [run for run in runs if run.source.condition.shows_images]
    missed = {id_ for run in sighted for id_, score in run.values["score"].items() if score < 1}
    return sorted(questions, key=lambda question: question.id not in missed)


def _browser(
    section: Section,
    questions: Sequence[Record],
    album: Album,
    colours: Mapping[str, int],
    longest: int | None,
    *,
    wants_images: bool,
) -> Browser:
    texts = Texts()
    attempts: dict[str, list[_RunsAnswer]] = {question.id: [] for question in questions}
    counts = {run: Counter[str]() for run in section.runs}
    shortened = 0
    for number, run in enumerate(section.runs):
        for id_, records in _by_question(run).items():
            score = run.values["score"][id_]
            tags = _tags(records, score)
            counts[run].update(tags)
            if id_ in attempts:
                shortened += sum(_is_shortened(record.response, longest) for record in records)
                bits = sum(1 << _FILTERS.index(tag) for tag in tags)
                replies = [listed_reply(record, texts, longest) for record in records]
                attempts[id_].append(_RunsAnswer(number, bits, score, replies))

    sets_of_images: dict[Shown, int] = {}

    def listed(viewing: Viewing) -> list[Any]:
        viewers = [[viewer.run, texts.place(viewer.form)] for viewer in viewing.viewers]
        return [sets_of_images.setdefault(viewing.shown, len(sets_of_images)), viewers, int(viewing.has_changed)]

    def row(question: Record) -> list[Any]:
        categories = [texts.place(category_filter(name, value)) for name, value in question.categories.items()]
        viewings = [listed(viewing) for viewing in album.viewings.get(question.id, [Viewing(Shown())])]
        return [printable(question.id), categories, viewings, attempts[question.id]]

    size = len({id_ for run in section.runs for id_ in run.questions})
    about_texts = _about_texts(listed=len(questions), size=size, shortened=shortened)
    left_out = about_texts + album.notes()
    data = {
        **_choices(section, colours),
        "questions": [row(question) for question in questions],
        "shown": [[shown.strips, shown.total, texts.place(shown.why_none)] for shown in sets_of_images],
        "texts": list(texts.places),
        "images": list(album.images),
        "note": " ".join(left_out),
    }
    return Browser(data, counts, size, left_out, warnings=left_out if wants_images else about_texts)


def _choices(section: Section, colours: Mapping[str, int]) -> dict[str, Any]:
    """Return what the questions can be filtered by."""
    runs = [[printable(run.name), colours[run.source.label], run.source.condition.shows_images] for run in section.runs]
    seeds = [
        [printable(entry.name), [section.runs.index(run) for run in entry.runs]]
        for entry in section.entries
        if len(entry.runs) > 1
    ]
    categories = [category_filter(breakdown, one) for breakdown, own in section.categories.items() for one in own]
    return {"runs": runs, "seeds": seeds, "outcomes": _FILTERS, "categories": categories}


def _about_texts(*, listed: int, size: int, shortened: int) -> list[str]:
    notes = []
    if listed < size:
        notes.append(f"Only a representative {listed:,} of the {size:,} questions are listed.")
    if shortened:
        notes.append(f"{shortened:,} long replies are shortened to their start and the part around the answer.")
    if notes:
        notes.append("Scores and counts use every reply. For more, raise --text-mb or report fewer runs.")
    return notes


def _by_question(run: ScoredRun) -> dict[str, list[Record]]:
    asked: dict[str, list[Record]] = defaultdict(list)
    for record in sorted(run.records(), key=lambda record: (record.rotation, record.repeat)):
        asked[record.id].append(record)
    return asked


def _is_shortened(reply: str, longest: int | None) -> bool:
    shown, _ = clipped(reply, longest)
    return shown != reply


def _tags(records: Sequence[Record], score: float) -> set[str]:
    """Return the filters that list a question. It is right only if it scores, whatever some of its replies do."""
    outcomes = {outcome(record) for record in records}
    tags = outcomes & {"unread", "failed"}
    if score or not tags or "wrong" in outcomes:
        tags.add(outcome_of_score(score))
    if any(record.truncated for record in records):
        tags.add("cut off")
    if any(len(set(record.scores.values())) > 1 for record in records):
        tags.add("scorers differ")
    if any(record.trace and record.trace.fallback for record in records):
        tags.add("the agent fell back")
    return tags
