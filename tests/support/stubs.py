"""What lmms-eval's wrappers load, with no weights: each model replies with the number of images that it was given.

The wrappers, the processors of `transformers` and the clients of OpenAI, Anthropic and Google are the real ones.
"""

import json
import sys
from functools import wraps
from types import ModuleType, SimpleNamespace

import torch
import transformers as tf
from tokenizers.pre_tokenizers import ByteLevel

from support.servers import Server, as_json

RAMBLES_AT = 5
"""Given this many images, a model goes on to its token limit."""
_SPECIAL = {
    "image_token": "<image>",
    "video_token": "<video>",
    "start_image_token": "<img>",
    "end_image_token": "</img>",
    "context_image_token": "<IMG_CONTEXT>",
    "image_boundary_token": "<fake_token_around_image>",
    "boi_token": "<start_of_image>",
    "eoi_token": "<end_of_image>",
}
_QWEN = {"image_token": "<|image_pad|>", "video_token": "<|video_pad|>"}
_LFM = {"image_start_token": "<|image_start|>", "image_end_token": "<|image_end|>", "image_thumbnail": "<|thumb|>"}
_TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {% if m.content is string %}{{ m.content }}{% else %}{% for c in m.content %}"
    "{% if c.type == 'text' %}{{ c.text }}{% elif c.type == 'video' %}VIDEO|{% else %}IMAGE|{% endif %}{% endfor %}"
    "{% endif %}\n{% endfor %}assistant:"
)


def reply_to(count):
    return f"Answer: {count}" + " and so on" * (count == RAMBLES_AT)


def _tokenizer(special):
    vocab = {token: id_ for id_, token in enumerate([*sorted(ByteLevel.alphabet()), "<|endoftext|>", "<end>"])}
    return tf.Qwen2Tokenizer(
        vocab=vocab, merges=[], eos_token="<end>", bos_token="<|endoftext|>", extra_special_tokens=special
    )


def processor(family):
    """A real processor for small images, with the token that stands for a part of one."""
    square = {"height": 28, "width": 28}
    longest = {"size": {"longest_edge": 28}, "max_image_size": {"longest_edge": 28}}
    tokenizer = _tokenizer(_QWEN if family.startswith("qwen") else _SPECIAL | _LFM)
    mark = {"internvl": "<IMG_CONTEXT>", "gemma3": "<start_of_image>"}.get(family, tokenizer.image_token)
    video = "<|vision_start|><|video_pad|><|vision_end|>" if family.startswith("qwen") else tokenizer.video_token
    build = {
        "qwen2": lambda **common: tf.Qwen2VLProcessor(
            image_processor=tf.Qwen2VLImageProcessor(), video_processor=tf.Qwen2VLVideoProcessor(), **common
        ),
        "qwen2_5": lambda **common: tf.Qwen2_5_VLProcessor(
            image_processor=tf.Qwen2VLImageProcessor(), video_processor=tf.Qwen2VLVideoProcessor(), **common
        ),
        "qwen3": lambda **common: tf.Qwen3VLProcessor(
            image_processor=tf.Qwen2VLImageProcessor(patch_size=16),
            video_processor=tf.Qwen3VLVideoProcessor(),
            **common,
        ),
        "llava": lambda **common: tf.LlavaNextProcessor(
            image_processor=tf.LlavaNextImageProcessor(
                size={"shortest_edge": 28}, crop_size=square, image_grid_pinpoints=[[28, 28]]
            ),
            patch_size=14,
            **common,
        ),
        "onevision": lambda **common: tf.LlavaOnevisionProcessor(
            image_processor=tf.LlavaOnevisionImageProcessor(size=square, image_grid_pinpoints=[[28, 28]]),
            video_processor=tf.LlavaOnevisionVideoProcessor(size=square),
            num_image_tokens=4,
            **common,
        ),
        "smolvlm": lambda **common: tf.SmolVLMProcessor(
            image_processor=tf.SmolVLMImageProcessor(do_image_splitting=False, **longest),
            video_processor=tf.SmolVLMVideoProcessor(**longest),
            image_seq_len=4,
            **common,
        ),
        "internvl": lambda **common: tf.InternVLProcessor(
            image_processor=tf.GotOcr2ImageProcessor(size={"height": 448, "width": 448}),
            video_processor=tf.InternVLVideoProcessor(),
            image_seq_length=4,
            **common,
        ),
        "gemma3": lambda **common: tf.Gemma3Processor(
            image_processor=tf.Gemma3ImageProcessor(size=square), image_seq_length=4, **common
        ),
        "idefics2": lambda **common: tf.Idefics2Processor(
            image_processor=tf.Idefics2ImageProcessor(size={"shortest_edge": 28, "longest_edge": 56}),
            image_seq_len=4,
            **common,
        ),
        "lfm": lambda **common: tf.Lfm2VlProcessor(image_processor=tf.Lfm2VlImageProcessor(), **common),
    }[family]
    built = build(tokenizer=tokenizer, chat_template=_TEMPLATE.replace("IMAGE", mark).replace("VIDEO", video))
    return built, tokenizer.convert_tokens_to_ids(mark if family == "internvl" else tokenizer.image_token)


