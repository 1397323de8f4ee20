"""Qwen-VL models of about 1 MB, built offline. Each looks at every image and then answers "B"."""

_SPECIAL = ["<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.content is string %}{{ m.content }}{% else %}"
    "{% for c in m.content %}{% if c.type == 'text' %}{{ c.text }}{% else %}"
    "<|vision_start|><|{{ c.type }}_pad|><|vision_end|>{% endif %}{% endfor %}{% endif %}<|im_end|>{% endfor %}"
    "<|im_start|>assistant:"
)


_FAMILIES = {
    "qwen2_vl": ("Qwen2VL", "Qwen2VL", {"embed_dim": 32}),
    "qwen2_5_vl": (
        "Qwen2_5_VL",
        "Qwen2VL",
        {"out_hidden_size": 32, "intermediate_size": 32, "fullatt_block_indexes": [0]},
    ),
    "qwen3_vl": (
        "Qwen3VL",
        "Qwen3VL",
        {"out_hidden_size": 32, "intermediate_size": 32, "deepstack_visual_indexes": [0]},
    ),
}


def token_of(text):
    return _vocabulary()[text]


def _vocabulary():
    from tokenizers.pre_tokenizers import ByteLevel

    return {token: id_ for id_, token in enumerate([*sorted(ByteLevel.alphabet()), "<|endoftext|>", *_SPECIAL])}


def byte_tokenizer(vocab, end, special):
    import transformers as tf
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    if not tf.__version__.startswith("4."):
        return tf.Qwen2Tokenizer(vocab=vocab, merges=[], eos_token=end, extra_special_tokens=special)
    inner = Tokenizer(models.BPE(vocab, []))
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    return tf.Qwen2TokenizerFast(tokenizer_object=inner, eos_token=end, additional_special_tokens=special)


def build(folder, family="qwen2_vl"):
    import transformers as tf

    (name, video, vision), vocab = _FAMILIES[family], _vocabulary()
    if tf.__version__.startswith("4."):
        config = _in_transformers_4(folder, vocab, name, vision)
        return _with_weights(folder, config, vocab)
    tokenizer = byte_tokenizer(vocab, "<|im_end|>", _SPECIAL)
    getattr(tf, f"{name}Processor")(
        image_processor=tf.Qwen2VLImageProcessor(patch_size=16 if family == "qwen3_vl" else 14),
        video_processor=getattr(tf, f"{video}VideoProcessor")(),
        tokenizer=tokenizer,
        chat_template=_TEMPLATE,
    ).save_pretrained(folder)
    config = getattr(tf, f"{name}Config")(
        text_config=_text_model(vocab)
        | {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}},
        vision_config={"depth": 1, "hidden_size": 32, "num_heads": 2, **vision},
        **_tokens(vocab),
    )
    return _with_weights(folder, config, vocab)


def _in_transformers_4(folder, vocab, name, vision):
    """Save a family's processor, and return its configuration."""
    import transformers as tf

    tokenizer = byte_tokenizer(vocab, "<|im_end|>", _SPECIAL)
    processor = getattr(tf, f"{name}Processor")(tf.Qwen2VLImageProcessor(), tokenizer, chat_template=_TEMPLATE)
    processor.save_pretrained(folder)
    return getattr(tf, f"{name}Config")(
        **_text_model(vocab),
        **_tokens(vocab),
        rope_scaling={"type": "mrope", "mrope_section": [2, 3, 3]},
        vision_config={"depth": 1, "hidden_size": 32, "num_heads": 2, **vision},
    )


def _text_model(vocab):
    sizes = {"vocab_size": len(vocab), "hidden_size": 32, "head_dim": 16, "intermediate_size": 32}
    layers = {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 2}
    return sizes | layers | {"bos_token_id": None, "eos_token_id": vocab["<|im_end|>"]}


def _tokens(vocab):
    names = {"image": "image_pad", "video": "video_pad", "vision_start": "vision_start", "vision_end": "vision_end"}
    return {f"{name}_token_id": vocab[f"<|{token}|>"] for name, token in names.items()} | {"tie_word_embeddings": False}


def _with_weights(folder, config, vocab):
    import torch
    import transformers as tf

    torch.manual_seed(0)
    model = tf.AutoModelForImageTextToText.from_config(config)
    # Random weights would ramble on to the token limit. Make ":" lead to "B", and "B" to the end.
    with torch.no_grad():
        for axis, (token, following) in enumerate([(":", "B"), ("B", "<|im_end|>")]):
            model.get_input_embeddings().weight[vocab[token], axis] = 100
            model.lm_head.weight[vocab[following], axis] = 100
    model.save_pretrained(folder)
    return folder
