"""If, Loop, Scan, sequences, optionals and model-local functions."""

import numpy as np
import pytest
from harness import check, floats, model, refusal

TRIPS = [{"n": np.array(count)} for count in (3, 0, 1)]
SOME_TRIPS = [{"n": np.array(count)} for count in (3, 1)]
BOTH_WAYS = [{"c": np.array(value)} for value in (True, False)]


def loop(carried, results, nodes):
    """A body whose counter is `i`, and that never stops early."""
    return f"body = b (int64 i, bool go, {carried}) => (bool on, {results}) {{ on = Identity(go) {nodes} }}"


def test_branches_read_outer_values_and_differ_in_shape():
    source = model(
        """(bool c, float[N, 4] x) => (float[?, ?] y) { r = Relu(x)
            y = If(c) <then_branch = t () => (float[?, ?] a) { a = MatMul(r, w) },
                       else_branch = e () => (float[?, ?] b) { b = Concat<axis = 0>(x, r) }> }""",
        w=floats(4, 2),
    )
    assert check(source, BOTH_WAYS).remarks_on("needs-module-api")


def test_a_condition_on_a_fixed_size_selects_its_branch():
    source = model(
        """(float[N, 4] x) => (float[?, ?] y) { s = Shape<start = 1>(x)  c = Equal(s, four)
            y = If(c) <then_branch = t () => (float[?, ?] a) { a = Neg(x) },
                       else_branch = e () => (float[?, ?] b) { b = Abs(x) }> }""",
        four=[4],
    )
    assert "While" not in check(source).op_types


def test_a_rank_that_a_branch_loses_comes_back_at_a_convolution():
    source = model(
        """(float[N, 4, T] x) => (float[N, 2, 1] y) { s = Shape<start = 2>(x)  c = Equal(s, one)
            flat = If(c) <then_branch = t () => (float[] a) { a = Squeeze(x, last) },
                          else_branch = e () => (float[] b) { b = Identity(x) }>
            u = Unsqueeze(flat, last)  y = Conv(u, w) }""",
        one=[1],
        last=[-1],
        w=floats(2, 4, 1),
    )
    check(source, [{"x": (2, 4, 1)}, {"x": (1, 4, 1)}])


def test_a_loop_carries_grows_and_stacks():
    body = loop(
        "float[2] a, float[?] g",
        "float[2] a2, float[?] g2, float[2] row",
        "a2 = Mul(a, x)  g2 = Concat<axis = 0>(g, a2)  row = Neg(a)",
    )
    text = f"""(int64 n, float[2] x) => (float[2] p, float[?] all, float[?, 2] rows) {{
        p, all, rows = Loop(n, "", x, x) <{body}> }}"""
    check(model(text), TRIPS)


def test_a_loop_stops_on_its_condition():
    source = model(
        """(float x) => (float y, int64[?] steps) { start = Less(x, limit)
            y, steps = Loop("", start, x) <body = b (int64 i, bool go, float a) => (bool on, float a2, int64 step) {
                a2 = Add(a, a)  on = Less(a2, limit)  step = Identity(i) }> }""",
        limit=20.0,
    )
    check(source, [{"x": np.array(value)} for value in (1.5, 11, 30)])


def test_nested_bodies_reach_the_outermost_scope():
    branch = """a2 = If(c) <then_branch = t () => (float[2] u) { u = Add(a, w) },
                            else_branch = e () => (float[2] v) { v = Mul(a, x) }>"""
    inner = f"body = b (int64 j, bool g, float[2] a) => (bool o, float[2] a2) {{ o = Identity(g) {branch} }}"
    outer = loop("float[2] s", "float[2] s2", f's2 = Loop(i, "", s) <{inner}>')
    text = f'(int64 n, bool c, float[2] x) => (float[2] y) {{ y = Loop(n, "", x) <{outer}> }}'
    check(model(text, w=floats(2)), [{**trips, **way} for trips in TRIPS for way in BOTH_WAYS])


