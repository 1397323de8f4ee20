"""A task of one's own about videos that grow lighter or darker, and a model that sees which."""

from PIL import Image

from support.clips import clip, grey
from support.files import encoded, jsonl, write

SHADES = range(30, 230, 10)


def video(shades):
    """Ten frames a second, each of one grey, with a white corner at the top left."""
    images = list(map(grey, shades))
    for image in images:
        image.paste("white", (0, 0, 16, 16))
    return clip(images)


def write_task(folder, videos=2):
    """Return the folder of the task `fades`. Each video has two questions, and one more is about an image."""
    rows = [{"id": "still", "question": "Is it grey?", "kind": "yesno", "gold": "yes", "media": ["still.png"]}]
    write(folder / "still.png", encoded(Image.new("RGB", (64, 48), "grey")))
    contents = video(SHADES), video(reversed(SHADES))
    for number in range(videos):
        write(folder / f"{number}.mp4", contents[number % 2])
        asked = {"kind": "choice", "media": [f"{number}.mp4"]}
        rows += [
            asked | {"id": f"{number}a", "question": "How does it end?", "options": ["lighter", "darker"]},
            asked | {"id": f"{number}b", "question": "Which way does the ball roll?", "options": ["left", "right"]},
        ]
        for row in rows[-2:]:
            row["gold"] = "AB"[number % 2]
    write(folder / "rows.jsonl", jsonl(rows))
    write(folder / "fades.yaml", b"task: fades\nitems: rows.jsonl")
    return folder


def watcher(conversations):
    """Answer only if the frames grow lighter, or darker, all the way."""

    def reply(conversation):
        parts = [part for message in conversation for part in message["content"]]
        shades = [part["image"].getpixel((32, 40))[0] for part in parts if part["type"] == "image"]
        if len(shades) == 1:
            return "A"
        if shades == sorted(shades):
            return "A"
        return "B" if shades == sorted(shades, reverse=True) else "No idea."

    return [reply(conversation) for conversation in conversations]
