"""TorchScript archives against PyTorch's answers, which tests/fixtures/torch/write.py recorded."""

import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from harness import convert, refusal, run_module
from harness.gpu import GPUS, run_on_gpu
from harness.mnn_build import needs_mnn_build

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests/fixtures/torch/cases.zip"
CORPUS = ROOT.parent / "shared/corpus"


def fixture(name):
    with zipfile.ZipFile(CASES) as archive:
        return archive.read(name)


def written(content, name="model.pt"):
    Path(name).write_bytes(content)
    return Path(name).resolve()


def model(name):
    return written(fixture(f"{name}.pt"))


def runs_in(content):
    def arrays(side):
        return {key: np.frombuffer(data, dtype).reshape(shape) for key, (dtype, shape, data) in side.items()}

    return [(arrays(inputs), arrays(outputs)) for inputs, outputs in pickle.loads(content)]


def recorded(name):
    return runs_in(fixture(f"{name}.pkl"))


def repacked(name, change=lambda _, content: content, compression=zipfile.ZIP_DEFLATED, force_zip64=False):
    packed = io.BytesIO()
    with zipfile.ZipFile(model(name)) as source, zipfile.ZipFile(packed, "w", compression) as target:
        for entry in source.namelist():
            with target.open(entry, "w", force_zip64=force_zip64) as file:
                file.write(change(entry, source.read(entry)))
    return written(packed.getvalue())


def agrees(actual, expected, tolerance):
    if actual.shape != expected.shape or (actual.dtype.kind == "f") != (expected.dtype.kind == "f"):
        return False
    return np.allclose(actual, expected, rtol=0, atol=tolerance * float(np.abs(expected * 1.0).max(initial=0)) + 1e-6)


def check(path, runs, flags="", tolerance=5e-4, run=run_module):
    converted = convert(path, flags)
    assert list(converted.inputs) == list(runs[0][0])
    count = len(runs[0][1])
    assert converted.net.outputName == (["output"] if count == 1 else [f"output_{i}" for i in range(count)])
    for results, (_, expected) in zip(run(converted, [inputs for inputs, _ in runs]), runs, strict=True):
        pairs = zip(expected.items(), results.values(), strict=True)
        assert [op for (op, wanted), actual in pairs if not agrees(actual, wanted, tolerance)] == []
    return converted


TRACED = ["math", "reductions", "movement", "in_place", "vision", "sequences", "dense_prediction", "lookups"]
TRACED += ["more_math", "ordered", "data_dependent", "matrices", "more_vision", "packed", "complex", "fourier"]
TRACED += ["fake_quantized", "mobile"]
QUANTIZED = ["quantized", "quantized_frozen", "quantized_codes", "quantized_dynamic", "quantized_in_training"]
SCRIPTED = ["containers", "tokens", "self_attention", "convnet", "mlp", "mlp_on_sequences", "loops"]
WITH_SIZES = [*TRACED, "branches", "loops", "untraceable", "convnet", "any_rank", "spelled"]
TESTED = {*SCRIPTED, *QUANTIZED, *WITH_SIZES, "fixed_sizes", "detector"}


@pytest.mark.parametrize("name", TRACED + SCRIPTED)
def test_open_sizes(name):
    check(model(name), recorded(name))


@needs_mnn_build
@pytest.mark.parametrize("gpu", GPUS, ids=lambda gpu: gpu.name)
def test_a_softmax_that_zeroes_masked_rows_and_other_math_on_a_gpu(gpu):
    check(model("more_math"), recorded("more_math")[:1], run=lambda *job: run_on_gpu(gpu, *job))


@pytest.mark.parametrize("name", WITH_SIZES)
def test_given_sizes(name):
    run = recorded(name)[-1]
    flags = [f"--inputShape {key}:{'x'.join(map(str, x.shape))}" for key, x in run[0].items()]
    check(model(name), [run], " ".join(flags))


@pytest.mark.parametrize("name", QUANTIZED)
def test_quantized_results_are_within_a_code(name):
    """The codes have 7 bits, and a tie may be rounded the other way."""
    check(model(name), recorded(name), tolerance=0.02)