@pytest.mark.parametrize(
    "attributes",
    [
        "scan_input_axes = [0]",
        "scan_input_axes = [1], scan_input_directions = [1]",
        "scan_input_axes = [-1], scan_output_axes = [-1], scan_output_directions = [1]",
    ],
)
def test_scan(attributes):
    text = f"""(float[3] h, float[T, U] x) => (float[3] last, float[?, ?] all) {{
        last, all = Scan(h, x) <num_scan_inputs = 1, {attributes},
            body = b (float[3] s, float[3] e) => (float[3] s2, float[3] o) {{ s2 = Sub(e, s)  o = Tanh(s2) }}> }}"""
    check(model(text))


def test_the_first_scan_has_a_batch_and_lengths():
    text = """(int64[2] lengths, float[2, 3] h, float[2, 4, 3] x) => (float[2, 3] last, float[2, 4, 3] all) {
        last, all = Scan(lengths, h, x) <num_scan_inputs = 1, directions = [1],
            body = b (float[3] s, float[3] e) => (float[3] s2, float[3] o) { s2 = Sub(e, s)  o = Tanh(s2) }> }"""
    check(model(text, opset=8), {"lengths": np.array([4, 2])})


@pytest.mark.parametrize("joining", ["axis = 0", "axis = 1", "axis = -1, new_axis = 1"])
def test_a_loop_fills_a_sequence(joining):
    body = loop("seq(float) s", "seq(float) s2", "f = Cast<to = 1>(i)  e = Add(x, f)  s2 = SequenceInsert(s, e)")
    text = f"""(int64 n, float[N, 2] x) => (float[] y, int64 count) {{ empty = SequenceEmpty()
        list = Loop(n, "", empty) <{body}>  y = ConcatFromSequence<{joining}>(list)  count = SequenceLength(list) }}"""
    check(model(text), SOME_TRIPS)


def test_a_loop_reads_the_tensors_of_many_sizes_that_it_appends():
    nodes = "tail = SequenceAt(s, last)  e = Concat<axis = 1>(tail, x)  s2 = SequenceInsert(s, e)"
    text = f"""(int64 n, float[2, 2] x) => (float[2, ?] y) {{ first = SequenceConstruct(x)
        list = Loop(n, "", first) <{loop("seq(float[2, ?]) s", "seq(float[2, ?]) s2", nodes)}>
        y = ConcatFromSequence<axis = 1>(list) }}"""
    check(model(text, last=-1), TRIPS)


def test_a_short_loop_over_a_sequence_is_unrolled():
    nodes = "s2 = SequenceInsert(s, a)  a2 = Unsqueeze(a, front)  row = Cast<to = 1>(i)"
    body = loop("seq(float[]) s, float[] a", "seq(float[]) s2, float[] a2, float row", nodes)
    text = f"""(float[2] x) => (float[] y, float[] z, float[3] rows) {{ empty = SequenceEmpty()
        list, y, rows = Loop(three, "", empty, x) <{body}>  z = SequenceAt(list, one) }}"""
    x = floats(2)
    expected = {"y": x[None, None, None], "z": x[None], "rows": np.float32([0, 1, 2])}
    assert "While" not in check(model(text, three=3, one=1, front=[0]), {"x": x}, expected=expected).op_types


def test_a_loop_reads_a_sequence_that_starts_empty():
    nodes = """first = Equal(i, zero)  s2 = SequenceInsert(s, x)
        a2 = If(first) <then_branch = t () => (float[?] u) { u = Neg(a) },
                        else_branch = e () => (float[?] v) { v = ConcatFromSequence<axis = 0>(s) }>"""
    body = loop("seq(float[2]) s, float[?] a", "seq(float[2]) s2, float[?] a2", nodes)
    text = f"""(int64 n, float[2] x) => (float[?] y) {{ empty = SequenceEmpty()
        list, y = Loop(n, "", empty, x) <{body}> }}"""
    check(model(text, zero=0), TRIPS)


