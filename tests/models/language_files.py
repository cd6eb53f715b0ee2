"""Writes tiny language models as folders and GGUF files, with weights from a seed. It needs only NumPy.

tests/fixtures/language has their settings, the shapes of their tensors and Transformers' answers.
"""

import json
import random
import re
import shutil
import struct
import zlib
from functools import cache
from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures/language"
VOCABULARY = 384
TOKENS = np.random.RandomState(0).randint(0, VOCABULARY, 80).tolist()
# The last tokens go in one at a time, which tests the cache.
CALLS = [TOKENS[:-4], *([token] for token in TOKENS[-4:])]
SENTENCES = ["the model is a tensor", "Naïve café, don't!"]
# The answers hold these of the logits.
KEPT = np.s_[1::3, ::16]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
# A block's length and bytes, its number in GGUF, and where its fp16 scales lie, with their size.
BLOCKS = {
    "Q4_0": (32, 18, 2, {0: 2e-2}),
    "Q4_1": (32, 20, 3, {0: 2e-2, 2: -0.15}),
    "Q5_0": (32, 22, 6, {0: 1e-2}),
    "Q5_1": (32, 24, 7, {0: 1e-2, 2: -0.15}),
    "Q8_0": (32, 34, 8, {0: 1e-3}),
    "Q2_K": (256, 84, 10, {80: 6e-3, 82: 9e-3}),
    "Q3_K": (256, 110, 11, {108: 2e-3}),
    "Q4_K": (256, 144, 12, {0: 3e-4, 2: 2e-3}),
    "Q5_K": (256, 176, 13, {0: 1.5e-4, 2: 2e-3}),
    "Q6_K": (256, 210, 14, {208: 6e-5}),
    "IQ4_NL": (32, 18, 20, {0: 1e-3}),
    "IQ4_XS": (256, 136, 23, {0: 6e-5}),
    "MXFP4": (32, 17, 39, {}),
}


@cache
def cases():
    return json.loads((FIXTURES / "cases.json").read_text())


def _generator(name):
    return np.random.RandomState(zlib.crc32(name.encode()))


