"""Tiny random checkpoints of the real vision-language classes, laid out as the published ones are."""

import json

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from tests import tiny

_SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
# LoRA cannot change the vocabulary projection, so its rows start long enough to tell tokens apart.
_LANGUAGE = _SMALL | {"num_hidden_layers": 2, "num_key_value_heads": 1, "initializer_range": 0.2}
# Each published model has more rows in its vocabulary than its tokenizer has tokens.
_SPARE_ROWS = 2

_CONTENT = (
    "{% for part in message['content'] %}"
    "{{ 'IMAGE' if part['type'] == 'image' else part['text'] }}"
    "{% endfor %}"
)
_QWEN_CHAT = (
    "<|im_start|>system\nBe brief.<|im_end|>\n"
    "{% for message in messages %}<|im_start|>{{ message['role'] }}\n"
    + _CONTENT.replace("IMAGE", "<|vision_start|><|image_pad|><|vision_end|>")
    + "<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_DEEPSEEK_CHAT = (
    "Be brief.\n\n{% for message in messages %}{{ message['role'] | capitalize }}: "
    + _CONTENT.replace("IMAGE", "<image_placeholder>")
    + "{{ '\n\n' if message['role'] == 'user' else eos_token }}"
    "{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)


def blip(folder, lower_case=False):
    """The published tokenizer is lower-case; one that keeps case can write the tiny texts exactly."""
    split = pre_tokenizers.BertPreTokenizer().pre_tokenize_str
    words = {word for study in tiny.STUDIES for word, _ in split(study.text)}
    words = sorted({word.lower() if lower_case else word for word in words})
    vocabulary = {word: n for n, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, do_lower_case=lower_case)
    config = transformers.BlipConfig(
        vision_config=_SMALL | {"image_size": 48, "patch_size": 12, "initializer_range": 0.02},
        text_config=_SMALL
        | {
            "num_hidden_layers": 2,
            "vocab_size": len(tokenizer) + _SPARE_ROWS,
            "bos_token_id": len(tokenizer),
            "sep_token_id": tokenizer.sep_token_id,
        },
    )
    views = transformers.BlipImageProcessor(size={"height": 48, "width": 48})
    return _save(folder, config, transformers.BlipProcessor(views, tokenizer), None)


def qwen2_vl(folder):
    marks = [
        "<|im_start|>",
        "<|im_end|>",
        "<|vision_start|>",
        "<|vision_end|>",
        "<|image_pad|>",
        "<|video_pad|>",
    ]
    pairs = json.loads(_byte_pairs([]).to_str())["model"]
    tokenizer = transformers.Qwen2Tokenizer(
        vocab=pairs["vocab"],
        merges=[tuple(pair) for pair in pairs["merges"]],
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        unk_token=None,
        extra_special_tokens=marks,
    )
    index = tokenizer.convert_tokens_to_ids
    config = transformers.Qwen2VLConfig(
        vision_config={"depth": 1, "embed_dim": 32, "hidden_size": 32, "num_heads": 2, "patch_size": 8},
        text_config=_LANGUAGE
        | {
            "vocab_size": len(tokenizer) + _SPARE_ROWS,
            "bos_token_id": tokenizer.pad_token_id,
            "eos_token_id": tokenizer.eos_token_id,
            "rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]},
        },
        image_token_id=index("<|image_pad|>"),
        video_token_id=index("<|video_pad|>"),
        vision_start_token_id=index("<|vision_start|>"),
        vision_end_token_id=index("<|vision_end|>"),
        tie_word_embeddings=True,
    )
    views = transformers.Qwen2VLImageProcessor(patch_size=8, min_pixels=16 * 16, max_pixels=64 * 64)
    processor = transformers.Qwen2VLProcessor(
        views, tokenizer, transformers.Qwen2VLVideoProcessor(), chat_template=_QWEN_CHAT
    )
    return _save(folder, config, processor, 8)


def deepseek_vl(folder):
    start, end, image = "<begin_of_sentence>", "<end_of_sentence>", "<image_placeholder>"
    pairs = _byte_pairs([start, end, image])
    pairs.post_processor = processors.TemplateProcessing(
        single=f"{start} $A", special_tokens=[(start, pairs.token_to_id(start))]
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pairs,
        bos_token=start,
        eos_token=end,
        pad_token=end,
        extra_special_tokens={"image_token": image},
    )
    config = transformers.DeepseekVLConfig(
        vision_config=_SMALL
        | {"model_type": "siglip_vision_model", "image_size": 48, "patch_size": 24, "vision_use_head": False},
        text_config=_LANGUAGE | {"model_type": "llama", "vocab_size": len(tokenizer) + _SPARE_ROWS},
        image_token_id=tokenizer.convert_tokens_to_ids(image),
        tie_word_embeddings=False,
    )
    views = transformers.DeepseekVLImageProcessor(size={"height": 48, "width": 48})
    processor = transformers.DeepseekVLProcessor(views, tokenizer, _DEEPSEEK_CHAT, num_image_tokens=4)
    entry = _save(folder, config, processor, 8)
    # DeepSeek names Llama's class for its byte-level tokenizer, and that class would lose every space.
    path = folder / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"tokenizer_class": "LlamaTokenizerFast"}))
    return entry


CHECKPOINTS = {"blip": blip, "qwen2_vl": qwen2_vl, "deepseek_vl": deepseek_vl}


def _byte_pairs(special_tokens):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    texts = [lead + study.text for study in tiny.STUDIES for lead in ("", " ")]
    chat = ["Describe this radiology image.", "Be brief.", "system", "user", "assistant", "User", "Assistant"]
    trainer = trainers.BpeTrainer(
        special_tokens=special_tokens,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts + chat, trainer)
    return tokenizer


def _save(folder, config, processor, lora_rank):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = transformers.AutoModelForImageTextToText.from_config(config)
    network.generation_config.update(do_sample=True, top_k=1, temperature=0.01, repetition_penalty=1.5)
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return {"vision_language": {"checkpoint": str(folder), "lora_rank": lora_rank}}
