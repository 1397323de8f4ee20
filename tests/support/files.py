"""Made-up data in the authors' layouts."""

import hashlib
import io
import json
import posixpath
import random
import zipfile
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
NOT_SHIPPED = "which the project may not ship"


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs ../shared/{path}, {NOT_SHIPPED}")
    return SHARED / path


def read_jsonl(path):
    with Path(path).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def colour_of(path):
    """Each stand-in image has a colour of its own, by which a test knows it at the model."""
    return tuple(hashlib.sha256(posixpath.normpath(path).removeprefix("dataset/").encode()).digest()[:3])


def encoded(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


PLACE = b"Harbour Street 12"


def with_position(image, format="JPEG", **options):
    """A photo that says where it was taken."""
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (59.0, 54.0, 30.0), 0x1C: PLACE}
    return encoded(image, format, exif=exif, **options)


def png_of(path):
    return encoded(Image.new("RGB", (56, 56), colour_of(path)))


def zipped(files, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def media_zip(rows, *, others=0, padding=0):
    """The rows' images among `others` files that no row needs, each `padding` bytes longer than it need be."""
    rng = random.Random(0)
    files = {posixpath.normpath(path): png_of(path) for row in rows for path in row["img_paths"]}
    folders = sorted({posixpath.dirname(path) for path in files})
    files |= {f"{rng.choice(folders)}/{rng.randrange(10**9)}.jpg": b"" for _ in range(others)}
    return zipped({path: files[path] + bytes(padding) for path in sorted(files)})


def _row(index, category, source, question_type, question, answer, images):
    return {
        "index": index,
        "category": category,
        "subcategory": "Made up",
        "question_type": question_type,
        "input_modality": "single-image" if images == 1 else "multi-images",
        "question": question,
        "answer": answer,
        "img_paths": [f"./dataset/{source}/./{index}/view_{9 - view}.png" for view in range(images)],
        "source": source,
        "index_origin": index if index % 3 != 1 else f"{index}-flip",
        "category_origin": "unknown",
    }


_DOTS = "Which dot matches?\nA: Point A\nB: Point B\nC: Point C"
HARD_ROWS = [
    _row(3, "Counting", "VSI-Bench_8", "open-ended", "How many stools stand here?", "5", 8),
    _row(10, "Counting", "cvbench", "multi-choice", "How many jars?\n(A) 2\n(B) 6\n(C) 1", "(B)", 1),
    _row(11, "Object Localization", "SpatialSense", "judgment", "Is the kite over the shed?", "No", 1),
    _row(24, "3D Positional Relation", "3DSRBench", "multi-choice", "It faces:\n(A) left\n(B) right", "A", 1),
    _row(25, "Depth and Distance", "VGBench", "open-ended", "How deep is the alcove?", "2.4 meters", 1),
    _row(31, "Object Properties", "VSI-Bench_8", "open-ended", "How tall is it, in centimeters?", "80", 8),
    _row(42, "Camera and Image Transformation", "MMIU", "multi-choice", "A: pan\nB: tilt\nWhich was it?", "B", 5),
    _row(57, "Point and Object Tracking", "VGBench", "multi-choice", _DOTS, "C", 2),
    _row(58, "Point and Object Tracking", "VGBench", "multi-choice", _DOTS, "A", 2),
    _row(66, "Others", "MMVP", "multi-choice", "Is the gate open?\n(a) Open (b) Shut", "(b)", 1),
]

_FOUR = ["in front of", "behind", "left of", "right of"]
MQA_ROWS = [
    {"image": "1.jpg", "question": "Where is the jug relative to the tray?", "options": _FOUR, "answer": "left of"},
    {"image": "1.jpg", "question": "If you were the rider, where is the {gate}?", "options": _FOUR, "answer": "behind"},
    {"image": "2.jpg", "question": "From your perspective, where is the owl?", "options": _FOUR, "answer": "left of"},
    {"image": "3.jpg", "question": "Where is the clock?", "options": ["on/above", "below"], "answer": "on/above"},
]


def write_annotations(root):
    write(root / "spatialscore/SpatialScore-Hard.json", json.dumps(HARD_ROWS, indent=2).encode())
    write(root / "spatialmqa/test.jsonl", jsonl(MQA_ROWS))


def write_media(root):
    for path in (path for row in HARD_ROWS for path in row["img_paths"]):
        write(root / "spatialscore" / path, png_of(path))
    for path in (f"images/{row['image']}" for row in MQA_ROWS):
        write(root / "spatialmqa" / path, png_of(path))


def publish_hard(hub, archive):
    """The repository as it probably is: the archive was replaced once, and has since left the main branch."""
    repo = "haoningwu/SpatialScore"
    hub.commit(repo, {"SpatialScore.zip": zipped({"outdated.txt": b""})})
    sha = hub.commit(repo, {"SpatialScore.zip": archive})
    hub.commit(repo, {"SpatialScore_benchmark.zip": zipped({"other edition.txt": b""})})
    return sha
