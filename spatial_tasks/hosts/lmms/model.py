"""`--model spatial_hf`: any `transformers` image-text-to-text model, given every image.

The host's general wrappers cannot run SmolVLM: `huggingface` and `async_hf_model` pass arguments that its
processor rejects, and `lfm2_5_vl` keeps only the first image.
"""

from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import torch
from lmms_eval.api.model import lmms
from lmms_eval.protocol import ChatMessages
from tqdm import tqdm
from transformers import AutoModelForImageTextToText, AutoProcessor

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.hf import chat


class SpatialHF(lmms):  # type: ignore[misc]
    is_simple = False

    def __init__(
        self,
        pretrained: str = "HuggingFaceTB/SmolVLM-256M-Instruct",
        device: str | None = None,
        dtype: str | None = None,
        batch_size: int | str = 1,
        max_batch_size: int | None = None,
        **processor_options: Any,
    ) -> None:
        """Load the model and its processor, to which any further arguments go."""
        super().__init__()
        if not str(batch_size).isdecimal():
            raise SpatialTasksError("spatial_hf cannot find a batch size by itself. Give --batch_size a number.")
        self.batch_size = max(1, int(batch_size))
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        # Half precision is many times slower on most CPUs.
        dtype = dtype or ("float32" if self.device.type == "cpu" else "auto")
        self.processor = AutoProcessor.from_pretrained(pretrained, **processor_options)
        self.processor.tokenizer.padding_side = "left"
        # Only this older name of `dtype` is known to both transformers 4 and 5.
        precision = dtype if dtype == "auto" else getattr(torch, dtype)
        model = AutoModelForImageTextToText.from_pretrained(pretrained, torch_dtype=precision)
        self.model = model.to(self.device).eval()
        self.config = self.model.config

    def generate_until(self, requests: list[Any]) -> list[str]:
        replies: list[str] = []
        with tqdm(total=len(requests), desc="Model responding", disable=self.rank > 0) as progress:
            for settings, group in groupby((request.args for request in requests), key=itemgetter(2)):
                while batch := list(islice(group, self.batch_size)):
                    docs = (opener(self.task_dict[task][split][row]) for _, opener, _, row, task, split in batch)
                    conversations = [ChatMessages(messages=doc).to_hf_messages() for doc in docs]
                    replies += [one.text for one in chat.replies(self.model, self.processor, settings, conversations)]
                    progress.update(len(batch))
        return replies

    def loglikelihood(self, requests: list[Any]) -> list[tuple[float, bool]]:
        raise NotImplementedError("spatial_hf only generates. Use another --model for log-likelihood tasks.")

    def generate_until_multi_round(self, requests: list[Any]) -> list[str]:
        raise NotImplementedError("spatial_hf answers one turn. Use another --model for multi-round tasks.")
