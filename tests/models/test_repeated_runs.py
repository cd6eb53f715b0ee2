"""A loaded Module is as right on later inputs as on its first, also where it skips a branch in between."""

import numpy as np
import pytest
from harness import check, convert, floats, model, reference
from harness.arm import runs_on_arm
from harness.checks import compare
from harness.gpu import GPUS, run_on_gpu
from harness.mnn_build import needs_mnn_build


def choice(result, condition, then, otherwise):
    return f"""{result} = If({condition}) <
        then_branch = t () => (float[] {result}_t) {{ {result}_t = {then} }},
        else_branch = e () => (float[] {result}_e) {{ {result}_e = {otherwise} }}>"""


def loop(result, count, first, nodes):
    return f"""{result} = Loop({count}, yes, {first}) <
        body = b (int64 {result}_i, bool {result}_go, float[] {result}_s)
                => (bool {result}_on, float[] {result}_next) {{
            {result}_on = Identity({result}_go)  {nodes}
        }}>"""


# The casts come from another backend than the sums that read them.
ALTERNATING = f"""f = Cast<to = 1>(y_i)  r = Mod(y_i, two)  odd = Cast<to = 9>(r)
    {choice("y_next", "odd", "Add(y_s, f)", "Sub(x, f)")}"""
SKIPPED = (
    f"""f = Cast<to = 1>(y_i)  r = Mod(y_i, two)  {loop("y_next", "r", "y_s", "y_next_next = Add(y_next_s, f)")}"""
)
GRAPHS = {
    "a branch reads an input": choice("y", "c", "Neg(x)", "Abs(x)"),
    "a branch reads a result": f"v = Tanh(x)  {choice('w', 'c', 'Neg(v)', 'Abs(v)')}  y = Tanh(w)",
    "a branch reads a branch": f"{choice('w', 'c', 'Neg(x)', 'Abs(x)')}  {choice('y', 'c', 'Exp(w)', 'Sin(w)')}",
    "a loop that may not run stacks its results": """last, y = Loop(n, yes, x) <
        body = b (int64 i, bool go, float[N, 3] s) => (bool on, float[N, 3] next, float[N, 3] seen) {
            on = Identity(go)  next = Add(s, x)  seen = Neg(next)
        }>""",
    "a loop takes its branches in turn": loop("y", "n", "x", ALTERNATING),
    "a loop skips an inner one": loop("y", "n", "x", SKIPPED),
}
SAME_SIZE = [(True, 2), (True, 2), (False, 2), (True, 2), (False, 2), (False, 2)]
CHANGING_SIZES = [(True, 2), (False, 3), (True, 2), (False, 2), (True, 2), (False, 3), (False, 4), (False, 3)]


def prepared(name, runs):
    source = model(f"(float[N, 3] x, bool c, int64 n) => (float[] y) {{ {GRAPHS[name]} }}", yes=True, two=2)
    feed_sets = [
        {"x": floats(rows, 3, seed=seed), "c": np.array(taken), "n": np.array(8)}
        for seed, (taken, rows) in enumerate(runs)
    ]
    return source, feed_sets, [reference(source, feeds) for feeds in feed_sets]


@pytest.mark.parametrize("name", GRAPHS)
def test_on_the_cpu(name):
    source, feed_sets, _ = prepared(name, CHANGING_SIZES)
    check(source, feed_sets, "--check")


@pytest.mark.parametrize("name", GRAPHS)
def test_in_halves_when_the_app_refills_its_variables(name):
    source, feed_sets, expected = prepared(name, SAME_SIZE)
    compare("Module", runs_on_arm(convert(source), feed_sets, low_precision=True, refills=True), expected, 0.01)


@needs_mnn_build
@pytest.mark.parametrize("runs", [SAME_SIZE, CHANGING_SIZES], ids=["same size", "changing sizes"])
@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("gpu", GPUS, ids=lambda gpu: gpu.name)
def test_on_a_gpu(gpu, name, runs):
    source, feed_sets, expected = prepared(name, runs)
    compare(gpu.name, run_on_gpu(gpu, convert(source), feed_sets), expected, 1e-4)
