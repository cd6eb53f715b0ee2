"""The check finds planted faults and names their nodes, and passes what is right."""

from pathlib import Path

import numpy as np
import pytest
from harness import convert, floats, model, reference, run_module
from harness.checker import check_report, codes_in, edited, run_check

TFLITE = np.load(Path(__file__).parents[1] / "fixtures/tflite/cases.npz")


def named(source):
    for node in source.graph.node:
        node.name = f"{node.output[0]}_node"
    return source


def network():
    return named(
        model(
            """(float[N, 3, 12, 12] x) => (y) {
                first = Conv<pads = [1, 1, 1, 1]>(x, w1)
                a = Relu(first)
                second = Conv<pads = [0, 1, 2, 1]>(a, w2)
                normed = BatchNormalization(second, scale, shift, shift, scale)
                b = Relu(normed)
                third = Conv(b, w3)
                y = MatMul(third, third)
            }""",
            w1=floats(16, 3, 3, 3),
            w2=floats(16, 16, 3, 3),
            w3=floats(6, 16, 1, 1),
            scale=floats(16, low=0.5),
            shift=floats(16),
        )
    )


def ops_of(net, kind):
    return [op for op in net["oplists"] if op["type"] == kind]


def convolution(net, place):
    return ops_of(net, "Convolution")[place]["main"]


def assert_blames(report, node):
    assert report["verdict"] == "failed"
    assert report["divergence"]["node"] == node
    assert [(found["code"], found["node"]) for found in report["diagnostics"]] == [("check-failed", node)]


@pytest.mark.parametrize(
    "flags", ["", "--saveExternalData", "--keepInputFormat=0", "--optimizeLevel 0", "--mergeSession"]
)
def test_a_right_file_passes(flags):
    report = check_report(network(), flags)
    assert (report["verdict"], report["against"], report["threshold"]) == ("passed", "source", 0.01)
    assert [(output["name"], output["passed"]) for output in report["outputs"]] == [("y", True)]
    assert report["outputs"][0]["error"] < 1e-5
    assert (report["divergence"], report["compression"], report["diagnostics"]) == (None, None, [])
    assert Path("checked.mnn").exists()


def test_a_failed_check_leaves_no_file():
    assert check_report(network(), "--threshold 1e-12")["verdict"] == "failed"
    assert not list(Path().glob("checked.mnn*"))


@pytest.mark.parametrize(("place", "node"), [(0, "first_node"), (1, "second_node"), (2, "third_node")])
def test_a_wrong_weight_is_found(place, node):
    def plant(net):
        convolution(net, place)["weight"][5] += 4

    assert_blames(check_report(network(), file=edited(convert(network()), plant)), node)


@pytest.mark.parametrize("pads", [[2, 1, 0, 1], [1, 0, 1, 2], [0, 1, 1, 2]])
def test_a_swapped_pad_is_found(pads):
    def plant(net):
        convolution(net, 1)["common"]["pads"] = pads

    assert_blames(check_report(network(), file=edited(convert(network()), plant)), "second_node")


def skip_conversion(net, place):
    conversion = ops_of(net, "ConvertTensor")[place]
    conversion.update(type="Identity", main_type="NONE")
    del conversion["main"]


def test_a_missing_layout_conversion_is_found():
    faulty = edited(convert(network()), lambda net: skip_conversion(net, -1))
    report = check_report(network(), file=faulty)
    assert_blames(report, "y_node")
    assert "layout conversion is missing" in report["diagnostics"][0]["message"]


def test_a_conversion_that_the_runtime_makes_itself_is_not_missed():
    def plant(net):
        skip_conversion(net, 0)
        skip_conversion(net, 0)

    assert check_report(network(), file=edited(convert(network()), plant))["verdict"] == "passed"


@pytest.mark.parametrize(("place", "words"), [(0, "reads it as packed"), (1, "left packed")])
def test_a_packed_op_needs_both_its_conversions(place, words):
    source = named(model("(float[1, 5, 4, 4] x) => (y) { y = PRelu(x, slopes) }", slopes=floats(5, 1, 1)))
    report = check_report(source, file=edited(convert(source), lambda net: skip_conversion(net, place)))
    assert_blames(report, "y_node")
    assert words in report["diagnostics"][0]["message"]


