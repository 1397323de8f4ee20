"""A user's own task whose answers are in its images, and models that look at them."""

import re

from PIL import Image

from support.files import encoded, jsonl, write

COLOURS = {"red": (250, 0, 0), "green": (0, 250, 0), "blue": (0, 0, 250), "white": (250, 250, 250)}
LETTERS = "ABCD"


def write_task(folder, size=40, images=None):
    """Return the folder of the task `colours`. Each question has its own image, unless there are fewer `images`."""
    images = images or size
    rows = [
        {"id": n, "question": f"Which colour has card {n}?", "kind": "choice", "options": list(COLOURS)}
        | {"gold": LETTERS[n % images % 4], "media": [f"{n % images}.png"]}
        for n in range(size)
    ]
    write(folder / "rows.jsonl", jsonl(rows))
    write(folder / "colours.yaml", b"task: colours\nitems: rows.jsonl")
    repaint(folder, range(images), shift=0)
    return folder


def repaint(folder, numbers, shift=1):
    """Give these cards the colour that lies `shift` places after their gold."""
    for number in numbers:
        colour = list(COLOURS.values())[(number + shift) % 4]
        write(folder / f"{number}.png", encoded(Image.new("RGB", (112, 112), colour)))


def card_in(asked):
    return int(re.search(r"card (\d+)", asked.text)[1])


def right(asked):
    return LETTERS[list(COLOURS.values()).index(asked.colours[0])]


def wrong_on(cards):
    return lambda asked: LETTERS[LETTERS.index(right(asked)) - 1] if card_in(asked) in cards else right(asked)
