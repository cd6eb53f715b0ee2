"""What the programs in tests/pipelines ask of the converter, on models that need none of them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import convert, floats, model, relative_error, run_module
from harness.converter import tomnn
from mnn_files import network
from offline_quantizer import answers, int8_convolutions, quantized, write_pictures

WIDTH, HEADS, HEAD_SIZE = 32, 2, 16
LINEARS = {name: floats(WIDTH, WIDTH, seed=name) / 4 for name in "qkvo"}


@pytest.mark.parametrize("flags", ["", "--fp16", "--weightQuantBits 8"])
def test_json_in_the_label_comes_back_from_the_runtime(flags):
    label = json.dumps({"names": {0: 'a "b" \\ é 猫'}, "args": "--fp16=0 -f x", "pad": "x" * 5000}, ensure_ascii=False)
    path = convert(network(), ["--bizCode", label, *flags.split()]).path
    info = "MNN.nn.load_module_from_file(sys.argv[1], [], []).get_info()"
    script = f"import sys, MNN; assert {info}['bizCode'] == sys.argv[2]"
    subprocess.run([sys.executable, "-c", script, path, label], check=True, capture_output=True)


def test_the_offline_quantiser_finds_ops_by_name():
    source = model(
        """(float[1, 3, 16, 16] x) => (y) {
            a = Conv<pads = [1, 1, 1, 1]>(x, w, bias)  b = Clip(a, low, high)
            c = Conv<group = 16, pads = [1, 1, 1, 1]>(b, v, bias)  d = Clip(c, low, high)
            e = Conv(d, u)  f = Add(e, b)  y = Conv(f, u)
        }""",
        w=floats(16, 3, 3, 3) / 4,
        v=floats(16, 1, 3, 3) / 2,
        u=floats(16, 16, 1, 1) / 4,
        bias=floats(16),
        low=0.0,
        high=6.0,
    )
    pictures = write_pictures(8, 16)
    converted = convert(source)
    last = [op.name for op in converted.ops if op.type == "Convolution"][-1]
    result = quantized(converted, 16, skip_quant_op_names=[last])
    assert list(int8_convolutions(result).values()) == [True, True, True, False]
    assert relative_error(answers(result, pictures), answers(converted, pictures)) < 0.1


def language_layer():
    """As MNN-LLM's exporter writes one, with the wrong rank that it declares for the attention's result."""
    linear = '{0} = LlmExporter.FakeLinear<in_features = 32, out_features = 32, has_bias = 0, name = "{0}">({1})'.format
    return model(
        f"""<ir_version: 8, opset_import: ["" : 15, "LlmExporter" : 1]>
        layer (float[S, 1, 32] x, float[1, 1, S, S] mask, float[1, S, 1, 16] cos, float[1, S, 1, 16] sin)
            => (float[?, ?, ?, ?] y) <float[1, S, 2, 32] mixed, float[1, S, 2, 32] o> {{
            rows = Reshape(x, flat)  {linear("q", "rows")}  {linear("k", "rows")}  {linear("v", "rows")}
            queries = Reshape(q, split)  keys = Reshape(k, split)  values = Reshape(v, split)
            tq, tk = LlmExporter.FusedRoPE<num_head = 2, kv_num_head = 2, head_dim = 16>(queries, keys, cos, sin)
            mixed = LlmExporter.FusedAttention<kv_cache = 0>(tq, tk, values, mask)  {linear("o", "mixed")}
            sum = Add(rows, o)  squares = Mul(sum, sum)  mean = ReduceMean<axes = [-1]>(squares)
            safe = Add(mean, epsilon)  root = Sqrt(safe)  unit = Div(sum, root)  y = Mul(unit, gain)
        }}""",
        flat=[1, -1, WIDTH],
        split=[1, -1, HEADS, HEAD_SIZE],
        epsilon=1e-6,
        gain=floats(WIDTH),
    )


def defined_layer(x, mask, cos, sin):
    def heads(name):
        return (x[:, 0] @ LINEARS[name].T).reshape(-1, HEADS, HEAD_SIZE)

    def turned(rows):
        first, second = np.split(rows, 2, -1)
        return rows * cos[0] + np.concatenate([-second, first], -1) * sin[0]

    weights = np.exp(np.einsum("qhd,khd->hqk", turned(heads("q")), turned(heads("k"))) / 4 + mask[0])
    mixed = np.einsum("hqk,khd->qhd", weights / weights.sum(-1, keepdims=True), heads("v"))
    total = x[:, 0] + mixed.reshape(-1, WIDTH) @ LINEARS["o"].T
    return (total / np.sqrt((total**2).mean(-1, keepdims=True) + 1e-6) * floats(WIDTH))[None]


def real_ops(custom, names, weights):
    """Reads each number of an attribute, default or not, and notes where it puts the weights."""
    settings = {entry["key"]: entry.get("s", entry["i"]) for entry in custom["main"]["attr"]}
    kind = custom["main"]["type"]
    if kind == "FusedRoPE":
        sizes = {key: settings[key] for key in ("num_head", "kv_num_head", "head_dim")}
        return [custom | {"type": "RoPE", "main_type": "RoPEParam", "main": sizes | {"rope_cut_head_dim": HEAD_SIZE}}]
    if kind == "FusedAttention":
        return [
            custom | {"type": "Attention", "main_type": "AttentionParam", "main": {"kv_cache": settings["kv_cache"]}}
        ]
    assert settings["has_bias"] == 0
    place = [weights.tell(), weights.write(LINEARS[settings["name"]].tobytes()), weights.write(bytes(4 * WIDTH))]
    steps = [
        ("Reshape", "Reshape", {"dims": [-1, WIDTH, 1, 1]}),
        ("ConvertTensor", "TensorConvertInfo", {"dest": "NC4HW4"}),
        ("Convolution", "Convolution2D", {"common": {"inputCount": WIDTH, "outputCount": WIDTH}, "external": place}),
        ("ConvertTensor", "TensorConvertInfo", {"dest": "NCHW"}),
        ("Reshape", "Reshape", {"dims": [1, -1, WIDTH]}),
    ]
    links = [*custom["inputIndexes"], *range(len(names), len(names) + 4), *custom["outputIndexes"]]
    names += [f"{settings['name']}/{step}" for step in range(4)]
    return [
        {"type": kind, "main_type": table, "main": main, "inputIndexes": [links[i]], "outputIndexes": [links[i + 1]]}
        for i, (kind, table, main) in enumerate(steps)
    ]


def assembled_layer():
    """The exporter's steps before its last."""

    def step(*arguments):
        done = tomnn(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr

    onnx.save(language_layer(), "llm.onnx")
    flags = ["--allowCustomOp", "--transformerFuse", "--saveExternalData", "--transformerFuseC4=1"]
    step("-f", "ONNX", "--modelFile", "llm.onnx", "--MNNModel", "llm.mnn", *flags)
    step("-f", "MNN", "--modelFile", "llm.mnn", "--JsonFile", "llm.mnn.json")
    tree = json.loads(Path("llm.mnn.json").read_text())
    with open("llm.mnn.weight", "r+b") as weights:
        weights.write(b"no op refers to this")
        ops = [real_ops(op, tree["tensorName"], weights) if op["type"] == "Extra" else [op] for op in tree["oplists"]]
    Path("llm.mnn.json").write_text(json.dumps(tree | {"oplists": [op for group in ops for op in group]}))
    step("-f", "JSON", "--modelFile", "llm.mnn.json", "--MNNModel", "llm.mnn", "--transformerFuseC4=1")
    return Path("llm.mnn").resolve()


def test_a_language_model_is_assembled_and_packed_with_its_offsets_kept():
    path = assembled_layer()
    weights = Path("llm.mnn.weight").read_bytes()
    unpacked = convert(path, "--transformerFuseC4=0")
    assert "transformerFuseC4" in unpacked.output

    for _ in range(2):
        result = convert(path, "-f MNN --optimizeLevel=1 --transformerFuseC4=1")
        path = result.path
        assert result.weight_path.read_bytes() == weights
        assert (result.op_types.count("ConvertTensor"), unpacked.op_types.count("ConvertTensor")) == (3, 6)

    feed_sets = []
    for length in (5, 1):
        angles = np.tile(floats(1, length, 1, HEAD_SIZE // 2), 2)
        mask = np.float32(np.triu(np.full((1, 1, length, length), -1e30), 1))
        feed_sets.append({"x": floats(length, 1, WIDTH), "mask": mask, "cos": np.cos(angles), "sin": np.sin(angles)})
    for feeds, actual in zip(feed_sets, run_module(result, feed_sets), strict=True):
        np.testing.assert_allclose(actual["y"], defined_layer(**feeds), atol=1e-3)