def test_a_fault_in_a_channels_last_model_is_found_in_each_layer():
    source = Path("int8.tflite")
    source.write_bytes(TFLITE["int8_network/model"].tobytes())
    converted = convert(source.resolve())
    assert check_report(source, file=converted)["verdict"] == "passed"
    blamed = []
    for place in range(converted.op_types.count("Convolution")):

        def plant(net, place=place):
            weights = convolution(net, place)["quanParameter"]
            weights["alpha"] = [-scale for scale in weights["alpha"]]

        blamed.append(check_report(source, file=edited(converted, plant))["divergence"]["node"])
    assert len(set(blamed)) == len(blamed) > 1


def branching():
    return named(
        model(
            """(float[4] x, bool c, int64 n) => (y) {
                chosen = If(c) <then_branch = a () => (float[4] t) { t = Sin(x) },
                                else_branch = b () => (float[4] e) { e = Cos(x) }>
                y = Loop(n, , chosen) <body = body (int64 i, bool on, float[4] v) => (bool still, float[4] next) {
                    still = Identity(on)
                    next = Atan(v)
                }>
            }"""
        )
    )


@pytest.mark.parametrize(("function", "node"), [("SIN", "t"), ("COS", "e"), ("ATAN", "next")])
def test_a_fault_in_either_branch_or_in_a_loop_is_found(function, node):
    def plant(net):
        for op in (op for body in net["subgraphs"] for op in body["nodes"]):
            if op.get("main", {}).get("opType") == function:
                op["main"]["opType"] = "EXP"

    assert_blames(check_report(branching(), file=edited(convert(branching()), plant)), node)


def test_a_fault_that_the_outputs_hide_is_a_warning():
    source = named(model("(float[8] x) => (y) { s = Sin(x)  y = Max(s, two) }", two=2.0))

    def plant(net):
        ops_of(net, "UnaryOp")[0]["main"]["opType"] = "COS"

    report = check_report(source, file=edited(convert(source), plant))
    assert report["verdict"] == "passed"
    assert [(found["severity"], found["node"]) for found in report["diagnostics"]] == [("warning", "s_node")]


def test_an_op_without_an_evaluation_is_not_checked():
    def plant(net):
        ops_of(net, "MatMul")[0]["type"] = "Svd"

    report = check_report(network(), file=edited(convert(network()), plant))
    assert (report["verdict"], codes_in(report)) == ("not-checked", ["not-checked"])
    assert "Svd" in report["diagnostics"][0]["message"]


def test_a_wrong_input_shape_fails():
    def plant(net):
        ops_of(net, "Input")[0]["main"]["dims"] = [-1, 12, 12, 3]

    assert check_report(network(), file=edited(convert(network()), plant))["verdict"] == "failed"


def test_a_file_of_another_model_fails():
    other = convert(model("(float[2] x) => (z) { z = Relu(x) }"))
    assert check_report(network(), file=other)["verdict"] == "failed"


def test_an_endless_loop_is_not_checked():
    source = model(
        """(int32[4] x) => (y) {
            y = Loop(, yes, x) <body = body (int64 i, bool on, int32[4] v) => (bool still, int32[4] w) {
                still = Identity(on)
                w = Identity(v)
            }>
        }""",
        yes=True,
    )
    report = check_report(source)
    assert report["verdict"] == "not-checked"
    assert "too many steps" in report["diagnostics"][0]["message"]
    assert Path("checked.mnn").exists()


def test_a_near_tie_passes():
    # Every channel is the same function, but for the rounding of the scale that is merged into its weights.
    factors = floats(16, 1, 1, low=1, high=3)
    source = named(
        model(
            "(float[1, 8, 6, 6] x) => (y) { c = Conv(x, w)  s = Mul(c, factors)  y = ArgMax<axis = 1>(s) }",
            w=floats(1, 8, 1, 1) / factors[..., None],
            factors=factors,
        )
    )
    report = check_report(source)
    assert report["verdict"] == "passed"
    assert report["outputs"][0]["error"] > 0
    assert [(found["severity"], found["node"]) for found in report["diagnostics"]] == [("note", "y_node")]


