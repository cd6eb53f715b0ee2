"""The check's inputs: guessed, from NumPy's files, and from MNNConvert's test folder."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import convert, floats, model, reference
from harness.checker import check_report, codes_in, edited, run_check, write_test_folder

X, K = floats(2, 3), np.array([2, 0])


def lookup():
    return model("(float[N, 3] x, int64[M] k) => (y) { s = Sin(x)  y = Gather<axis = 1>(s, k) }")


def with_cosine(source):
    def plant(net):
        next(op for op in net["oplists"] if op["type"] == "UnaryOp")["main"]["opType"] = "COS"

    return edited(convert(source), plant)


def refusal_of(flags):
    status, printed = run_check(lookup(), flags)
    assert not Path("checked.mnn").exists()
    return status, codes_in(printed)[0]


@pytest.mark.parametrize(
    "source",
    [
        model("(int64[B, T] ids) => (y) { y = Gather(table, ids) }", table=floats(2, 5)),
        model("(float[2, 8] x) => (y) { y = Log(x) }"),
        model("(float[N, C, H, W] x) => (y) { y = Conv(x, w) }", w=floats(1, 3, 40, 1)),
        model("(float[1, T] x) => (y) { y = MatMul(x, w) }", w=floats(77, 2)),
        model(
            "(float[N, past] a, float[N, T] b, float[N, total] m) => (y) { c = Concat<axis = 1>(a, b) y = Mul(c, m) }"
        ),
        model("(int32[16] a, int32[16] b) => (y) { y = Mod<fmod = 1>(a, b) }"),
        model("(float[16] x) => (y) { r = Sqrt(x)  y = Cast<to = 7>(r) }"),
    ],
    ids=["table", "logarithm", "image", "frame", "cache", "divisor", "root"],
)
def test_guessed_inputs_suit_the_model(source):
    assert check_report(source)["verdict"] == "passed"


def decoder():
    """Its sizes have names that say nothing, as PyTorch's exporter gives them."""
    return model(
        """(int64[1, s0] ids, float[1, s1] mask, float[1, s2, 4] past_0_k, float[1, s3, 4] past_0_v) => (y) {
            q = Gather(table, ids)
            k = Concat<axis = 1>(past_0_k, q)  v = Concat<axis = 1>(past_0_v, q)
            kt = Transpose<perm = [0, 2, 1]>(k)  scores = MatMul(q, kt)  masked = Mul(scores, mask)
            p = Softmax(masked)  y = MatMul(p, v)
        }""",
        table=floats(50, 4),
    )


@pytest.mark.parametrize("given", [{}, {"ids": np.int64([[7, 3, 5]])}, {"mask": np.ones([1, 21], np.float32)}])
def test_a_mask_is_as_long_as_the_cache_and_the_tokens(given):
    np.savez("given.npz", **given)
    report = check_report(decoder(), "--checkInputs given.npz" if given else "")
    assert report["verdict"] == "passed"
    tokens, mask, keys, values = (entry["shape"][1] for entry in report["inputs"])
    assert mask == tokens + keys == tokens + values


def test_the_report_says_whose_inputs_were_used():
    np.save("k.npy", K)
    assert check_report(lookup(), "--checkInputs k.npy")["inputs"] == [
        {"name": "x", "shape": [2, 3], "origin": "made-up"},
        {"name": "k", "shape": [2], "origin": "given"},
    ]
    assert [entry["origin"] for entry in check_report(lookup(), f"--testdir {answered()}")["inputs"]] == ["given"] * 2


def test_a_model_that_takes_no_guess_is_not_checked():
    source = model("(float[1, T] x) => (y) { y = Reshape(x, shape) }", shape=[7, 11])
    report = check_report(source)
    assert (report["verdict"], codes_in(report)) == ("not-checked", ["not-checked"])
    assert check_report(source, "--inputShape x:1x77")["verdict"] == "passed"


def test_nothing_but_nan_is_not_checked():
    source = model("(float[4] x) => (y) { s = Sub(x, two)  y = Sqrt(s) }", two=2.0)
    assert check_report(source)["verdict"] == "not-checked"


def test_a_nan_from_made_up_inputs_fails_no_model():
    source = model("(float[64] x) => (y) { s = Sub(x, half)  r = Sqrt(s)  y = Sigmoid(r) }", half=0.5)

    def plant(net):
        next(op for op in net["oplists"] if op["name"] == "r")["main"]["opType"] = "ABS"

    assert check_report(source)["verdict"] != "failed"
    assert check_report(source, file=edited(convert(source), plant))["verdict"] == "failed"


def test_the_seed_decides_the_inputs():
    faulty = with_cosine(lookup())
    errors = [check_report(lookup(), f"--checkSeed {seed}", faulty)["outputs"][0]["error"] for seed in (1, 1, 2)]
    assert errors[0] == errors[1] != errors[2]


