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
from transformers import AutoModelForImageTextToText, AutoProcessor, GenerationConfig

from spatial_tasks.errors import SpatialTasksError

_GENERATION_SETTINGS = set(GenerationConfig().to_dict())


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
                    replies += self._replies([ChatMessages(messages=doc).to_hf_messages() for doc in docs], settings)
                    progress.update(len(batch))
        return replies

    def _replies(self, conversations: list[Any], settings: dict[str, Any]) -> list[str]:
        inputs = self._inputs(conversations).to(self.device).to(self.model.dtype)
        tokens = self.model.generate(**inputs, **_for_generate(settings))
        replies = self.processor.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        stops = settings.get("until") or []
        for stop in [stops] if isinstance(stops, str) else stops:
            replies = [reply.partition(stop)[0] for reply in replies]
        return [reply.strip() for reply in replies]

    def _inputs(self, conversations: list[Any]) -> Any:
        """Tokenize in a call of its own, since transformers 4 and 5 want a chat template's padding in other places."""
        texts = [self.processor.apply_chat_template(turns, add_generation_prompt=True) for turns in conversations]
        options: dict[str, Any] = {"padding": True, "return_tensors": "pt"}
        if (start := self.processor.tokenizer.bos_token) and texts[0].startswith(start):
            options["add_special_tokens"] = False
        for kind in ("image", "video"):
            if any(media := [_media(turns, kind) for turns in conversations]):
                options[f"{kind}s"] = media
        return self.processor(text=texts, **options)

    def loglikelihood(self, requests: list[Any]) -> list[tuple[float, bool]]:
        raise NotImplementedError("spatial_hf only generates. Use another --model for log-likelihood tasks.")

    def generate_until_multi_round(self, requests: list[Any]) -> list[str]:
        raise NotImplementedError("spatial_hf answers one turn. Use another --model for multi-round tasks.")


def _media(turns: list[Any], kind: str) -> list[Any]:
    return [part[kind] for turn in turns for part in turn["content"] if part["type"] == kind]


def _for_generate(settings: dict[str, Any]) -> dict[str, Any]:
    """Return every setting that `transformers` knows.

    It samples if the temperature is above 0, unless `do_sample` is off.
    """
    samples = bool(settings.get("temperature")) and settings.get("do_sample") is not False
    known = {name: value for name, value in settings.items() if name in _GENERATION_SETTINGS and value is not None}
    unused = {} if samples else dict.fromkeys(known.keys() & {"temperature", "top_p", "top_k", "min_p"})
    return {"max_new_tokens": 256, "num_beams": 1} | known | unused | {"do_sample": samples}
