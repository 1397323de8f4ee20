"""Watch a `transformers` model while a wrapper of either host uses it, since few wrappers say why a reply ended."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unittest.mock import patch

import torch

from spatial_tasks.running.received import Received


class Output(NamedTuple):
    """One sequence that the model generated."""

    truncated: bool | None
    prompt: list[int] | None
    """The tokens that it started from, without padding."""
    new_tokens: int | None = None

    def received(self, text: str = "", **fields: Any) -> Received:
        length = len(self.prompt) if self.prompt else None
        return Received(
            text=text, truncated=self.truncated, input_tokens=length, output_tokens=self.new_tokens, **fields
        )


@dataclass
class Generated:
    rows: list[Output] = field(default_factory=list)
    settings: dict[str, Any] | None = None
    """The keyword arguments of the last call. None if there was none, or they came in a `GenerationConfig`."""
    error: Exception | None = None
    """Some wrappers catch this, and reply with nothing."""


@contextmanager
def watching_generate(wrapper: object) -> Iterator[Generated]:
    """Note each call of `wrapper.model.generate`. For a wrapper with no such model, nothing is noted."""
    generated = Generated()
    model = getattr(wrapper, "model", None) or getattr(wrapper, "_model", None)
    if not isinstance(model, torch.nn.Module) or not callable(generate := getattr(model, "generate", None)):
        yield generated
        return

    def watched(*args: Any, **kwargs: Any) -> Any:
        plain = {name: value for name, value in kwargs.items() if not torch.is_tensor(value)}
        generated.settings = None if kwargs.get("generation_config") else plain
        try:
            output = generate(*args, **kwargs)
        except Exception as error:
            generated.error = error
            raise
        prompts = next(iter(args), kwargs.get("input_ids", kwargs.get("inputs")))
        generated.rows += outputs_of(getattr(output, "sequences", output), prompts, kwargs, model)
        return output

    with patch.object(model, "generate", watched):
        yield generated


def outputs_of(sequences: Any, prompts: Any, arguments: dict[str, Any], model: Any) -> list[Output]:
    """Describe each sequence that `generate` returned for these `arguments`, or none if they are of an unknown form."""
    if not all(torch.is_tensor(one) and one.ndim == 2 for one in (sequences, prompts)):
        return []
    if len(sequences) != len(prompts) or not sequences.shape[1]:
        return []
    configs = (arguments.get("generation_config"), getattr(model, "generation_config", None))

    def setting(name: str) -> Any:
        values = (arguments.get(name), *(getattr(config, name, None) for config in configs))
        return next((value for value in values if value is not None), None)

    # A model that is given embeddings returns only the new tokens.
    has_prompt = torch.equal(sequences[:, : prompts.shape[1]].cpu(), prompts.cpu())
    new_rows = (sequences[:, prompts.shape[1] :] if has_prompt else sequences).tolist()
    limit = setting("max_new_tokens")
    # A row that ended before the longest one is padded to its length.
    ends = [setting("eos_token_id"), setting("pad_token_id")]
    endings = {token for end in ends if end is not None for token in torch.as_tensor(end).flatten().tolist()}
    masks: Any = arguments.get("attention_mask")
    masks = masks if torch.is_tensor(masks) and masks.shape == prompts.shape else torch.ones_like(prompts)
    outputs = []
    for row, prompt, mask in zip(new_rows, prompts, masks, strict=True):
        truncated = len(row) >= limit and row[-1] not in endings if limit else None
        outputs.append(Output(truncated, prompt[mask.bool()].tolist(), _unpadded_length(row, endings)))
    return outputs


def _unpadded_length(row: list[int], endings: set[int]) -> int:
    """Count the tokens of a reply, with the one that ends it."""
    length = len(row)
    while length > 1 and row[length - 2] in endings and row[length - 1] in endings:
        length -= 1
    return length


def lacks_text(outputs: Sequence[Output], tokenizer: Any, text: str) -> bool:
    """Say whether the model's prompts are known to lack a text, as when a chat template drops the system turn."""
    if not (tokenizer and outputs and (prompt := outputs[0].prompt)):
        return False

    def letters(tokens: list[int]) -> str:
        return "".join(tokenizer.decode(tokens, skip_special_tokens=True).split())

    given = [token for token in prompt if token >= 0]  # LLaVA marks an image with a negative token.
    return letters(tokenizer.encode(text, add_special_tokens=False)) not in letters(given)
