"""A Qwen2-VL of under 1 MB, built offline. It looks at every image and then answers "B"."""

_SPECIAL = ["<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.content is string %}{{ m.content }}{% else %}"
    "{% for c in m.content %}{% if c.type == 'text' %}{{ c.text }}{% else %}"
    "<|vision_start|><|image_pad|><|vision_end|>{% endif %}{% endfor %}{% endif %}<|im_end|>{% endfor %}"
    "<|im_start|>assistant:"
)


def build(folder):
    import torch
    import transformers as tf
    from tokenizers.pre_tokenizers import ByteLevel

    vocab = {token: id_ for id_, token in enumerate([*sorted(ByteLevel.alphabet()), "<|endoftext|>", *_SPECIAL])}
    tokenizer = tf.Qwen2Tokenizer(vocab=vocab, merges=[], eos_token="<|im_end|>", extra_special_tokens=_SPECIAL)
    tf.Qwen2VLProcessor(
        image_processor=tf.Qwen2VLImageProcessor(),
        video_processor=tf.Qwen2VLVideoProcessor(),
        tokenizer=tokenizer,
        chat_template=_TEMPLATE,
    ).save_pretrained(folder)
    config = tf.Qwen2VLConfig(
        text_config={
            "vocab_size": len(vocab),
            "hidden_size": 32,
            "intermediate_size": 32,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 2,
            "rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]},
            "bos_token_id": None,
            "eos_token_id": vocab["<|im_end|>"],
        },
        vision_config={"depth": 1, "embed_dim": 32, "hidden_size": 32, "num_heads": 2},
        image_token_id=vocab["<|image_pad|>"],
        video_token_id=vocab["<|video_pad|>"],
        vision_start_token_id=vocab["<|vision_start|>"],
        vision_end_token_id=vocab["<|vision_end|>"],
        tie_word_embeddings=False,
    )
    torch.manual_seed(0)
    model = tf.AutoModelForImageTextToText.from_config(config)
    # Random weights would ramble on to the token limit. Make ":" lead to "B", and "B" to the end.
    with torch.no_grad():
        for axis, (token, following) in enumerate([(":", "B"), ("B", "<|im_end|>")]):
            model.get_input_embeddings().weight[vocab[token], axis] = 100
            model.lm_head.weight[vocab[following], axis] = 100
    model.save_pretrained(folder)
    return folder
