"""Make `glimpses`, a small video task that needs enough frames: in each video, a ball shows for only a few seconds.

python examples/glimpses.py FOLDER
"""

import json
import random
import sys
from pathlib import Path

import av
from PIL import Image, ImageDraw

COLOURS = ["red", "green", "blue", "yellow"]
SECONDS_SHOWN = [2, 3, 4, 5, 6, 7, 8, 10]
SECONDS, RATE, SIZE, RADIUS = 20, 10, (320, 240), 50


def write_video(path: Path, colour: str, start: float, seconds_shown: float) -> None:
    """The ball crosses the image from left to right while it shows."""
    width, height = SIZE
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", rate=RATE, width=width, height=height, pix_fmt="yuv420p")
        for number in range(SECONDS * RATE):
            image = Image.new("RGB", SIZE, "white")
            progress = (number / RATE - start) / seconds_shown
            if 0 <= progress < 1:
                x, y = RADIUS + progress * (width - 2 * RADIUS), height / 2
                ImageDraw.Draw(image).ellipse((x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS), colour)
            file.mux(stream.encode(av.VideoFrame.from_image(image)))
        file.mux(stream.encode())


folder = Path(sys.argv[1])
folder.mkdir(parents=True)
draw = random.Random(0)
questions = []
for seconds_shown in SECONDS_SHOWN:
    for colour, gold in zip(COLOURS, "ABCD", strict=True):
        name = f"{colour}-{seconds_shown}"
        start = draw.randint(0, SECONDS - seconds_shown)
        write_video(folder / f"{name}.mp4", colour, start, seconds_shown)
        question = {"id": name, "question": "What colour is the ball?", "kind": "choice", "options": COLOURS}
        questions.append(question | {"gold": gold, "media": [f"{name}.mp4"]})

(folder / "questions.jsonl").write_text("".join(f"{json.dumps(question)}\n" for question in questions))
(folder / "glimpses.yaml").write_text(
    "task: glimpses\nitems: questions.jsonl\ngeneration_kwargs: {max_new_tokens: 8}\n"
)
