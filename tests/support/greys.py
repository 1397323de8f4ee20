"""A task of the user's own about two videos, in which each frame has a grey of its own."""

from support.files import jsonl, write
from support.layouts import video

FRAMES = 100
# A long video, and one so short that a wrapper which takes two frames a second would thin it.
DURATIONS = (60, 2)
QUESTIONS = 4


def write_task(folder, monkeypatch, size=(56, 56)):
    for number, seconds in enumerate(DURATIONS):
        times_ms = [frame * seconds * 1000 // FRAMES for frame in range(FRAMES)]
        shades = [grey_of(frame) for frame in range(FRAMES)]
        write(folder / f"{number}.mp4", video(shades, times_ms=times_ms, size=size))
    rows = [
        {"id": n, "question": f"Question {n}: how many{'?' * n}", "kind": "count", "gold": 1, "media": [f"{n % 2}.mp4"]}
        for n in range(QUESTIONS)
    ]
    write(folder / "greys.jsonl", jsonl(rows))
    task = b"task: greys\nitems: greys.jsonl\ngeneration_kwargs: {max_new_tokens: 4}"
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(write(folder / "greys.yaml", task)))


def grey_of(frame):
    return 20 + 2 * frame


def duration_of(question):
    return DURATIONS[question % 2]


def chosen(count):
    """The numbers of the frames that a model should see."""
    return [step * FRAMES // (count + 1) for step in range(1, count + 1)]


def greys_of(count):
    return [grey_of(frame) for frame in chosen(count)]


def times_of(question, count):
    return [frame * duration_of(question) / FRAMES for frame in chosen(count)]
