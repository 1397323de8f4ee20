"""Made-up questions for every category of every benchmark, in the authors' file layouts."""

import base64
import csv
import io
import json
from fractions import Fraction

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from spatial_tasks.benchmarks import get_benchmark, sibench
from support.files import HARD_ROWS, MQA_ROWS, jsonl, png_of, write, write_annotations, write_media, zipped


def video(shades, *, container="mp4", codec="libx264", times_ms=None, rotation=0, size=(64, 48)):
    """Frames of one grey each. If the video is to be turned, its top left corner is white."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", container, options={"movflags": "frag_keyframe"} if container == "mov" else {}) as file:
        stream = file.add_stream(codec, rate=10, width=size[0], height=size[1], pix_fmt="yuv420p", options={"g": "12"})
        if times_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        for number, shade in enumerate(shades):
            pixels = np.full((size[1], size[0], 3), shade, np.uint8)
            pixels[:16, :16] = 255 if rotation else shade
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts = times_ms[number] if times_ms else number
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    data = buffer.getvalue()
    if rotation:  # The track header's matrix, as a phone held upright writes it.
        at = data.index(b"tkhd") + 44
        data = data[:at] + np.array([0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30], ">i4").tobytes() + data[at + 36 :]
    return data


def table(rows, delimiter="\t"):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _2026(id_, category, sub_task):
    forms = [
        {"question_type": "multi-choice", "options": ["left", "right", "back"], "answer": "(B)"},
        {"question_type": "judgement", "answer": "yes"},
        {
            "question_type": "open-ended",
            "answer": "77",
            "extra_info": {"answer_value": "77", "answer_unit": "centimeters"},
        },
        {"question_type": "open-ended", "options": [], "answer": "2.2 m"},
        {"question_type": "multi-choice", "options": [], "answer": "(A)", "question": "Open?\n(a) Yes (b) No"},
    ]
    paths = [
        f"./{'BLINK' if id_ == 25 else 'Made'}/{id_}/frame_{frame}" for frame in range(32 if id_ == 0 else 1 + id_ % 2)
    ]
    row = {"id": id_, "question": f"What of thing {id_}?", "extra_info": {}, "image_paths": paths, "task": "Made up"}
    return row | {"category": category, "sub_task": sub_task, "original_id": id_ if id_ % 2 else "x"} | forms[id_ % 5]


_BREAKDOWNS = get_benchmark("spatialscore_2026").breakdowns
ROWS_2026 = [_2026(id_, _BREAKDOWNS["category"][id_ % 10], name) for id_, name in enumerate(_BREAKDOWNS["sub_task"])]
for _row in ROWS_2026:
    if "Count" in _row["sub_task"] and _row["question_type"] == "open-ended":
        _row.update(answer="7", extra_info={})

_ORIGINS = "homography_x pose_x camera_x reconstruction_x object_distance_x metric_depth_x tracking_x object_location_x"
FULL_ROWS = [row | {"category_origin": "tracking_vqa_pairs"} for row in HARD_ROWS] + [
    HARD_ROWS[7] | {"index": 100 + n, "category_origin": origin, "question": f"View {n}?\nA: near\nB: far\nC: level"}
    for n, origin in enumerate(_ORIGINS.split())
]

TRAIN_ROWS = [
    {"image": f"{n + 3}.jpg", "question": f"Where is thing {n}?", "options": ["below", "behind"], "answer": answer}
    for n, answer in enumerate(["below", "behind"] * 3)
]
TRAIN_ROWS[1][",answer"] = "stray"

MMSI_ROWS = [
    {
        "id": id_,
        "images": [png_of(f"mmsi {id_} {view}") for view in range(2 + id_ % 3)],
        "question_type": category,
        "question": f"Where is thing {id_}?  \nOptions: A: Left, then up; B: Right; C: Behind; D: None of the above.",
        "answer": "ABCD"[id_ % 4],
        "thought": "SECRET reasoning",
        "difficulty": ("easy", "medium", "hard")[id_ % 3],
    }
    for id_, category in enumerate(get_benchmark("mmsi").breakdowns["category"])
]


def mmsi_parquet(rows=MMSI_ROWS, rows_per_group=2):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), buffer, row_group_size=rows_per_group, compression="none")
    return buffer.getvalue()


def mmsi_tsv(categories):
    return table(
        [
            {"index": row["id"], "image": str([base64.b64encode(image).decode() for image in row["images"]])}
            | {"question": row["question"], "answer": row["answer"], "category": category, "thought": row["thought"]}
            for row, category in zip(MMSI_ROWS, categories, strict=False)
        ]
    )


def sibench_row(index=0, **changes):
    row = {"index": index, "question": "Which is taller?\nA. jar\nB. None", "answer": "B", "type": "MCQ"}
    paths = {"image_path": "BLINK/a.png", "video_path": ""}
    return row | {"input_type": "image", "data_source": "BLINK"} | paths | changes


def sibench_files():
    forms = [
        {},
        {"type": "YN", "answer": "Yes", "input_type": "multi-view", "image_path": "BLINK/b c.png, BLINK/a.png"},
        {"type": "Number", "answer": "2.5", "question": "How far is it, in meters?", "data_source": "SPAR-Bench"},
        {"type": "Number_Int", "answer": "3", "input_type": "video", "image_path": "", "video_path": "VSI/v.mp4"},
    ]
    files = {f"data/BLINK/{name}": png_of(name) for name in ("a.png", "bc.png")}
    files["data_sampled_video/VSI/v.mp4"] = video(range(0, 240, 8))
    for number, stem in enumerate(sibench.CATEGORIES):
        row = sibench_row(**forms[number % 4 if number < 8 else 0])
        row["question"] = row["question"].replace("taller", "on the left") if number == 20 else row["question"]
        row["question"] = f"{number}: {row['question']}"
        files[f"data/{stem}.tsv"] = table([row])
        files[f"SIBench-mini/{'S' * (stem == 'Camera_Pose')}{stem}.tsv"] = table([row])
    return files


def write_everything(root):
    write_annotations(root)
    write_media(root)
    write(root / "spatialscore/SpatialScore.json", json.dumps(FULL_ROWS).encode())
    write(root / "spatialscore/SpatialScore_benchmark.ndjson", jsonl(ROWS_2026).strip())
    frames = {f"SpatialScore_benchmark/{path[2:]}": png_of(path) for row in ROWS_2026 for path in row["image_paths"]}
    write(root / "spatialscore/SpatialScore_benchmark.zip", zipped(frames))
    write(root / "spatialmqa/dev.jsonl", jsonl(MQA_ROWS[:2]))
    write(root / "spatialmqa/train.jsonl", jsonl(TRAIN_ROWS))
    for path in (f"images/{row['image']}" for row in TRAIN_ROWS):
        write(root / "spatialmqa" / path, png_of(path))
    write(root / "mmsi/MMSI_Bench.parquet", mmsi_parquet())
    for path, data in sibench_files().items():
        write(root / "sibench" / path, data)
    return root
