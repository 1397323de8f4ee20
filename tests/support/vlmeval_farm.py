"""A farm's own script: one call of `register()`, some local models, and VLMEvalKit's runner."""

import hashlib
import json
import os
import runpy
from pathlib import Path

import torch.distributed

import spatial_tasks

spatial_tasks.register()

from vlmeval.config import supported_VLM  # noqa: E402
from vlmeval.vlm.base import BaseModel  # noqa: E402


class Scripted(BaseModel):
    """Like many of the host's wrappers, it would like to write its own prompt."""

    INTERLEAVE = True

    def use_custom_prompt(self, dataset):
        return True

    def build_prompt(self, line, dataset):
        return [{"type": "text", "value": "REWRITTEN"}]

    def generate_inner(self, message, dataset=None):
        seen = "".join(part["value"] if part["type"] == "text" else Path(part["value"]).name for part in message)
        assert "REWRITTEN" not in seen
        return "ABCD"[hashlib.sha256(seen.encode()).digest()[0] % 4]


class FirstImageOnly(BaseModel):
    def generate_inner(self, message, dataset=None):
        self.message_to_promptimg(message)
        return "A"


class Replaying(BaseModel):
    def __init__(self):
        self.replies = json.loads(Path(os.environ["REPLIES"]).read_text())

    def generate_inner(self, message, dataset=None):
        return self.replies.pop(0)


class FromAFile(BaseModel):
    """Its weights are the letter that it replies."""

    def __init__(self):
        self.model_path = os.environ["CHECKPOINT"]

    def generate_inner(self, message, dataset=None):
        return Path(self.model_path, "model.safetensors").read_text()


supported_VLM.update(from_a_file=FromAFile, scripted=Scripted, first_image_only=FirstImageOnly, replaying=Replaying)

# The host asks for NCCL, which needs GPUs. It uses the group only to wait.
start_group = torch.distributed.init_process_group
torch.distributed.init_process_group = lambda backend, **options: start_group("gloo", **options)

runpy.run_module("vlmeval", run_name="__main__")