def _by_stem():
    np.save("x.npy", np.asfortranarray(X.astype(np.float64)))
    np.save("k.npy", K.astype(np.uint8))
    return "k.npy,x.npy"


def _by_order():
    np.save("first.npy", X)
    np.save("second.npy", K)
    return "first.npy,second.npy"


def _by_name():
    np.savez_compressed("all.npz", y=X, k=K, x=X)
    return "all.npz"


def _unnamed():
    np.savez("all.npz", X, K)
    return "all.npz"


@pytest.mark.parametrize("save", [_by_stem, _by_order, _by_name, _unnamed])
def test_numpy_inputs_are_the_ones_evaluated(save):
    report = check_report(lookup(), f"--checkInputs {save()}", with_cosine(lookup()))
    expected = np.abs(np.cos(X) - np.sin(X))[:, K].max() / np.abs(np.sin(X)[:, K]).max()
    assert report["outputs"][0]["error"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("arrays", "outcome"),
    [
        ({"x": floats(2, 4)}, (2, "invalid-option")),
        ({"k": floats(2)}, (2, "invalid-option")),
        ({"x": X, "kk": K}, (2, "invalid-option")),
        ({"x": X.astype(">f4")}, (1, "unsupported-type")),
        ({}, (1, "empty-file")),
    ],
    ids=["shape", "floats for integers", "name", "big-endian", "none"],
)
def test_arrays_that_do_not_fit_are_refused(arrays, outcome):
    np.savez("all.npz", **arrays)
    assert refusal_of("--checkInputs all.npz") == outcome


@pytest.mark.parametrize("length", [0, 9, 40, -1])
def test_a_truncated_array_is_refused(length):
    np.save("x.npy", X)
    Path("x.npy").write_bytes(Path("x.npy").read_bytes()[:length])
    assert refusal_of("--checkInputs x.npy") == (1, "damaged-file")


def answered(change=0.0):
    feeds = {"x": X, "k": K}
    return write_test_folder(feeds, {"y": reference(lookup(), feeds)["y"] * (1 + change)})


def test_the_threshold_decides_against_answers():
    report = check_report(lookup(), f"--testdir {answered(0.05)}")
    assert (report["verdict"], report["against"], report["divergence"]) == ("failed", "answers", None)
    assert report["outputs"][0]["error"] == pytest.approx(0.05 / 1.05, rel=1e-3)
    assert "agrees with the source" in report["diagnostics"][0]["hint"]
    assert check_report(lookup(), "--testdir answers --thredhold 0.06")["verdict"] == "passed"


def test_a_faulty_layer_is_named_against_answers_too():
    report = check_report(lookup(), f"--testdir {answered()}", with_cosine(lookup()))
    assert (report["verdict"], report["divergence"]["node"]) == ("failed", "s")


def test_a_folder_may_give_a_value_and_name_an_inner_tensor():
    folder = write_test_folder({"k": K}, {})
    inputs = [{"name": "x", "shape": [1, 3], "value": 0.5}, {"name": "k", "shape": [2]}]
    (folder / "input.json").write_text(json.dumps({"inputs": inputs, "outputs": ["s"]}))
    (folder / "s.txt").write_text("0.4794 4.794e-1\r\n+.4794")
    assert check_report(lookup(), f"--testdir {folder}")["verdict"] == "passed"
    (folder / "s.txt").rename(folder / "0.txt")
    assert check_report(lookup(), f"--testdir {folder}")["verdict"] == "passed"


@pytest.mark.parametrize(
    ("name", "text", "outcome"),
    [
        ("input.json", None, (1, "file-not-found")),
        ("x.txt", None, (1, "file-not-found")),
        ("y.txt", None, (1, "file-not-found")),
        ("input.json", '{"inputs": [', (1, "damaged-file")),
        ("input.json", '{"inputs": [{"name": "z"}]}', (2, "invalid-option")),
        ("x.txt", "1 2 3", (1, "damaged-file")),
        ("y.txt", "1, 2, 3, 4", (1, "damaged-file")),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused(name, text, outcome):
    path = answered() / name
    path.unlink()
    if text is not None:
        path.write_text(text)
    assert refusal_of("--testdir answers") == outcome


def test_nothing_is_read_from_outside_the_folder():
    source = model("(float[1] x) => (y) { y = Neg(x) }")
    source.graph.input[0].name = source.graph.node[0].input[0] = "../x"
    status, printed = run_check(source, f"--testdir {write_test_folder({'../x': [1.0]}, {'y': [-1.0]})}")
    assert (status, codes_in(printed)) == (1, ["unsafe-path"])