def test_sequence_positions_may_come_at_run_time():
    source = model(
        """(int64 p, float[1, 2] a, float[2, 2] b, float[N, 2] c) => (float[?, 2] y, float[?, 2] z) {
            s = SequenceConstruct(a, b, a)  t = SequenceInsert(s, c, p)  u = SequenceErase(t, one)
            y = ConcatFromSequence<axis = 0>(u)  z = SequenceAt(u, p) }""",
        one=1,
    )
    check(source, [{"p": np.array(position)} for position in (0, 2, -1, -3)])


@pytest.mark.parametrize("split", ["<axis = 1, keepdims = 0>(x)", "<axis = 1>(x)", "<axis = 1>(x, two)"])
def test_an_open_axis_is_split_and_mapped(split):
    text = f"""(float[2, T] x) => (float[] y, float[] z) {{ s = SplitToSequence{split}
        m = SequenceMap(s) <body = b (float[] e) => (float[] r) {{ r = Mul(e, e) }}>
        y = ConcatFromSequence<axis = -1>(m)  z = SequenceAt(s, last) }}"""
    check(model(text, two=2, last=-1), [{"x": (2, 5)}, {"x": (2, 2)}])


def test_an_optional_leaves_a_branch():
    text = """(bool c, float[2] x) => (bool has, float[2] y) {
        o = If(c) <then_branch = t () => (optional(float[2]) a) { n = Neg(x)  a = Optional(n) },
                   else_branch = e () => (optional(float[2]) b) { b = Optional<type = float[2]>() }>
        has = OptionalHasElement(o)
        y = If(has) <then_branch = t () => (float[2] u) { u = OptionalGetElement(o) },
                     else_branch = e () => (float[2] v) { v = Abs(x) }> }"""
    check(model(text), BOTH_WAYS)


def test_a_sequence_cannot_be_an_output():
    assert "'s'" in refusal(model("(float[2] x) => (seq(float) s) { s = SequenceConstruct(x) }"), "unsupported-type")


def with_functions(graph, *functions):
    opsets = 'opset_import: ["" : 18, "local" : 1]'
    definitions = "".join(f'<domain: "local", {opsets}> {function}' for function in functions)
    return model(f"<ir_version: 10, {opsets}> graph {graph} {definitions}")


def test_functions_pass_attributes_and_absent_inputs_on():
    source = with_functions(
        "(float[N, 4] x) => (float[N, 4] y) { t = local.Outer<slope = 0.5>(x)  y = local.Outer(t) }",
        "Inner <alpha> (x, low) => (y) { t = LeakyRelu<alpha: float = @alpha>(x)  y = Clip(t, low) }",
        "Outer <slope: float = 2.0> (x) => (y) { t = local.Inner<alpha: float = @slope>(x)  y = local.Inner(t) }",
    )
    x = floats(3, 4)
    check(source, {"x": x}, expected={"y": np.where(x < 0, x * 0.5 * 0.01 * 2 * 0.01, x)})


def test_a_function_that_calls_itself_is_refused():
    source = with_functions("(float[2] x) => (float[2] y) { y = Neg(x) }", "F (x) => (y) { y = local.G(x) }")
    source.functions[0].node[0].op_type = source.graph.node[0].op_type = "F"
    source.graph.node[0].domain = "local"
    refusal(source, "limit-exceeded")


def test_functions_cannot_expand_without_bound():
    doubling = [f"F{n} (x) => (y) {{ t = local.F{n + 1}(x)  y = local.F{n + 1}(t) }}" for n in range(40)]
    source = with_functions(
        "(float[2] x) => (float[2] y) { y = Neg(x) }", *doubling, "F40 (x) => (y) { y = Identity(x) }"
    )
    source.graph.node[0].domain, source.graph.node[0].op_type = "local", "F0"
    refusal(source, "limit-exceeded")
