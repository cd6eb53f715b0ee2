"""MNNConvert's flags that decide how weights are stored."""

import numpy as np
import pytest
from flag_support import report_of, wrong_call
from harness import check, convert, floats, model, reference, relative_error, run_module, run_session
from weight_models import convolution, linear, shared_weights

X = floats(4, 128)


def stored(flags):
    """The error of a linear layer, and its weights' table."""
    converted = convert(linear(), flags)
    error = relative_error(run_module(converted, [{"x": X}])[0]["y"], reference(linear(), {"x": X})["y"])
    return error, converted.parameters("Convolution")[0].quanParameter


def test_fp16__halves_the_weights_and_wins_over_bits():
    for flags in ["--fp16", "--fp16 --weightQuantBits 4"]:
        error, table = stored(flags)
        assert 0 < error < 1e-3
        assert len(table.buffer) == 2 * 128 * 96


def test_weight_quant_bits__sets_the_width():
    (fine, wide), (coarse, narrow) = stored("--weightQuantBits 8"), stored("--weightQuantBits 4")
    assert fine < 0.01 < coarse < 0.1
    assert (wide.aMaxOrBits, narrow.aMaxOrBits) == (8, 4)
    wrong_call(linear(), "--weightQuantBits 9")


def test_weight_quant_asymmetric__is_on_by_default():
    assert len(stored("--weightQuantBits 8")[1].alpha) == 2 * 96
    error, table = stored("--weightQuantBits 8 --weightQuantAsymmetric=0")
    assert error < 0.01
    assert len(table.alpha) == 96


def test_weight_quant_block__gives_each_block_its_scale():
    error, table = stored("--weightQuantBits 8 --weightQuantBlock 32")
    assert error < 0.01
    assert len(table.alpha) == 2 * 96 * 4
    assert "no effect" in convert(linear(), "--weightQuantBlock 32").output


def test_weight_quant_scale_bit__16_stores_halves():
    error, table = stored("--weightQuantBits 8 --weightQuantScaleBit 16")
    assert error < 0.01
    assert (table.alpha, len(table.alphaFp16)) == (None, 2 * 96)


def test_hqq__refines_only_asymmetric_codes():
    assert stored("--weightQuantBits 3 --hqq")[1].alpha != stored("--weightQuantBits 3")[1].alpha
    symmetric = "--weightQuantBits 3 --weightQuantAsymmetric=0"
    converted = convert(linear(), f"{symmetric} --hqq")
    assert converted.path.read_bytes() == convert(linear(), symmetric).path.read_bytes()
    assert "hqq has no effect" in converted.output


def test_save_external_data__moves_the_weights():
    assert check(linear(), flags="--saveExternalData").weight_path.stat().st_size == 4 * 129 * 96
    quantised = convert(linear(), "--weightQuantBits 8")
    moved = convert(quantised.path, "--saveExternalData")
    assert moved.weight_path.stat().st_size > 128 * 96
    np.testing.assert_array_equal(run_module(moved, [{"x": X}])[0]["y"], run_module(quantised, [{"x": X}])[0]["y"])


@pytest.mark.parametrize("kind", ["dense", "depthwise", "transposed"])
def test_benchmark_model__leaves_out_what_the_tool_fills_in(kind):
    whole = convert(convolution(kind))
    for source in [convolution(kind), whole.path]:
        converted = convert(source, "--benchmarkModel")
        [table] = [op.main for op in converted.ops if "onvolution" in op.type]
        [original] = [op.main for op in whole.ops if "onvolution" in op.type]
        common = table.common
        assert (table.weight, table.bias, converted.net.bizCode) == (None, None, "benchmark")
        size = common.outputCount // common.group * common.inputCount * common.kernelX * common.kernelY
        assert size == len(original.weight)
        assert converted.remarks_on("no-weights")


def test_benchmark_model__has_nothing_to_compress():
    assert "none to compress" in wrong_call(linear(), "--benchmarkModel --fp16")


def test_align_denormalized_value__flushes_weights():
    weights = np.array([[1e-40, -1e-39, 1.2e-38, 0.5, -2.0]], np.float32)
    kept = convert(linear(weights), "--alignDenormalizedValue 0")
    assert kept.parameters("Convolution")[0].weight == weights[0].tolist()
    for source in [linear(weights), kept.path]:
        assert convert(source).parameters("Convolution")[0].weight == [0, 0, *weights[0, 2:].tolist()]


@pytest.mark.parametrize(
    "storage",
    [
        "--weightQuantBits 4",
        "--weightQuantBits 8 --weightQuantAsymmetric=0 --saveExternalData",
        "--weightQuantBits 3 --weightQuantScaleBit 16 --saveExternalData",
    ],
)
def test_split_block_quant__keeps_the_results(storage):
    source = model(
        "(float[N, 48, 5, 5] x) => (y) { c = Conv<pads = [1, 1, 1, 1]>(x, w, b)  y = Relu(c) }",
        w=floats(10, 48, 3, 3),
        b=floats(10),
    )
    flags, feeds = f"{storage} --weightQuantBlock 16", [{"x": floats(2, 48, 5, 5)}]
    whole = convert(source, flags)
    expected = run_module(whole, feeds)[0]["y"]
    for start, storing in [(source, flags), (convert(source).path, flags), (whole.path, "")]:
        split = convert(start, f"{storing} --splitBlockQuant")
        assert [table.common.inputCount for table in split.parameters("Convolution")] == [16] * 3
        assert split.size < 1.5 * whole.size + 2000
        assert split.weight_path.exists() == whole.weight_path.exists()
        for run in [run_module, run_session]:
            np.testing.assert_allclose(run(split, feeds)[0]["y"], expected, atol=1e-4)


def test_the_report_counts_stored_bytes_by_their_reader():
    source = model(
        "(int64[N] ids) => (y) { rows = Gather(table, ids)  y = MatMul(rows, w) }",
        table=floats(50, 64),
        w=floats(64, 32),
    )
    for flags, width in [("", 4), ("--saveExternalData", 4), ("--fp16", 2)]:
        counts = report_of(source, flags)["bytesByOp"]
        assert counts["Convolution"] == width * 64 * 32 + 4 * 32
        assert 0 <= counts["GatherV2"] - width * 50 * 64 <= 4
    assert report_of(convert(shared_weights()).path)["bytesByOp"]["Convolution"] <= 4 * (64 * 64 + 2 * 64)
