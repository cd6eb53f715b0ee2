"""Integer arithmetic that passes the runtime's 32 bits is right or refused."""

import numpy as np
import pytest
from harness import check, integers, model, refusal

IDS = {"x": np.array([0, 1, -7, 5000, 250_000, 2**31 - 1, -(2**31) + 1]), "z": integers(7, high=2**30)}


def hashed(body, **constants):
    return model(f"(int64[7] x, int64[7] z) => (y) {{ {body} }}", **constants)


@pytest.mark.parametrize("modulus", [1000, 2**20, 46_349, 1_000_000_007, 2**31 - 1])
@pytest.mark.parametrize("factor", [31, 1_000_003, 2_654_435_761])
def test_remainder_of_a_product(factor, modulus):
    check(hashed("p = Mul(x, k)  s = Sub(p, z)  y = Mod(s, m)", k=factor, m=modulus), IDS)


def test_remainder_of_a_product_of_two_inputs():
    check(hashed("p = Mul(x, z)  y = Mod(p, m)", m=1_000_003), IDS)


def test_hash_of_ngrams():
    text = "(int64[4, 3] x) => (y) { p = Mul(x, primes)  s = ReduceSum(p, last)  y = Mod(s, m) }"
    source = model(text, primes=[1_000_003, 998_244_353, 73_856_093], last=[1], m=50_021)
    check(source, {"x": integers(4, 3, high=100_000)})


def test_low_bits_of_a_mixed_hash():
    body = "a = Mul(x, j)  b = Mul(z, k)  h = BitwiseXor(a, b)  y = Mod(h, m)"
    check(hashed(body, j=73_856_093, k=2_654_435_761, m=2**19), IDS)


def test_product_that_becomes_a_float():
    check(hashed("p = Mul(x, k)  y = Cast<to = 1>(p)", k=1_000_003), IDS)


@pytest.mark.parametrize(
    "rest",
    [
        "[culprit] y = Div(p, m)",
        "h = BitwiseXor(p, z)  [culprit] y = Mod(h, m)",
        "[culprit] y = Mod(p, z)",
        "[culprit] y = Mod<fmod = 1>(p, m)",
        "[culprit] y = Add(p, z)",
    ],
)
def test_what_needs_the_high_bits_is_refused(rest):
    assert "culprit" in refusal(hashed(f"p = Mul(x, k)  {rest}", k=1_000_003, m=1000), "value-out-of-range")


def test_index_arithmetic_is_left_alone():
    text = "(float[N] x) => (y) { n = Size(x)  i = Range(zero, n, one)  p = Mul(i, k)  y = Mod(p, m) }"
    converted = check(model(text, zero=0, one=1, k=8, m=7), {"x": (50,)})
    assert [op.opType for op in converted.parameters("BinaryOp")].count("MOD") == 1


@pytest.mark.parametrize("direction", ["LEFT", "RIGHT"])
@pytest.mark.parametrize("dtype", ["int32", "int8", "uint8", "uint32"])
def test_shift_past_the_width_leaves_the_sign(dtype, direction):
    signed, bits = dtype.startswith("int"), np.iinfo(dtype).bits
    x = np.array([100, -100 if signed else 7] * 5, dtype)
    distances = np.repeat([1, bits, 32, 33, -1 if signed else 64], 2).astype(dtype)
    expected = np.where((x < 0) & (direction == "RIGHT"), -1, 0).astype(dtype)
    expected[:2] = x[:2] << 1 if direction == "LEFT" else x[:2] >> 1
    text = f'({dtype}[10] x, {dtype}[10] z) => ({dtype}[10] y) {{ y = BitShift<direction = "{direction}">(x, z) }}'
    check(model(text, opset=28), {"x": x, "z": distances}, expected={"y": expected})


def test_equal_elements_of_a_long_sort_keep_their_order():
    source = model("(float[60000] x) => (v, i) { v, i = TopK(x, k) }", k=[60_000])
    check(source, {"x": integers(60_000, high=3).astype(np.float32)}, session=False)
