"""`--model spatial_hf`: any `transformers` image-text-to-text model, given every image.

The host's general wrappers cannot run SmolVLM: `huggingface` and `async_hf_model` pass arguments that its
processor rejects, and `lfm2_5_vl` keeps only the first image.
"""

from typing import Any

import torch
from lmms_eval.api.model import lmms
from lmms_eval.protocol import ChatMessages
from tqdm import tqdm
from transformers import AutoModelForImageTextToText, AutoProcessor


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
        """Questions are asked one at a time. Further arguments go to the model's processor."""
        super().__init__()
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        # Half precision is many times slower on most CPUs.
        dtype = dtype or ("float32" if self.device.type == "cpu" else "auto")
        self._processor = AutoProcessor.from_pretrained(pretrained, **processor_options)
        self._model = AutoModelForImageTextToText.from_pretrained(pretrained, dtype=dtype).to(self.device).eval()

    def generate_until(self, requests: list[Any]) -> list[str]:
        return [self._reply(*request.args) for request in tqdm(requests, "Model responding", disable=self.rank > 0)]

    def _reply(self, _: str, to_messages: Any, settings: dict[str, Any], doc_id: int, task: str, split: str) -> str:
        messages = ChatMessages(messages=to_messages(self.task_dict[task][split][doc_id]))
        inputs = self._processor.apply_chat_template(
            messages.to_hf_messages(),
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self.device, self._model.dtype)
        sampling = {name: settings[name] for name in ("temperature", "top_p") if settings.get(name)}
        sample = "temperature" in sampling
        tokens = self._model.generate(
            **inputs,
            max_new_tokens=settings.get("max_new_tokens", 256),
            num_beams=settings.get("num_beams", 1),
            do_sample=sample,
            **(sampling if sample else {}),
        )
        reply: str = self._processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        for stop in settings.get("until") or ():
            reply = reply.partition(stop)[0]
        return reply.strip()

    def loglikelihood(self, requests: list[Any]) -> list[tuple[float, bool]]:
        raise NotImplementedError("spatial_hf only generates. Use another --model for log-likelihood tasks.")

    def generate_until_multi_round(self, requests: list[Any]) -> list[str]:
        raise NotImplementedError("spatial_hf answers one turn. Use another --model for multi-round tasks.")
