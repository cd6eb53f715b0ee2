"""TFLite models against the interpreter's answers, which tests/fixtures/tflite/generate.py stored."""

import re
import runpy
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import convert, refusal, run_module, run_session

ROOT = Path(__file__).parents[2]
STORED = dict(np.load(ROOT / "tests/fixtures/tflite/cases.npz"))
PUBLISHED = runpy.run_path(str(ROOT / "tests/fixtures/tflite/published.py"))
ANSWERED = sorted({key.split("/")[0] for key in STORED if "/0/out/" in key})
NEED_A_MODULE = {
    "live_shapes",
    "long_sequence",
    "loops",
    "flex_lists",
    "flex_lstm",
    "cases",
    "int8_kernels_in_two_sessions",
}
# The interpreter rounds the activations of a dynamic-range model to 8 bits.
TOLERANCES = {"dynamic_range": 2e-2, "int8_network": 4e-2}


def under(prefix):
    return {key.removeprefix(prefix): value for key, value in STORED.items() if key.startswith(prefix)}


def model_file(name, edit=bytes):
    path = Path(f"{name}.tflite").resolve()
    path.write_bytes(edit(STORED[f"{name}/model"].tobytes()))
    return path


def assert_answers(name, actual, call=0):
    """A quantised result may be one step off."""
    wrong = []
    for output, expected in under(f"{name}/{call}/out/").items():
        got = actual[output]
        allowed = 1.001 * STORED.get(f"{name}/scale/{output}", 0)
        if expected.dtype.kind == "f":
            allowed += TOLERANCES.get(name, 1e-4) * np.abs(expected).max(initial=1e-3)
        if got.shape != expected.shape or (got.dtype.kind == "f") != (expected.dtype.kind == "f"):
            wrong.append(f"{output} is {got.dtype}{got.shape}, not {expected.dtype}{expected.shape}")
        elif not (error := np.abs(got.astype(np.float64) - expected).max(initial=0)) <= allowed:
            wrong.append(f"{output} is off by {error}, and may be by {allowed}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("name", [name for name in ANSWERED if not name.endswith("with_state")])
def test_model_gives_the_interpreters_answers(name):
    converted = convert(model_file(name))
    feeds = under(f"{name}/0/in/")
    assert list(converted.inputs) == list(feeds)
    assert converted.net.outputName == list(under(f"{name}/0/out/"))
    assert {table.dformat for table in converted.inputs.values()} == {"NHWC"}
    assert converted.remarks_on("needs-module-api") == (name in NEED_A_MODULE)
    for run in [run_module] if name in NEED_A_MODULE else [run_module, run_session]:
        assert_answers(name, run(converted, [feeds])[0])


@pytest.mark.parametrize("name", [name for name in ANSWERED if name.endswith("with_state")])
def test_state_starts_at_zero_and_is_fed_back(name):
    converted = convert(model_file(name))
    given = under(f"{name}/0/in/")
    state = {key: np.zeros(table.dims, np.float32) for key, table in converted.inputs.items() if key not in given}
    assert state and all(f"'{key}'" in converted.output for key in state)
    for call in range(4):
        [outputs] = run_module(converted, [under(f"{name}/{call}/in/") | state])
        assert_answers(name, outputs, call)
        state = {key: outputs[f"{key}_next"] for key in state}


@pytest.mark.skipif(not PUBLISHED["CORPUS"].exists(), reason="../shared/corpus is absent")
@pytest.mark.parametrize(("name", "tolerance"), PUBLISHED["CORPUS_MODELS"].items())
def test_published_model_gives_the_interpreters_answers(name, tolerance):
    converted = convert(PUBLISHED["CORPUS"] / f"{name}.tflite")
    first, *states = converted.inputs
    feeds = {key: np.zeros(converted.inputs[key].dims) for key in states}
    [outputs] = run_session(converted, [feeds | {first: PUBLISHED["pattern"](converted.inputs[first].dims)}])
    own = [values for key, values in outputs.items() if not key.endswith("_next")]
    for actual, expected in zip(own, under(f"corpus/{name}/").values(), strict=True):
        np.testing.assert_allclose(PUBLISHED["sampled"](actual), expected, atol=tolerance * np.abs(expected).max())


def test_a_sequence_can_carry_its_state_on_request():
    names = re.findall(r"state '(\w+)'", convert(model_file("long_sequence")).output)
    converted = convert(model_file("long_sequence"), ["--inputs", ",".join(names)])
    [(input_name, x)] = under("long_sequence/0/in/").items()
    [(output_name, expected)] = under("long_sequence/0/out/").items()
    [first] = run_module(converted, [{input_name: x[:, :25]} | {name: np.zeros((2, 4)) for name in names}])
    [second] = run_module(converted, [{input_name: x[:, 25:]} | {name: first[f"{name}_next"] for name in names}])
    np.testing.assert_allclose(second[output_name], expected[:, 25:], atol=1e-4)


def test_random_ops_have_their_distributions():
    [outputs] = run_module(convert(model_file("random")), [{}])
    uniform, normal = outputs.values()
    np.testing.assert_allclose([uniform.min(), uniform.mean(), uniform.max()], [0, 0.5, 1], atol=0.05)
    np.testing.assert_allclose([normal.mean(), normal.std()], [0, 1], atol=0.1)


def test_quantised_weights_stay_bytes():
    assert convert(model_file("dynamic_range")).size < 1.3 * STORED["dynamic_range/model"].size


# A GPU would ignore the grid that stands for one layer's clip at 1.
@pytest.mark.parametrize(("flags", "on_codes"), [("--backend cpu", 10), ("", 9)])
def test_a_full_integer_model_runs_on_codes(flags, on_codes):
    converted = convert(model_file("int8_kernels"), flags)
    described = {tensor.index for tensor in converted.net.extraTensorDescribe}
    layers = [op for op in converted.ops if op.type.startswith("Convolution")]
    assert len(layers) == 10
    assert sum({*op.inputIndexes, *op.outputIndexes} <= described for op in layers) == on_codes


@pytest.mark.parametrize(
    "flags", ["--skipPasses SelectInt8Kernels", "--fp16", "--weightQuantBits 4", "--saveExternalData"]
)
def test_a_full_integer_model_is_right_with_other_options(flags):
    [outputs] = run_module(convert(model_file("int8_kernels"), flags), [under("int8_kernels/0/in/")])
    assert_answers("int8_kernels", outputs)


def test_a_signature_names_the_inputs_and_outputs():
    converted = convert(model_file("signatures"), "--signature split")
    [outputs] = run_module(converted, [{"v": np.float32([1, 2, 3])}])
    assert {name: list(values) for name, values in outputs.items()} == {"low": [0, 1, 2], "high": [2, 3, 4]}


def test_input_shape_fixes_an_open_batch():
    [name] = under("appended_buffers/0/in/")
    assert list(convert(model_file("appended_buffers")).inputs[name].dims) == [-1, 8]
    assert list(convert(model_file("appended_buffers"), f"--inputShape {name}:3x8").inputs[name].dims) == [3, 8]


def test_weights_in_another_file():
    assert "weights.bin" in refusal(model_file("external"), "missing-external-data")
    Path("weights.bin").write_bytes(np.arange(7, dtype=np.float32).tobytes())
    refusal(model_file("external"), "damaged-file")
    Path("weights.bin").write_bytes(np.arange(9, dtype=np.float32).tobytes())
    [results] = run_module(convert(model_file("external")), [{"input_0": np.full((2, 3), 2.0)}])
    np.testing.assert_array_equal(*results.values(), np.arange(2, 8).reshape(2, 3) * 2)


def test_every_blocker_is_named_and_can_be_cut_off():
    output = refusal(model_file("unsupported"), "unsupported-op")
    for words in ("custom op MyLayer", "Flex op FlexZeta", "MULTINOMIAL", "shuffled weights", "--outputs ABS_1"):
        assert words in output
    converted = convert(model_file("unsupported"), "--outputs ABS_1")
    np.testing.assert_array_equal(run_module(converted, [{"input_0": -np.ones((2, 3))}])[0]["ABS_1"], np.ones((2, 3)))


def test_a_subgraph_that_calls_itself_is_refused():
    refusal(model_file("endless_calls"), "limit-exceeded")


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("encodings", lambda data: data[: len(data) // 2]),
        ("appended_buffers", lambda data: data[:-200]),
        ("encodings", lambda data: struct.pack("<I", 2**32 - 8) + data[4:]),
        ("encodings", lambda data: data.replace(b"\3\0\0\0\1\0\1", b"\3\0\0\0\1\0\7")),
    ],
    ids=["cut", "without its appended weights", "root", "sparse index"],
)
def test_a_damaged_file_is_refused(name, edit):
    refusal(model_file(name, edit), "damaged-file")
