"""What `leaks` finds, and its time and memory beside decoding the same images.

    python perf/leak_search.py PHOTOS [--size 10000] [--times 1 10]

PHOTOS is a folder of real photos, which become a task's images. Each is copied in every combination of the sizes,
formats and flips below, and with each of the edits in three sizes. The unrelated training images are JPEG files of 640
by 480 pixels: half are random textures, and half are small pieces of the same photos, which look far more like them
than unrelated photos would.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from pathlib import Path
from random import Random

import psutil
from joblib import cpu_count
from PIL import Image, ImageOps, ImageStat

from spatial_tasks.checks.leaks.fingerprints import FingerprintIndex, fingerprint, fingerprints_of_copies

SIZE = (640, 480)
RESIZED = {
    "same": lambda image: image,
    "half": lambda image: image.reduce(2),
    "double": lambda image: image.resize((2 * image.width, 2 * image.height)),
    "square": lambda image: image.resize((224, 224)),
    "nearest": lambda image: image.resize((image.width // 3, image.height // 3), Image.Resampling.NEAREST),
    "thumbnail": lambda image: ImageOps.contain(image, (128, 128)),
}
SAVED = [("PNG", 0), ("JPEG", 90), ("JPEG", 50), ("JPEG", 20), ("WEBP", 50)]
FLIPPED = {"unflipped": lambda image: image, "mirrored": ImageOps.mirror, "upside-down": ImageOps.flip}
EDITED = {
    "black bars": lambda image: padded(image, "black"),
    "white bars": lambda image: padded(image, "white"),
    "bars of CLIP's mean": lambda image: padded(image, (122, 116, 104)),
    "bars of its own mean": lambda image: padded(image, tuple(map(round, ImageStat.Stat(image).mean))),
    "2% off each side": lambda image: cropped(image, 0.02),
    "5% off each side": lambda image: cropped(image, 0.05),
    "4% off one side": lambda image: image.crop((0, 0, 0.96 * image.width, image.height)),
    "grey": lambda image: image.convert("L"),
    "cropped, padded, mirrored and grey": lambda image: ImageOps.mirror(padded(cropped(image, 0.02), 0)).convert("L"),
}
EDITED_SIZES_AND_QUALITIES = [(640, 90), (336, 75), (224, 40)]


def padded(image: Image.Image, colour: str | int | tuple[int, ...]) -> Image.Image:
    return ImageOps.pad(image, (max(image.size),) * 2, color=colour)


def cropped(image: Image.Image, share: float) -> Image.Image:
    return ImageOps.crop(image, (round(share * image.width), round(share * image.height)))


@cache
def opened(photo: Path) -> Image.Image:
    return Image.open(photo).convert("RGB")


def count_copies(photos: list[Path]) -> None:
    index = FingerprintIndex([fingerprints_of_copies(photo.read_bytes()) for photo in photos])

    def count(name: str, copies: Iterable[tuple[int, Image.Image, str, int]]) -> None:
        total = found = wrong = 0
        for number, image, form, quality in copies:
            image.save(buffer := io.BytesIO(), form, quality=quality)
            matches = set(index.close_to(fingerprint(buffer.getvalue())))
            total += 1
            found += number in matches
            wrong += len(matches - {number})
        print(f"{name}: found {found:,} of {total:,} copies, and {wrong} matched another photo")

    numbered = list(enumerate(map(opened, photos)))
    changes = product(numbered, RESIZED.values(), FLIPPED.values(), SAVED)
    copies = ((number, flip(resize(image)), *saved) for (number, image), resize, flip, saved in changes)
    count("resized, recompressed and flipped", copies)
    for name, edit in EDITED.items():
        copies = (
            (number, ImageOps.contain(edit(image), (side, side)), "JPEG", quality)
            for (number, image), (side, quality) in product(numbered, EDITED_SIZES_AND_QUALITIES)
        )
        count(name, copies)


def write_unrelated(photos: list[Path], folder: Path, number: int) -> None:
    random = Random(number)
    if number % 2:
        photo, share = opened(random.choice(photos)), random.uniform(0.2, 0.5)
        x, y = (random.uniform(0, 1 - share) * side for side in photo.size)
        image = photo.resize(SIZE, box=(x, y, x + share * photo.width, y + share * photo.height))
    else:
        coarse, middle, fine = (
            Image.frombytes("RGB", (4 * n, 3 * n), random.randbytes(36 * n * n)).resize(SIZE) for n in (1, 8, 80)
        )
        image = Image.blend(Image.blend(coarse, middle, 0.3), fine, 0.2)
    image.save(folder / f"{number}.jpg", quality=90)


def decode(file: Path) -> None:
    Image.open(file).load()


def search(training: Path, task: str, root: Path, cache_name: str) -> tuple[dict, float, float]:
    """Return the command's report, its seconds, and the peak memory of all its processes together, in MB."""
    variables = {"SPATIAL_TASKS_PATH": str(root / "tasks"), "SPATIAL_TASKS_CACHE": str(root / cache_name)}
    command = [sys.executable, "-m", "spatial_tasks", "leaks", training, "--task", task, "--json"]
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=os.environ | variables)
        while process.poll() is None:
            try:
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children())))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        output.seek(0)
        return json.load(output), seconds, peak / 1e6


def write_task(root: Path, name: str, images: list[Path]) -> None:
    question = {"question": "Is it near?", "kind": "yesno", "gold": "no"}
    rows = (question | {"id": file.name, "media": [file.relative_to(root / "tasks").as_posix()]} for file in images)
    (root / f"tasks/{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (root / f"tasks/{name}.yaml").write_text(f"task: {name}\nitems: {name}.jsonl\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--size", type=int, default=10_000, help="how many unrelated images are made")
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="how often each search has each of them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(cpu_count()) as pool:
        root, photos = Path(scratch), []
        for folder in ("tasks/photos", "unrelated"):
            (root / folder).mkdir(parents=True)
        for number, file in enumerate(sorted(f for e in ("jpg", "png") for f in arguments.photos.rglob(f"*.{e}"))):
            photos.append(root / f"tasks/photos/{number}{file.suffix}")
            photos[-1].symlink_to(file.resolve())
        write_task(root, "photos", photos)

        count_copies(photos)

        list(pool.map(partial(write_unrelated, photos, root / "unrelated"), range(arguments.size), chunksize=64))
        for times in arguments.times:
            files = []
            for copy in range(times):  # Links under other names, which the cache does not know.
                (folder := root / f"links/{times}/{copy}").mkdir(parents=True)
                for number in range(arguments.size):
                    files.append(folder / f"{number}.jpg")
                    os.link(root / f"unrelated/{number}.jpg", files[-1])
            turns = [{"from": "human", "value": "<image>\nIs it near?"}, {"from": "gpt", "value": "No. " * 100}]
            training = root / f"train-{times}.json"
            training.write_text(json.dumps([{"image": str(file), "conversations": turns} for file in files]))
            start = time.perf_counter()
            list(pool.map(decode, files, chunksize=64))
            decoding = time.perf_counter() - start
            report, seconds, memory = search(training, "photos", root, f"cache-{times}")
            again = search(training, "photos", root, f"cache-{times}")[1]
            print(
                f"{report['pictures']:,} unrelated images: {len(report['ids'])} found, in {seconds:.1f} s and "
                f"{memory:.0f} MB, at {decoding / seconds:.2f} times the speed of decoding alone ({decoding:.1f} s). "
                f"From the cache: {again:.1f} s"
            )


if __name__ == "__main__":
    main()