def _images_in(inputs):
    if (pixels := inputs.get("pixel_values", inputs.get("images"))) is None:
        return 0
    if "image_grid_thw" in inputs:
        return len(inputs["image_grid_thw"])
    if "pixel_attention_mask" in inputs and pixels.ndim == 5:  # Idefics pads each row with empty images.
        return int(inputs["pixel_attention_mask"].flatten(2).any(2).sum())
    return len(pixels)


class Counter(torch.nn.Module):
    """Stands for a model of `transformers`, for LLaVA's own, and with `chat` for InternVL's."""

    device, dtype = torch.device("cpu"), torch.float32

    def __init__(self, tokenizer, image_token, prompts, returns_prompt=True):
        super().__init__()
        self.config = SimpleNamespace(model_type="llava_next", image_aspect_ratio="pad")
        self._tokenizer, self._image_token, self._prompts = tokenizer, image_token, prompts
        self._returns_prompt = returns_prompt
        self.generation_config = SimpleNamespace(
            eos_token_id=tokenizer.eos_token_id, pad_token_id=tokenizer.pad_token_id
        )

    def to(self, *_, **__):
        return self

    tie_weights = to

    def generate(self, input_ids, max_new_tokens, **inputs):
        is_image = input_ids == self._image_token
        counts = (is_image & ~is_image.roll(1, 1)).sum(1).tolist()
        assert sum(counts) == _images_in(inputs), "the images' tokens and their pixels disagree"
        assert self._tokenizer.pad_token_id not in input_ids[:, -1], "a prompt is padded on the right"
        self._prompts += self._tokenizer.batch_decode(input_ids.clamp(min=0))
        rows = [self._tokenizer.encode(f"{reply_to(count)}<end>")[:max_new_tokens] for count in counts]
        new = [row + [self._tokenizer.pad_token_id] * (max(map(len, rows)) - len(row)) for row in rows]
        return torch.cat([input_ids] * self._returns_prompt + [torch.tensor(new)], 1)

    def chat(self, tokenizer, pixel_values, question, generation_config, return_history=False, **options):
        if tiles := options.get("num_patches_list"):  # It has each image's number of tiles.
            assert sum(tiles) == len(pixel_values)
            pixel_values = pixel_values[: len(tiles)]
        count = 0 if pixel_values is None else len(pixel_values)
        prompt = tokenizer("<image>|" * count + question.replace("<image>", ""))
        tokens = self.generate(
            input_ids=torch.tensor([prompt.input_ids]), pixel_values=pixel_values, **generation_config
        )
        reply = tokenizer.decode(tokens[0], skip_special_tokens=True)
        return (reply, []) if return_history else reply


def transformers_model(monkeypatch, family, prompts, returns_prompt=True, kind=Counter):
    """Have `from_pretrained` give a processor of that family, and a `Counter`."""
    built, image_token = processor(family)
    model = kind(built.tokenizer, image_token, prompts, returns_prompt)
    loaders = {tf.AutoProcessor: built, tf.AutoTokenizer: built.tokenizer, tf.AutoConfig: model.config}
    for loader in (tf.PreTrainedModel, tf.AutoModel, tf.AutoModelForImageTextToText, tf.AutoModelForCausalLM):
        loaders[loader] = model
    for loader, loaded in loaders.items():
        monkeypatch.setattr(loader, "from_pretrained", lambda *_, loaded=loaded, **__: loaded)
    monkeypatch.setattr(tf.AutoConfig, "from_pretrained", lambda *_, **__: model.config)
    return model, built.tokenizer