def weights(shapes):
    """Each is exact in bfloat16. Norms and biases are far from ones and zeros, which would hide their loss."""
    made = {}
    for name, shape in shapes.items():
        values = _generator(name).standard_normal(shape) * (0.3 if len(shape) == 1 else 0.12)
        values += len(shape) == 1 and name.endswith("weight")
        made[name] = (values.astype(np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)
    return made


def blocks(name, shape, kind):
    """Random bytes, with scales of a likely size."""
    length, size, _, scales = BLOCKS[kind]
    data = _generator(name).randint(0, 256, (np.prod(shape) // length, size)).astype(np.uint8)
    for place, scale in scales.items():
        data[:, place : place + 2] = np.array([scale], np.float16).view(np.uint8)
    # A block may have an offset and no scale.
    data[::7, [min(scales, default=0), min(scales, default=0) + 1]] = 0
    if kind == "MXFP4":
        data[:, 0] = 122
    return data.reshape(shape[0], -1)


def safetensors(tensors, dtype="BF16"):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        stored = values.view(np.uint32) >> 16 if dtype == "BF16" else values
        content = stored.astype({"BF16": np.uint16, "F16": np.float16, "F32": np.float32}[dtype]).tobytes()
        span = [len(data), len(data) + len(content)]
        header[name] = {"dtype": dtype, "shape": list(values.shape), "data_offsets": span}
        data += content
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def write_folder(name, *, tokenizer="byte_level", dtype="BF16", tensors=None, template=TEMPLATE, **settings):
    """Gives the folder, in the working one."""
    case, folder = cases()[name], Path(name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(case["config"] | settings))
    (folder / "model.safetensors").write_bytes(safetensors(tensors or weights(case["shapes"]), dtype))
    shutil.copy(FIXTURES / f"{tokenizer}.json", folder / "tokenizer.json")
    special = {"bos_token": "<|im_start|>", "eos_token": {"content": "<|im_end|>"}, "chat_template": template}
    (folder / "tokenizer_config.json").write_text(json.dumps(special))
    return folder


def _gguf_value(value):
    """Its type's number, and its bytes."""
    if isinstance(value, list):
        items = [_gguf_value(item) for item in value]
        return 9, struct.pack("<IQ", items[0][0], len(items)) + b"".join(content for _, content in items)
    if isinstance(value, str):
        return 8, struct.pack("<Q", len(value.encode())) + value.encode()
    kind, form = {bool: (7, "<?"), int: (4, "<I"), float: (6, "<f"), np.int32: (5, "<i")}[type(value)]
    return kind, struct.pack(form, value)


def gguf(settings, tensors):
    """A tensor is floats, or its shape, the number of its type and its bytes."""
    head, data = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(settings)), b""
    for key, value in settings.items():
        kind, content = _gguf_value(value)
        head += _gguf_value(key)[1] + struct.pack("<I", kind) + content
    for name, tensor in tensors.items():
        shape, kind, content = tensor if isinstance(tensor, tuple) else (tensor.shape, 0, tensor.astype(np.float32))
        head += _gguf_value(name)[1] + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape[::-1], kind, len(data))
        data += content.tobytes() + bytes(-content.nbytes % 32)
    return head + bytes(-len(head) % 32) + data


def gguf_vocabulary(tokenizer="byte_level", pre="qwen2"):
    given = json.loads((FIXTURES / f"{tokenizer}.json").read_text())
    added = {token["content"]: token["id"] for token in given["added_tokens"]}
    ids = given["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get) + [f"[PAD{index}]" for index in range(len(ids), VOCABULARY)]
    kinds = [3 if text in added else 6 if re.fullmatch("<0x..>", text) else 1 if text in ids else 5 for text in tokens]
    settings = {"tokens": tokens, "token_type": list(map(np.int32, kinds)), "eos_token_id": ids["<|im_end|>"]}
    if tokenizer == "byte_level":
        settings |= {"model": "gpt2", "pre": pre, "merges": [" ".join(pair) for pair in given["model"]["merges"]]}
    else:
        settings |= {"model": "llama", "scores": [-float(index) for index in range(len(tokens))]}
    return {f"tokenizer.ggml.{key}": value for key, value in settings.items()} | {"tokenizer.chat_template": TEMPLATE}


def _regrouped(values, axis, rows, columns, run=1, first=0):
    """Swaps the rows and the columns of each [rows, columns, run] along the axis, from `first` on."""
    before, rest = np.split(np.moveaxis(values, axis, 0), [first])
    swapped = rest.reshape(-1, rows, columns, run, *rest.shape[1:]).swapaxes(1, 2).reshape(rest.shape)
    return np.ascontiguousarray(np.moveaxis(np.concatenate([before, swapped]), 0, axis))


def _as_in_gguf(name, values, config):
    family = config["model_type"]
    if family in ("llama", "smollm3") and re.search("[qk]_proj", name):
        size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
        return _regrouped(values, 0, 2, size // 2)
    if family in ("gemma3_text", "qwen3_5_text") and name.endswith("norm.weight") and "linear_attn" not in name:
        return values + 1
    values = values.squeeze(1) if values.ndim == 3 else values
    if "linear_attn" not in name or "norm" in name:
        return values
    keys, size = config["linear_num_key_heads"], config["linear_value_head_dim"]
    first = 2 * keys * config["linear_key_head_dim"] if re.search("qkv|conv1d", name) else 0
    run = size if re.search("qkv|conv1d|proj_z|out_proj", name) else 1
    values = _regrouped(values, int("out_proj" in name), keys, config["linear_num_value_heads"] // keys, run, first)
    return -np.exp(values) if name.endswith("A_log") else values


def gguf_parts(name, kind=None):
    """The settings and the tensors, with the matrices as random blocks of that kind."""
    case, tensors = cases()[name], {}
    for key, values in weights(case["shapes"]).items():
        is_coded = kind and values.ndim == 2
        arranged = _as_in_gguf(key, blocks(key, values.shape, kind) if is_coded else values, case["config"])
        tensor = (values.shape, BLOCKS[kind][2], arranged) if is_coded else arranged
        if expert := re.search(r"experts\.(\d+)", key):
            stack = tensors.setdefault(
                case["gguf_names"][key], np.zeros((case["config"]["num_experts"], *values.shape))
            )
            stack[int(expert[1])] = tensor
        else:
            tensors[case["gguf_names"][key]] = tensor
    tables = {key: np.array(values) for key, values in case.get("gguf_tables", {}).items()}
    return case["gguf"] | gguf_vocabulary(), tensors | tables


def write_gguf(name, kind=None, **settings):
    usual, tensors = gguf_parts(name, kind)
    path = Path(f"{name}.gguf")
    path.write_bytes(gguf(usual | settings, tensors))
    return path


_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
_CASED = {
    "type": "BertNormalizer",
    "clean_text": True,
    "handle_chinese_chars": True,
    "strip_accents": None,
    "lowercase": False,
}
# Each is one of the stored three, with other steps.
TOKENIZERS = {
    "qwen": ("byte_level", {}),
    "gpt2": ("byte_level", {"normalizer": None, "pre_tokenizer": _BYTES | {"add_prefix_space": True}}),
    "smollm": (
        "byte_level",
        {
            "normalizer": None,
            "pre_tokenizer": {
                "type": "Sequence",
                "pretokenizers": [{"type": "Digits", "individual_digits": True}, _BYTES],
            },
        },
    ),
    "mistral": ("pieces", {}),
    "llama2": (
        "pieces",
        {
            "pre_tokenizer": None,
            "normalizer": {"type": "Sequence", "normalizers": [{"type": "Prepend", "prepend": "▁"}, _SPACES]},
        },
    ),
    "gemma": (
        "pieces",
        {
            "normalizer": _SPACES,
            "pre_tokenizer": {
                "type": "Split",
                "pattern": {"String": " "},
                "behavior": "MergedWithPrevious",
                "invert": False,
            },
        },
    ),
    "by_words": (
        "pieces",
        {"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}},
    ),
    "bert": ("words", {}),
    "bert_cased": ("words", {"normalizer": _CASED}),
}
TEXT_COUNT = 1000
PIECES = [
    *["the", "model", "a", "of", "and", "to", "in", "is", "tensor", "layer"],
    *["The", "MODEL", "camelCaseWord", "snake_case", "don't", "I'LL", "we've", "it's"],
    *["0", "7", "42", "2024", "3.14159", "1,000,000", "٣٤", "½", "x=f(a)[0];"],
    *["...", "!?", "->", "#include", "<b>", '"quoted"', "—", "…", "€", "$5", "a/b\\c", "@_@"],
    *["naïve", "café", "ÉCOLE", "Straße", "İstanbul", "việc", "Привет", "ΟΔΟΣ"],
    *["你好", "世界。", "こんにちは", "がぎ", "한국어", "हिन्दी", "مرحبا", "שלום", "ไทย"],
    *["👩‍🚀", "🙂", "❤️", "e\u0301", "a\u0323\u0302", "\u1112\u1161\u11ab", "\u212b", "\uf900", "ﬁ", "▁"],
    *[
        "\u00a0",
        "\u3000",
        "\u200b",
        "\u00ad",
        "\ufeff",
        "\ue000",
        "\x1b",
        " ",
        " ",
        "  ",
        "    ",
        "\t",
        "\n",
        "\n\n",
        "\r\n",
    ],
    *["<|im_start|>", "<|im_end|>", "<|im_", "[SEP]", "<tool>"],
]


def varied_texts(count):
    draw = random.Random(0).random
    pick = lambda items: items[int(draw() * len(items))]  # noqa: E731
    return ["".join(pick(["", " ", " "]) + pick(PIECES) for _ in range(1 + index % 9)) for index in range(count)]


def digest(ids):
    return zlib.crc32(json.dumps(list(ids)).encode()) & 0xFFFF
