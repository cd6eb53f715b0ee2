"""Loops and branches as deep as they may be. If each level doubled the work, a limit would refuse them all."""

import numpy as np
import pytest
from control_flow_models import (
    indented,
    lite_model,
    lite_op,
    lite_subgraph,
    onnx_body,
    onnx_model,
    onnx_node,
    tensorflow_call,
    tensorflow_function,
    tensorflow_integers,
    tensorflow_model,
    torch_model,
)
from harness import convert, model, refusal, run_module
from harness.checker import check_report
from oversized import tensorflow_node

X = np.float32([1, 2])


def answer_of(path, flags=""):
    converted = convert(path, flags)
    (outputs,) = run_module(converted, [dict(zip(converted.inputs, [X, np.array(True)], strict=False))])
    return next(iter(outputs.values()))


def onnx_growing(depth):
    nodes = onnx_node("Identity", f"v{depth}", f"y{depth}")
    for n in range(depth, 0, -1):
        step = onnx_node("Concat", f"y{n},x", f"w{n}", axis=0) + onnx_node("Not", "c", f"on{n}")
        body = onnx_body(f"i{n} go{n} v{n}", f"on{n} w{n}", nodes, step)
        nodes = onnx_node("Loop", f",c,v{n - 1}" if n > 1 else ",c,x", f"y{n - 1 or ''}", {"body": body})
    return onnx_model(nodes)


def tensorflow_growing(depth):
    functions = [tensorflow_function("test", "xc", ["c"])]
    for n in range(1, depth + 1):
        inner = tensorflow_call("inner", "While", "x", "c", cond="test", body=f"body{n + 1}")
        nodes = [
            inner if n < depth else tensorflow_node("inner", "Identity", "x"),
            tensorflow_integers("axis", 0),
            tensorflow_node("longer", "ConcatV2", "inner:output:0", "x", "axis:output:0"),
            tensorflow_node("stop", "LogicalNot", "c"),
        ]
        functions.append(tensorflow_function(f"body{n}", "xc", ["longer:output:0", "stop:y:0"], *nodes))
    return tensorflow_model(tensorflow_call("last", "While", "x", "c", cond="test", body="body1"), *functions)


def lite_growing(depth):
    def body(n):
        inner = [lite_op("WHILE", [0, 1], [2, 3], 1, n + 2)] if n < depth else []
        longer = lite_op("CONCATENATION", [2 if inner else 0, 0], [4], 0)
        return lite_subgraph("fbfb", [4, 5], *inner, longer, lite_op("LOGICAL_NOT", [1], [5]))

    main = lite_subgraph("fb", [2], lite_op("WHILE", [0, 1], [2, 3], 1, 2))
    return lite_model(main, lite_subgraph("", [1]), *(body(n) for n in range(1, depth + 1)))


def torch_loops(depth, step):
    lines = []
    for _ in range(depth):
        lines = ["for i in range(n):", *indented([*lines, step])]
    return torch_model("n = int(torch.select(x, 0, 0))", "y = torch.clone(x)", *lines, "x = y")


def torch_growing(depth):
    return torch_loops(depth, "y = torch.cat([y, x], 0)")


@pytest.mark.parametrize(
    ("write", "depth", "flags"),
    [
        (onnx_growing, 64, ""),
        (tensorflow_growing, 62, ""),
        (lite_growing, 63, ""),
        (torch_growing, 64, "--inputShape x:2"),
    ],
)
def test_loops_whose_values_grow(write, depth, flags):
    np.testing.assert_array_equal(answer_of(write(depth), flags), np.tile(X, depth + 1))


def test_torch_loops_that_write_in_place():
    np.testing.assert_array_equal(answer_of(torch_loops(40, "y = torch.add_(y, x)"), "--inputShape x:2"), 41 * X)


def test_a_deep_torch_loop_still_sees_what_shares_elements():
    """From the second iteration on, the write to `a` changes `y`."""
    lines = ["a = torch.clone(x)", "for i in range(n):", "  a = torch.add_(a, x)", "  a = y"]
    for _ in range(3):
        lines = ["for j in range(n):", *indented(lines)]
    path = torch_model("n = int(torch.select(x, 0, 1))", "y = torch.clone(x)", *lines, "x = y")
    assert "may share its memory" in refusal(path, flags="--inputShape x:2")


@pytest.mark.parametrize(("trips", "depth"), [("", 40), ("two", 14)])
def test_onnx_loops_that_fill_sequences(trips, depth):
    """A known count is tried unrolled first."""
    nodes = onnx_node("Identity", "x", f"y{depth}")
    for n in range(depth, 0, -1):
        step = onnx_node("SequenceInsert", f"s{n},y{n}", f"t{n}") + onnx_node("Not", "c", f"on{n}")
        body = onnx_body(f"i{n} go{n} s{n}", f"on{n} t{n}", nodes, step)
        nodes = onnx_node("Loop", f"{trips},,empty", f"all{n}", {"body": body})
        nodes += onnx_node("ConcatFromSequence", f"all{n}", f"y{n - 1 or ''}", axis=0)
    start = [onnx_node("Constant", "", "two", value_int=2), onnx_node("SequenceConstruct", "x", "empty")]
    np.testing.assert_array_equal(answer_of(onnx_model(*start, nodes)), np.tile(X, depth + 1))


def test_tensorflow_branches_with_a_result_that_nobody_reads():
    depth = 60
    unknown = tensorflow_node("unread", "NoSuchOp", "x")
    functions = [tensorflow_function(f"then{depth}", "xc", ["y:y:0", "x"], tensorflow_node("y", "Neg", "x"))]
    functions.append(tensorflow_function("other", "xc", ["x", "unread:y:0"], unknown))

    def choice(name, n):
        return tensorflow_call(name, "If", "c", "x", "c", then_branch=f"then{n}", else_branch="other")

    functions += [tensorflow_function(f"then{n}", "xc", ["y:output:0", "x"], choice("y", n + 1)) for n in range(depth)]
    np.testing.assert_array_equal(answer_of(tensorflow_model(choice("last", 0), *functions)), -X)


@pytest.mark.parametrize("otherwise", ['ops.prim.RaiseException("no")', "x = torch.view(x, [7])"])
def test_torch_branches_whose_other_way_fails(otherwise):
    lines = []
    for _ in range(60):
        lines = ["if c:", *indented([*lines, "x = torch.add(x, 1)"]), "else:", f"  {otherwise}"]
    np.testing.assert_array_equal(answer_of(torch_model(*lines), "--inputShape x:2"), X + 60)


def test_made_up_count_lets_twenty_nested_loops_end():
    nodes = "y20 = Neg(v20)"
    for n in range(20, 0, -1):
        ports = f"(int64 i{n}, bool c{n}, float[2] v{n}) => (bool d{n}, float[2] y{n})"
        nodes = f'y{n - 1} = Loop(count, "", v{n - 1}) <body = b {ports} {{ d{n} = Identity(c{n})  {nodes} }}>'
    assert check_report(model(f"(float[2] v0, int64 count) => (float[2] y0) {{ {nodes} }}"))["verdict"] == "passed"
