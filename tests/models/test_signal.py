import numpy as np
import pytest
from harness import check, floats, model, refusal


def as_complex(x):
    return x[..., 0] + 1j * x[..., 1] if x.shape[-1] == 2 else x[..., 0]


def as_parts(z):
    return np.stack([z.real, z.imag] if np.iscomplexobj(z) else [z], -1).astype(np.float32)


TRANSFORMS = {
    "fft": ("inverse = 0", 2),
    "ifft": ("inverse = 1", 2),
    "rfft": ("onesided = 1", 1),
    "irfft": ("inverse = 1, onesided = 1", 2),
}


@pytest.mark.parametrize("kind", TRANSFORMS)
@pytest.mark.parametrize(("samples", "length"), [(12, 9), (5, 16), (1000, 1200)])
def test_dft_cuts_or_pads_to_its_length(kind, samples, length):
    attributes, parts = TRANSFORMS[kind]
    text = f"(float[N, {samples}, 2, {parts}] x) => (float[] y) {{ y = DFT<axis = 1, {attributes}>(x, n) }}"
    x = floats(3, samples, 2, parts)
    check(model(text, n=length), {"x": x}, expected={"y": as_parts(getattr(np.fft, kind)(as_complex(x), length, 1))})


@pytest.mark.parametrize("kind", TRANSFORMS)
def test_dft_of_open_length(kind):
    attributes, parts = TRANSFORMS[kind]
    source = model(f"(float[N, L, {parts}] x) => (float[] y) {{ y = DFT<{attributes}>(x) }}", opset=20)
    feeds = [{"x": floats(2, length, parts)} for length in (7, 300)]
    expected = [{"y": as_parts(getattr(np.fft, kind)(as_complex(feed["x"])))} for feed in feeds]
    assert check(source, feeds, expected=expected).remarks_on("runtime-limit")


@pytest.mark.parametrize("length", [1031, 4096, 48_000])
def test_a_long_dft_stays_small(length):
    source = model(f"(float[N, {length}, 1] x) => (y) {{ y = DFT<onesided = 1>(x) }}")
    x = floats(2, length, 1)
    assert check(source, {"x": x}, expected={"y": as_parts(np.fft.rfft(x[..., 0]))}).size < 2 << 20


def test_a_huge_prime_length_is_refused():
    refusal(model("(float[1, 65537, 1] x) => (y) { y = DFT(x) }"), "limit-exceeded")


@pytest.mark.parametrize(("length", "parts", "onesided"), [(20, 1, 1), (15, 2, 0), (400, 1, 1), (2048, 1, 1)])
def test_stft_with_open_batch_and_length(length, parts, onesided):
    step, window = length // 4, floats(length)
    text = f"(float[N, L, {parts}] x) => (float[] y) {{ y = STFT<onesided = {onesided}>(x, step, window) }}"
    feeds = [{"x": floats(2, samples, parts)} for samples in (length, 3 * length + 1)]
    expected = []
    for feed in feeds:
        frames = np.lib.stride_tricks.sliding_window_view(as_complex(feed["x"]), length, 1)[:, ::step]
        expected.append({"y": as_parts((np.fft.rfft if onesided else np.fft.fft)(frames * window))})
    converted = check(model(text, step=step, window=window), feeds, expected=expected)
    assert "GatherV2" not in converted.op_types or length > 512


@pytest.mark.parametrize(("filters", "length", "rate"), [(80, 400, 16_000), (128, 2048, 44_100)])
def test_mel_filters(filters, length, rate):
    text = f"(float[N, {length // 2 + 1}] x) => (y) {{ w = MelWeightMatrix(f, n, r, low, high)  y = MatMul(x, w) }}"
    check(model(text, f=filters, n=length, r=rate, low=0.0, high=rate / 2))