def test_a_decision_elsewhere_does_not_excuse_magnified_rounding():
    factors = floats(16, 1, 1, low=1, high=3)
    source = model(
        """(float[1, 8, 6, 6] x) => (y) {
            f = Floor(x)  sum = Add(f, x)  c = Conv(sum, w)  s = Mul(c, factors)  t = Tanh(s)  m = Mul(t, k)  y = Sin(m)
        }""",
        w=floats(16, 8, 1, 1) / 4,
        factors=factors,
        k=1e6,
    )
    assert check_report(source)["verdict"] == "not-checked"


@pytest.mark.parametrize(
    ("graph", "x", "culprit"),
    [
        ("(float[3] x) => (y) { y = Exp(x) }", np.float32([88.5, 0, 1]), "y"),
        ("(float[3] x) => (y) { r = Relu(x)  y = Cos(r) }", np.float32([-np.inf, 0, 1]), "r"),
        ("(float[3] x) => (y) { y = Abs(x) }", np.float32([np.nan, 0, 1]), "y"),
        ("(int64[3] x) => (y) { y = Add(x, x) }", np.int64([2**30 + 5, 0, 1]), "y"),
        ("(int64[3] x) => (y) { y = Neg(x) }", np.int64([-(2**31) - 5, 0, 1]), "y"),
        ("(float[3] x) => (y) { y = Cast<to = 7>(x) }", np.float32([-3e9, 0, 1]), "y"),
    ],
    ids=["exp", "relu", "abs", "sum", "input", "cast"],
)
def test_the_check_fails_just_where_the_runtime_is_wrong(graph, x, culprit):
    source = model(graph)
    converted = convert(source)
    (got,) = run_module(converted, [{"x": x}])
    is_right = np.allclose(got["y"], reference(source, {"x": x})["y"], rtol=1e-3, equal_nan=True)
    np.save("x.npy", x)
    report = check_report(source, "--checkInputs x.npy", converted)
    assert report["verdict"] == ("passed" if is_right else "failed")
    assert is_right or report["divergence"]["node"] == culprit


def test_values_that_the_model_drops_are_no_fault():
    # As T5 sorts distances into buckets: the logarithm of 0 becomes an integer that is never selected.
    source = model(
        """(int64[16] n) => (y) {
            f = Cast<to = 1>(n)  l = Log(f)  i = Cast<to = 7>(l)  far = Add(i, two)
            near = Less(n, two)  y = Where(near, n, far)
        }""",
        two=np.int64(2),
    )
    report = check_report(source)
    assert (report["verdict"], report["diagnostics"]) == ("passed", [])


def test_a_query_whose_keys_are_all_masked_passes():
    text = "(float[1, 2, 9, 4] q, bool[9, 9] m) => (y) { y = Attention(q, q, q, m) }"
    np.save("m.npy", np.tri(9, k=-1, dtype=bool))
    assert check_report(model(text, opset=23), "--checkInputs m.npy")["verdict"] == "passed"


def test_random_ops_pass():
    source = model("(float[3, 4] x) => (y) { n = RandomNormalLike(x)  u = RandomUniformLike(x)  y = Sum(x, n, u) }")
    assert check_report(source)["verdict"] == "passed"


@pytest.mark.parametrize("bits", [8, 4])
def test_a_fault_under_compression_is_found(bits):
    def plant(net):
        convolution(net, 1)["common"]["pads"] = [2, 1, 0, 1]

    faulty = edited(convert(network(), f"--weightQuantBits {bits}"), plant)
    assert_blames(check_report(network(), file=faulty), "second_node")


def test_a_model_without_weights_is_not_checked():
    assert check_report(network(), "--benchmarkModel")["verdict"] == "not-checked"


def test_an_mnn_file_is_a_source_too():
    report = check_report(convert(network()).path, "--weightQuantBits 8 --threshold 0.05")
    assert report["verdict"] == "passed"
    assert report["compression"]["error"] > 0


def test_activations_beyond_fp16_are_a_warning():
    source = named(
        model("(float[64] x) => (y) { a = Mul(x, k)  b = Add(a, x)  big = Mul(a, b)  y = Sqrt(big) }", k=900.0)
    )
    report = check_report(source)
    assert report["verdict"] == "passed"
    assert [(found["code"], found["node"]) for found in report["diagnostics"]] == [("half-overflow", "big_node")]


def test_a_negative_threshold_is_a_wrong_call():
    assert run_check(network(), "--threshold=-1")[0] == 2