def test_a_scripted_detector_takes_a_list_of_images():
    check(model("detector"), recorded("detector"))


def test_branches_are_taken_at_run_time():
    assert "While" in check(model("branches"), recorded("branches"), "--inputShape x:?x3").op_types


def test_traced_sizes_serve_when_open_ones_do_not():
    converted = check(model("fixed_sizes"), recorded("fixed_sizes"))
    assert converted.inputs["x"].dims == [2, 1, 6]
    assert "traced with" in converted.output


def test_state_becomes_inputs_and_outputs():
    converted = convert(model("stateful"), "--inputShape x:2")
    x, total, last = np.arange(6, dtype=np.float32).reshape(3, 2)
    result = run_module(converted, [{"x": x, "total": total, "last": last}])[0]
    expected = {"output": (total + x) * (x - last), "total_next": total + x, "last_next": x}
    assert {name: list(values) for name, values in result.items()} == {
        name: list(values) for name, values in expected.items()
    }


def test_safetensors_are_recognised():
    assert "torch.jit.trace" in refusal(written(b'\x08\0\0\0\0\0\0\0{"a":{}}'), "unknown-format")


def test_deflated_zip64_entries():
    check(repacked("convnet", force_zip64=True), recorded("convnet"))


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zip64_directory(compression, monkeypatch):
    """As in an archive past 4 GiB: the sizes, the offsets and the directory's place are in their 64-bit fields only."""
    with monkeypatch.context() as patched:
        patched.setattr(zipfile, "ZIP64_LIMIT", 0)
        content = repacked("convnet", compression=compression, force_zip64=True).read_bytes()
    assert b"PK\6\6" in content and content[-22:-18] == b"PK\5\6"
    content = content[:-14] + b"\xff" * 12 + content[-2:]
    check(written(content), recorded("convnet"))
    refusal(written(content.replace(b"PK\6\6", b"PK\6\0")), "damaged-file")


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [
        ("any_rank", "needs-shape", ["--inputShape x:"]),
        ("unsupported", "unsupported-op", ["aten::lgamma", "aten::digamma"]),
        ("counter", "unsupported-op", ["state between calls", "'calls'"]),
        ("ambiguous", "unsupported-op", ["may share its memory"]),
        ("training", "unsupported-attribute", ["model.eval()"]),
        ("state_dict", "unknown-format", ["state_dict", "torch.jit.trace"]),
        ("pickled_module", "unknown-format", ["pickled nn.Module", "torch.jit.trace"]),
    ],
)
def test_refusals(name, code, words):
    output = refusal(model(name), code)
    assert [word for word in words if word not in output] == []


def test_cuts():
    converted = convert(model("convnet"), "--inputs 3/max_pool2d --outputs 4/conv_transpose2d")
    result = run_module(converted, [{"3/max_pool2d": np.ones((1, 4, 3, 5), np.float32)}])[0]
    assert result["4/conv_transpose2d"].shape == (1, 2, 6, 10)
    assert convert(model("unsupported"), "--inputShape x:3 --outputs relu#0").net.outputName == ["relu#0"]


@pytest.mark.parametrize("part", ["data.pkl", "/data/0", ".py"])
def test_truncated_entry(part):
    refusal(
        repacked("mlp", lambda entry, content: content[:-7] + b"(" if entry.endswith(part) else content), "damaged-file"
    )


def test_truncated_archive():
    refusal(written(fixture("mlp.pt")[:-100]), "damaged-file")


@pytest.mark.skipif(not CORPUS.exists(), reason="the corpus in ../shared is absent")
@pytest.mark.parametrize("answers", sorted(CORPUS.glob("*/*.pt.npz")), ids=lambda path: path.stem)
def test_corpus(answers):
    arrays = np.load(answers)
    run = [{key.split(":")[1]: arrays[key] for key in arrays if key.startswith(side)} for side in ("in:", "out:")]
    check(answers.with_suffix(""), [run], tolerance=2e-3)