def on_the_cpu(monkeypatch, wrapper):
    """Several wrappers insist on a GPU."""
    construct = wrapper.__init__

    @wraps(construct)
    def constructed(self, **options):
        construct(self, **options)
        self._device, self.device_map = torch.device("cpu"), "cpu"

    monkeypatch.setattr(wrapper, "__init__", constructed)


def llava_package(monkeypatch, module, prompts, kind=Counter):
    """The names that a wrapper takes from LLaVA's own package."""
    model, tokenizer = transformers_model(monkeypatch, "llava", prompts, returns_prompt=False, kind=kind)

    class Conversation(list):
        roles, sep, sep_style = ("user", "assistant"), "<end>", "one"

        def copy(self):
            return Conversation()

        def append_message(self, role, text):
            self.append(f"{role}: {text or ''}")

        def get_prompt(self):
            return "\n".join(self)

    image_processor = tf.SiglipImageProcessor(size={"height": 28, "width": 28})
    names = {
        "DEFAULT_IMAGE_TOKEN": "<image>",
        "IMAGE_TOKEN_INDEX": -200,
        "conv_templates": {"qwen_1_5": Conversation(), "vicuna_v1": Conversation()},
        "get_model_name_from_path": str,
        "load_pretrained_model": lambda *_, **__: (tokenizer, model, image_processor, 2048),
        "SeparatorStyle": SimpleNamespace(TWO="two"),
        "KeywordsStoppingCriteria": lambda *_: None,
        "process_images": lambda images, *_: image_processor(images, return_tensors="pt")["pixel_values"],
        "tokenizer_image_token": lambda text, *_, **__: torch.tensor(tokenizer.encode(text)),
    }
    tokenizer.padding_side = "left"
    for name, value in names.items():
        monkeypatch.setattr(module, name, value, raising=False)


def vllm_engine(monkeypatch, prompts):
    """`LLM.chat` takes OpenAI's messages, and gives each request a `RequestOutput` with its `CompletionOutput`s."""

    class LLM:
        def __init__(self, **_):
            pass

        def chat(self, messages, sampling_params, chat_template=None):
            prompts.extend(map(str, messages))
            counts = [sum(part["type"] == "image_url" for m in one for part in m["content"]) for one in messages]
            outputs = [
                SimpleNamespace(text=reply_to(count), finish_reason="length" if count == RAMBLES_AT else "stop")
                for count in counts
            ]
            return [SimpleNamespace(outputs=[output], prompt_token_ids=[0] * 9) for output in outputs]

    monkeypatch.setattr("lmms_eval.models.simple.vllm.LLM", LLM)
    monkeypatch.setattr("lmms_eval.models.chat.vllm.SamplingParams", SimpleNamespace)


def litellm_package(monkeypatch):
    """Its `completion` takes and gives what OpenAI's client does."""
    from openai import OpenAI

    package = ModuleType("litellm")
    package.completion = lambda api_key, api_base, **request: OpenAI(
        api_key=api_key, base_url=api_base
    ).chat.completions.create(**request)
    monkeypatch.setitem(sys.modules, "litellm", package)


class Providers(Server):
    """The chat routes of OpenAI, Anthropic and Google."""

    def __init__(self, prompts):
        super().__init__()
        self._prompts = prompts

    def respond(self, request):
        if request.command == "GET":
            return as_json({"error": "not found"}, 404)
        body = json.loads(request.body)
        self._prompts.append(str(body))
        turns = body.get("messages") or body["contents"]
        parts = [part for turn in turns for part in turn.get("parts") or turn["content"] if isinstance(part, dict)]
        count = sum("text" not in part for part in parts)
        limit = body.get("max_tokens") or body["generationConfig"]["maxOutputTokens"]
        text, is_cut = reply_to(count), count == RAMBLES_AT
        tokens = limit if is_cut else 4
        if request.route.endswith(":generateContent"):
            candidate = {"content": {"parts": [{"text": text}]}, "finishReason": "MAX_TOKENS" if is_cut else "STOP"}
            return as_json({"candidates": [candidate], "usageMetadata": {"candidatesTokenCount": tokens}})
        if request.route.endswith("/messages"):
            usage = {"input_tokens": 9, "output_tokens": tokens}
            return as_json({"type": "message", "content": [{"type": "text", "text": text}], "usage": usage})
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "length" if is_cut else "stop"}
        return as_json({"choices": [choice]})
