"""Make a task of camera motions from real photos, in other words than the generator's.

    python perf/photo_motions.py PHOTO... --output motions --seed 2027
    SPATIAL_TASKS_PATH=motions lmms_eval --tasks photo_motions ...

Each pair is two exact views of one photo: the camera swings, nods or leans about its centre, or a window slides or
closes in on the photo.
"""

import argparse
import json
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

ASKS = (
    "Two consecutive shots are shown. Between them the photographer...",
    "Judging by these two frames, how was the device handled in between?",
    "Frame one came before frame two. Choose the description of the change of viewpoint.",
)
# What changes, with the options for a negative and a positive amount.
MOTIONS = {
    "pan": ("panned left", "panned right"),
    "pitch": ("aimed further down", "aimed further up"),
    "roll": ("rotated it counterclockwise", "rotated it clockwise"),
    "slide": ("stepped leftward", "stepped rightward"),
    "rise": ("lowered it", "raised it"),
    "dolly": ("backed away", "came closer"),
}
# Over a photo, each of a pair looks much like the other, so they are never offered together.
ALIKE = ({"pan", "slide"}, {"pitch", "rise"})
ZOOM = 1.5


def view(photo: Image.Image, motion: str, amount: float) -> Image.Image:
    """Return the middle of a photo after a motion whose amount runs from -1 to 1."""
    width, height = photo.size
    lens = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    angles = {"pan": (4, 0, 0), "pitch": (0, 4 * height / width, 0), "roll": (0, 0, 7)}.get(motion, (0, 0, 0))
    turn = Rotation.from_euler("YXZ", amount * np.array(angles), degrees=True).as_matrix()
    scale = ZOOM * (1.15**amount if motion == "dolly" else 1)
    right, down = {"slide": (0.08, 0), "rise": (0, -0.08 * height / width)}.get(motion, (0, 0))
    window = np.array([[1 / scale, 0, amount * right], [0, 1 / scale, amount * down], [0, 0, 1]])
    matrix = lens @ turn @ window @ np.linalg.inv(lens)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return Image.fromarray(cv2.warpPerspective(np.asarray(photo), matrix, photo.size, flags=flags))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    folder, random, rows = arguments.output, Random(arguments.seed), []
    folder.mkdir(parents=True, exist_ok=True)
    for number, file in enumerate(sorted(arguments.photos)):
        photo = Image.open(file).convert("RGB")
        photo.thumbnail((800, 800))
        for motion, options in MOTIONS.items():
            amount, is_positive = random.uniform(0.5, 1), random.random() < 0.5
            names = [f"{number}-{motion}-{side}.jpg" for side in "ab"]
            for name, sign in zip(names, (-1, 1) if is_positive else (1, -1), strict=True):
                view(photo, motion, sign * amount).save(folder / name, quality=90)
            other = random.choice([one for one in MOTIONS if one != motion and {one, motion} not in ALIKE])
            offered = dict(zip("ABCD", random.sample([*options, *MOTIONS[other]], 4), strict=True))
            [gold] = (letter for letter, words in offered.items() if words == options[is_positive])
            question = {"id": f"{number}-{motion}", "question": random.choice(ASKS), "options": offered, "gold": gold}
            rows.append(question | {"media": names, "cluster": str(number), "categories": {"motion": motion}})
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "photo_motions.yaml").write_text("task: photo_motions\nitems: rows.jsonl\n")


if __name__ == "__main__":
    main()
