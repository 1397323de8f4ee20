"""VLMEvalKit's runner with its real Qwen wrappers, before models that write what they saw to seen.json."""

import json
import runpy
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import transformers as tf

import spatial_tasks

sys.path[0] = str(Path(__file__).parents[1])
spatial_tasks.register()

from vlmeval.config import supported_VLM  # noqa: E402
from vlmeval.vlm import Qwen2VLChat, Qwen3VLChat  # noqa: E402
from vlmeval.vlm.base import BaseModel  # noqa: E402

from support import stubs, video_models  # noqa: E402

patch, seen = pytest.MonkeyPatch(), defaultdict(list)


class Unfit(BaseModel):
    def __init__(self):
        raise AssertionError("It was built.")


def built(wrapper, family, name, **options):
    folder = Path(name)
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps({"architectures": [family]}))
    stubs.transformers_model(patch, family, [], kind=video_models.watcher(family, seen[name]))
    engine = video_models.LikeVllm(seen[name]).engine()
    patch.setitem(sys.modules, "vllm", SimpleNamespace(LLM=engine, SamplingParams=SimpleNamespace))
    patch.setattr(f"{wrapper.__module__}.get_gpu_memory", lambda: [1])
    return wrapper(str(folder), max_new_tokens=4, **options)


patch.setattr(tf.BatchFeature, "to", lambda self, *_, **__: self)  # They insist on a GPU.
supported_VLM.update(
    qwen2_5=partial(built, Qwen2VLChat, "qwen2_5", "qwen2_5"),
    qwen3=partial(built, Qwen3VLChat, "qwen3", "qwen3"),
    qwen3_engine=lambda **_: built(Qwen3VLChat, "qwen3", "qwen3_engine", use_vllm=True),
    unfit=Unfit,
    eight=partial(Qwen2VLChat, "absent", nframe=8),
)
try:
    runpy.run_module("vlmeval", run_name="__main__")
finally:
    Path("seen.json").write_text(json.dumps(seen))
