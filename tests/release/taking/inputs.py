"""What a user had before running a release: copies of the data, and tasks of their own."""

from pathlib import Path

from support import files, layouts

DATA = {"SPATIAL_TASKS_DATA": "./data"}
OWN = {"SPATIAL_TASKS_PATH": "./mine"}
FRESH = {"SPATIAL_TASKS_CACHE": "./fresh-cache", "SPATIAL_TASKS_SEED": "7"}

_OWN_ITEMS = [
    {"id": 1, "question": "Where is the mug?", "kind": "choice", "options": ["left", "right"], "gold": "B"},
    {"id": 2, "question": "How far is it?", "kind": "length", "unit": "m", "gold": 2.5, "grading": "ratio"},
    {"id": 3, "question": "Is it lit?", "kind": "yesno", "gold": "yes", "prompt": "<image>Lit?", "cluster": "lamp"},
    {"id": "four", "question": "How many?", "kind": "count", "gold": 4, "categories": {"skill": "Counting"}},
]
_OWN_FILES = {
    "my_bench.yaml": "task: my_bench\nitems: questions.jsonl\nrows: 4\nversion: 3\n",
    "my_table.yaml": "task: my_table\nitems: table.csv\ngeneration_kwargs: {max_new_tokens: 16}\n",
    "table.csv": "id,question,kind,A,B,gold,media\n7,Where is the jug?,choice,left,right,A,images/1.png\n",
    "my_tsv.yaml": "task: my_tsv\nitems: vlmeval.tsv\n",
    "vlmeval.tsv": "index\tquestion\tanswer\timage_path\tcategory\n8\tHow many jugs?\t3\timages/1.png\tCounting\n",
}
# These names were free when the user chose them, and have since come to mean something.
TAKEN_SINCE = {"my_bench_mirror": "./taken/my_bench_mirror", "sibench_circular": "./taken/sibench_circular"}


def write_inputs():
    layouts.write_everything(Path("data"))
    files.write_annotations(Path("questions"))
    files.write(Path("mine/questions.jsonl"), files.jsonl(item | {"media": ["images/1.png"]} for item in _OWN_ITEMS))
    files.write(Path("mine/images/1.png"), files.png_of("mine"))
    for name, text in _OWN_FILES.items():
        files.write(Path("mine", name), text.encode())
    for name, folder in TAKEN_SINCE.items():
        files.write(Path(folder, "questions.jsonl"), files.jsonl([_OWN_ITEMS[0] | {"id": "own", "media": []}]))
        for task in ("my_bench", name):
            files.write(Path(folder, f"{task}.yaml"), f"task: {task}\nitems: questions.jsonl\n".encode())
