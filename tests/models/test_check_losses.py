"""What compression and approximations cost is held to the threshold, and told in the names of the user's model."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import convert, floats, model
from harness.checker import check_report, codes_in, run_check
from test_check import TFLITE, named, network

CONVOLUTIONS = {"first_node", "second_node", "third_node"}


def names_in(layers):
    return {layer["name"] for layer in layers}


@pytest.mark.parametrize(
    ("flags", "least", "most"),
    [
        ("--fp16", 1e-5, 1e-2),
        ("--weightQuantBits 8 --saveExternalData", 1e-3, 5e-2),
        ("--weightQuantBits 4 --weightQuantBlock 16 --weightQuantScaleBit 16 --hqq", 1e-2, 1),
        ("--weightQuantBits 2", 1e-1, 10),
    ],
)
def test_compression_is_held_to_the_threshold(flags, least, most):
    failed = check_report(network(), f"{flags} --threshold {least}")
    assert not list(Path().glob("checked.mnn*"))
    assert (failed["verdict"], failed["cause"], failed["divergence"]) == ("failed", "compression", None)
    assert (codes_in(failed), failed["outputs"][0]["passed"]) == (["check-failed"], False)
    (error,) = failed["diagnostics"]
    assert all(words in error["message"] for words in ["compression", *CONVOLUTIONS])
    assert "threshold" in error["hint"]

    passed = check_report(network(), f"{flags} --threshold {most}")
    assert (passed["verdict"], passed["cause"], passed["diagnostics"]) == ("passed", None, [])
    assert passed["compression"] == failed["compression"]
    assert least < passed["compression"]["error"] == passed["outputs"][0]["error"] < most
    layers = passed["compression"]["layers"]
    assert names_in(layers) == CONVOLUTIONS
    assert layers == sorted(layers, key=lambda layer: -layer["error"])


def test_an_existing_file_is_known_to_be_compressed():
    assert check_report(network(), file=convert(network(), "--weightQuantBits 3"))["cause"] == "compression"


def test_a_decision_that_compression_changes_is_no_near_tie():
    source = model("(float[1, 8, 6, 6] x) => (y) { c = Conv(x, w)  y = ArgMax<axis = 1>(c) }", w=floats(16, 8, 1, 1))
    assert check_report(source, "--weightQuantBits 2")["cause"] == "compression"


def test_compression_of_a_pruned_layer_is_no_fault():
    weights = floats(8, 4096, 1, 1, low=-0.7) * (floats(8, 4096, 1, 1, seed=1) > 0.9)
    source = model("(float[1, 4096, 2, 2] x) => (y) { a = Sigmoid(x)  y = Conv(a, w) }", w=weights)
    assert check_report(source, "--weightQuantBits 4 --threshold 0.001")["cause"] == "compression"


@pytest.mark.parametrize("flags", ["", "--skipPasses SelectInt8Kernels"])
def test_own_scales_cost_accuracy_and_are_no_fault(flags):
    ends = {"input": [{"name": "x", "scales": [0.02]}], "output": [{"name": "a", "scales": [0.01]}]}
    layer = {"opName": "first_node", "weight": [{"bits": 8, "scales": [0.008]}], **ends}
    Path("scales.json").write_text(json.dumps({"algo": [{"type": "QUANTIZE", "quantParams": {"layer": [layer]}}]}))
    report = check_report(network(), f"--compressionParamsFile scales.json {flags}")
    assert (report["verdict"], report["cause"]) == ("failed", "compression")
    assert report["compression"]["layers"][0]["name"] == "first_node"


def test_the_gelu_approximation_is_held_to_the_threshold():
    text = "(float[256] x) => (y) { g = Gelu(x)  m = Mul(g, k)  y = Sin(m) }"
    source = named(model(text, k=1000.0, opset=20))
    report = check_report(source, "--useGeluApproximation")
    assert (report["verdict"], report["cause"], report["compression"]) == ("failed", "approximation", None)
    assert names_in(report["approximation"]["layers"]) == {"g_node"}
    (error,) = report["diagnostics"]
    assert "g_node" in error["message"]
    assert "useGeluApproximation" in error["hint"]
    assert check_report(source, "--useGeluApproximation=0")["verdict"] == "passed"


def layers_in_bodies():
    source = model(
        """(float[3, 16] x, bool c, int64 n) => (y) {
            y = If(c) <
                then_branch = a () => (float[3, 16] t) {
                    p = MatMul(x, w1)  q = Add(p, b)  r = Tanh(q)
                    t = Loop(n, , r) <body = g (int64 i, bool on, float[3, 16] v) => (bool still, float[3, 16] next) {
                        still = Identity(on)
                        s = MatMul(v, w2)
                        next = Sin(s)
                    }>
                },
                else_branch = b () => (float[3, 16] e) { e = Cos(x) }>
        }""",
        w1=floats(16, 16),
        w2=floats(16, 16, seed=1),
        b=floats(16),
    )
    branch = source.graph.node[0].attribute[0].g
    branch.node[0].name = "encoder"
    branch.node[-1].attribute[0].g.node[1].name = "recurrence"
    return source


@pytest.mark.parametrize("flags", ["--weightQuantBits 4", "--fp16 --threshold 1"])
def test_layers_in_bodies_have_the_users_names(flags):
    _, printed = run_check(layers_in_bodies(), flags)
    assert names_in(printed["check"]["compression"]["layers"]) == {"encoder", "recurrence"}
    assert printed["check"]["divergence"] is None


@pytest.mark.parametrize(("make", "names"), [(layers_in_bodies, {"encoder", "recurrence"}), (network, CONVOLUTIONS)])
def test_the_conversions_report_has_the_users_names(make, names):
    _, printed = run_check(make(), "--weightQuantBits 8 --threshold 1")
    assert names_in(printed["report"]["compression"]["largestErrors"]) == names


def test_a_model_without_weights_is_not_called_compressed():
    source = model("(float[8] x) => (y) { y = Sin(x) }")
    assert check_report(source, "--fp16")["compression"] is None


def test_what_the_source_had_quantised_is_not_called_compressed():
    source = Path("int8.tflite")
    source.write_bytes(TFLITE["int8_network/model"].tobytes())
    report = check_report(source, "--weightQuantBits 4")
    assert (report["verdict"], report["compression"]) == ("passed", None)


def test_only_the_layers_that_were_compressed_are_listed():
    source = named(
        model(
            """(float[1, 16, 4, 4] x) => (y) {
                w1 = DequantizeLinear(codes, scale)  kept = Conv(x, w1)  a = Tanh(kept)  y = Conv(a, w2)
            }""",
            codes=np.int8(floats(16, 16, 1, 1) * 127),
            scale=0.01,
            w2=floats(16, 16, 1, 1),
        )
    )
    assert names_in(check_report(source, "--weightQuantBits 4")["compression"]["layers"]) == {"y_node"}
