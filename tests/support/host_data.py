"""Stand-ins for the data sets of lmms-eval's own tasks, laid out as the host reads them.

`datasets` looks for a folder of a data set's name before it asks the Hub, so the host's task files stay as they are.
Each image has one colour of its own, with a white right edge, which shows whether it was flipped.
"""

import hashlib
from collections import defaultdict

import yaml
from PIL import Image

from support.clips import clip
from support.files import encoded, read_jsonl, shared, write

WHITE = (255, 255, 255)
BLINK = [
    "Art_Style",
    "Counting",
    "Forensic_Detection",
    "Functional_Correspondence",
    "IQ_Test",
    "Jigsaw",
    "Multi-view_Reasoning",
    "Object_Localization",
    "Relative_Depth",
    "Relative_Reflectance",
    "Semantic_Correspondence",
    "Spatial_Relation",
    "Visual_Correspondence",
    "Visual_Similarity",
]
_REAL = {
    "vsibench": "vsibench/test.jsonl",
    "cv_bench": "cv_bench/test.jsonl",
    "blink": "blink/val.jsonl",
    "3dsrbench": "3dsrbench/test.jsonl",
    "viewspatial": "viewspatial/test.jsonl",
    "mindcube_tiny": "mindcube/tiny.jsonl",
    "site_bench_image": "site_bench_image/test.jsonl",
}
WITH_REAL_ROWS = list(_REAL)


def colour(key):
    return tuple(20 + byte % 200 for byte in hashlib.sha256(str(key).encode()).digest()[:3])


def drawn(key, size=(48, 32)):
    image = Image.new("RGB", size, colour(key))
    image.paste(WHITE, (size[0] * 2 // 3, 0, *size))
    return image


def walk(key, frames=40):
    return clip([drawn((key, number), (64, 48)) for number in range(frames)])


def real_rows(name):
    """The authors' rows, with the key of each image in `_images`."""
    rows = read_jsonl(shared(f"data/host_tasks/{_REAL[name]}"))
    for number, row in enumerate(rows):
        marks = f"{row.get('question')} {row.get('options')}".count("<image>")
        count = row.get("n_images") or len(row.get("images") or ()) or marks or 1
        paths = row.get("image_path") if name == "viewspatial" else None
        row["_images"] = paths or [f"{row.get('filename') or number}/{place}" for place in range(count)]
    return rows


class HostData:
    """Commands run in `folder`, with `home` as their HF_HOME."""

    def __init__(self, folder):
        self.folder, self.home = folder, folder / "hf"
        self._configs = defaultdict(dict)

    def add(self, name, rows, *, video=walk):
        """Write a benchmark's rows. With no `video`, its videos are left out."""
        rows = [dict(row) for row in rows]
        if name.startswith("vsibench"):
            self._table("nyu-visionx/VSI-Bench", "debiased" if "debiased" in name else "full", "test", rows)
            self._videos("vsibench", {f"{row['dataset']}/{row['scene_name']}.mp4" for row in rows}, video)
        elif name.startswith("revsi"):
            self._table("3dlg-hcvc/ReVSI", name.removeprefix("revsi_"), "test", rows)
            self._videos("revsi", {f"{row['num_frames']}_frame/{row['scene_id']}.mp4" for row in rows}, video)
        elif name == "blink":
            for subtask in BLINK:
                own = [row for row in rows if row["sub_task"] == subtask]
                own = own or [rows[0] | {"idx": f"val_{subtask}_1", "sub_task": subtask}]
                self._table("BLINK-Benchmark/BLINK", subtask, "val", own, images=[f"image_{n}" for n in range(1, 5)])
        elif name == "site_bench_video":
            self._table("franky-veteran/SITE-Bench", "video_test", "test", rows)
            self._videos("sitebench", {row["visual"][0] for row in rows}, video)
        elif name == "site_bench_image":
            for row in rows:
                row["visual"] = [f"images/{key}.png" for key in row["_images"]]
                for key, path in zip(row["_images"], row["visual"], strict=True):
                    write(self.home / "sitebench" / path, encoded(drawn(key)))
            self._table("franky-veteran/SITE-Bench", "image_test", "test", rows)
        elif name == "omnispatial_test":  # Its code takes a snapshot of the data set as it is imported.
            cached = self.home / "hub/datasets--pangyyyyy--OmniSpatial"
            write(cached / "refs/main", b"0" * 40)
            for row in rows:
                for folder in (cached / "snapshots" / ("0" * 40), self.home / "omnispatial"):
                    write(folder / row["image_path"], encoded(drawn(row["image_path"])))
            self._table("pangyyyyy/OmniSpatial", "default", "test", rows)
        else:
            repository, config, split, images = _WITH_IMAGES[name]
            self._table(repository, config, split, rows, images=images)
        return self

    def _videos(self, cache, paths, video):
        (self.home / cache).mkdir(parents=True, exist_ok=True)  # Without it, the host would ask the Hub for archives.
        for path in paths if video else ():
            write(self.home / cache / path, video(path))

    def _table(self, repository, config, split, rows, images=None):
        """`images` is a list of columns with one image each, or the name of a column with a list of them."""
        import datasets

        keys = [row.get("_images", ()) for row in rows]
        cells = [[{"bytes": encoded(drawn(key)), "path": None} for key in own] for own in keys] if images else []
        names = [name for name in rows[0] if name != "_images" and name != images]
        table = datasets.Dataset.from_dict({name: [row.get(name) for row in rows] for name in names})
        columns = {}
        if isinstance(images, str):
            columns = {images: (cells, datasets.Sequence(datasets.Image()))}
        for place, name in enumerate(images if isinstance(images, list) else ()):
            columns[name] = ([own[place] if place < len(own) else None for own in cells], datasets.Image())
        features = datasets.Features(table.features | {name: feature for name, (_, feature) in columns.items()})
        data = table.to_dict() | {name: values for name, (values, _) in columns.items()}
        folder, file = self.folder / repository, f"{config}/{split}.parquet"
        (folder / config).mkdir(parents=True, exist_ok=True)
        datasets.Dataset.from_dict(data, features).to_parquet(folder / file)
        self._configs[repository][config] = {"config_name": config, "data_files": [{"split": split, "path": file}]}
        card = yaml.safe_dump({"configs": list(self._configs[repository].values())})
        write(folder / "README.md", f"---\n{card}---\n".encode())


_WITH_IMAGES = {
    "cv_bench": ("nyu-visionx/CV-Bench", "default", "test", ["image"]),
    "mmsi_bench": ("RunsenXu/MMSI-Bench", "default", "test", "images"),
    "sparbench": ("jasonzhango/SPAR-Bench", "default", "test", "image"),
    "embspatial": ("FlagEval/EmbSpatial-Bench", "default", "test", ["image"]),
    "3dsrbench": ("oscarqjh/3DSRBench_lmmseval", "3dsr", "test", ["image"]),
    "3dsrbench_circular": ("oscarqjh/3DSRBench_lmmseval", "3dsr_circular", "test", ["image"]),
    "viewspatial": ("oscarqjh/ViewSpatial_lmmseval", "default", "test", "images"),
    "mindcube_tiny": ("oscarqjh/MindCube_lmmseval", "tiny", "combined", "images"),
    "erqa": ("FlagEval/ERQA", "default", "test", "images"),
}
