import numpy as np
import pytest
from harness import check, floats, model, refusal

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
KERNELS = {"RNN": "RNN", "GRU": "RNNSequenceGRU", "LSTM": "LSTM"}
DIRECTIONS = ["forward", "reverse", "bidirectional"]
SIZES = [{"x": (7, 3, 5)}, {"x": (1, 1, 5)}, {"x": (2, 9, 5)}]


def recurrent(
    op, direction="forward", attributes="", inputs="float[T, N, 5] x", operands="", hidden=6, width=5, **more
):
    directions, rows = 1 + (direction == "bidirectional"), GATES[op] * hidden
    outputs = "y, h, c" if op == "LSTM" else "y, h"
    return model(
        f"""({inputs}) => ({outputs}) {{
            {outputs} = {op}<hidden_size = {hidden}, direction = "{direction}" {attributes}>(x, w, r, b {operands})
        }}""",
        w=floats(directions, rows, width) / width**0.5,
        r=floats(directions, rows, hidden, seed=1) / hidden**0.5,
        b=floats(directions, 2 * rows),
        **more,
    )


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_plain_recurrences_use_the_kernel(op, direction):
    check(recurrent(op, direction), SIZES, tolerance=1e-3)
    converted = check(recurrent(op, direction), SIZES, "--backend cpu", tolerance=1e-3)
    assert KERNELS[op] in converted.op_types
    assert not converted.remarks_on("needs-module-api")


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("time", [1, 3])
def test_initial_states(op, time):
    states = ["h0", "c0"] if op == "LSTM" else ["h0"]
    inputs = ", ".join([f"float[{time}, N, 5] x", *(f"float[2, N, 6] {name}" for name in states)])
    attributes = ", linear_before_reset = 1" if op == "GRU" else ""
    source = recurrent(op, "bidirectional", attributes, inputs, f', "", {", ".join(states)}')
    assert not check(source, tolerance=1e-3).remarks_on("needs-module-api")


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("time", ["T", "4"])
def test_lengths(op, time):
    source = recurrent(op, "bidirectional", inputs=f"float[{time}, N, 5] x, int32[N] n", operands=", n")
    check(source, {"x": (4, 4, 5), "n": [2, 4, 0, 1]}, tolerance=1e-3)


def test_full_lengths_keep_the_kernel():
    source = recurrent("LSTM", inputs="float[8, 2, 5] x", operands=", n", n=np.array([8, 8], np.int32))
    assert "LSTM" in check(source, tolerance=1e-3).op_types


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("RNN", 'activations = ["Relu", "Softsign"]'),
        ("RNN", 'activations = ["LeakyRelu", "Elu"], activation_alpha = [0.1, 0.7]'),
        ("GRU", 'activations = ["HardSigmoid", "Tanh", "Sigmoid", "ScaledTanh"], activation_alpha = [0.3, 0.8], '
                "activation_beta = [0.4, 1.2]"),
        ("GRU", "clip = 0.4"),
        ("GRU", "clip = 0.4, linear_before_reset = 1"),
        ("LSTM", "clip = 0.4"),
        ("LSTM", "input_forget = 1"),
    ],
)  # fmt: skip
def test_unusual_gates(op, attributes):
    check(recurrent(op, "bidirectional", f", {attributes}"), SIZES, tolerance=1e-3)


def test_peepholes():
    check(recurrent("LSTM", "bidirectional", operands=', "", "", "", p', p=floats(2, 18)), SIZES, tolerance=1e-3)


@pytest.mark.parametrize("op", ["GRU", "LSTM"])
def test_weights_can_be_quantised(op):
    source = recurrent(op, inputs="float[T, 1, 128] x", hidden=128, width=128)
    converted = check(source, {"x": (6, 1, 128)}, "--weightQuantBits 8", tolerance=2e-2)
    assert converted.size < 0.35 * source.ByteSize()


def test_weights_of_another_size_are_refused():
    assert "input weights" in refusal(recurrent("LSTM", width=4), "invalid-graph")


def test_a_large_batch_of_grus_becomes_a_loop():
    assert "While" in check(recurrent("GRU", inputs="float[6, 32, 5] x"), tolerance=1e-3).op_types


def test_the_sequence_may_have_an_unknown_rank():
    source = model(
        """(float[T, N, 5] given, bool keep) => (float[T, 1, N, 6] y) {
            x = If<then_branch = a () => (float[T, N, 5] same) { same = Identity(given) },
                   else_branch = b () => (float[M, 5] flat) { flat = Flatten<axis = 2>(given) }>(keep)
            y = RNN<hidden_size = 6>(x, w, r)
        }""",
        w=floats(1, 6, 5),
        r=floats(1, 6, 6),
    )
    check(source, {"keep": True}, tolerance=1e-3)


@pytest.mark.parametrize("op", GATES)
def test_a_constant_sequence_folds(op):
    assert set(check(recurrent(op, "bidirectional", inputs="", x=floats(9, 2, 5))).op_types) <= {"Identity"}
