"""A model of SmolVLM's kind with random weights, built offline."""

from support.tiny_qwen import byte_tokenizer

_SPECIAL = ["<fake_token_around_image>", "<image>", "<end_of_utterance>", "<global-img>"]
_TEMPLATE = (
    "{% for m in messages %}{{ m.role }}:{% for c in m.content %}{{ c.text if c.type == 'text' else '<image>' }}"
    "{% endfor %}<end_of_utterance>{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
)


def build(folder):
    import torch
    import transformers as tf
    from tokenizers.pre_tokenizers import ByteLevel

    vocab = {token: id_ for id_, token in enumerate([*sorted(ByteLevel.alphabet()), "<|endoftext|>", *_SPECIAL])}
    tokenizer = byte_tokenizer(vocab, _SPECIAL[2], _SPECIAL)
    images = tf.Idefics3ImageProcessor(size={"longest_edge": 128}, max_image_size={"longest_edge": 64})
    tf.Idefics3Processor(images, tokenizer, image_seq_len=1, chat_template=_TEMPLATE).save_pretrained(folder)
    small = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = tf.Idefics3Config(
        text_config={"model_type": "llama", "vocab_size": len(vocab), "eos_token_id": vocab[_SPECIAL[2]], **small},
        vision_config={"image_size": 64, "patch_size": 16, **small},
        image_token_id=vocab["<image>"],
        pad_token_id=vocab["<|endoftext|>"],
        scale_factor=4,
    )
    torch.manual_seed(0)
    model = tf.AutoModelForImageTextToText.from_config(config)
    # It answers A or B at random and then stops, so that some of its replies earn a reward.
    with torch.no_grad():
        model.get_input_embeddings().weight[:, 0] = 1
        model.get_input_embeddings().weight[vocab[":"], :2] = torch.tensor([0, 1])
        model.lm_head.weight[[vocab["A"], vocab["B"]], 1] = 1.5
        model.lm_head.weight[vocab[_SPECIAL[2]], 0] = 1.5
    model.save_pretrained(folder)
    return folder
