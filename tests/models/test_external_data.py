import numpy as np
import pytest
from harness import check, convert, floats, model, run_module
from harness.models import complete_feeds
from weight_models import LOADINGS, MODELS, shared_weights

# The runtime's Winograd convolution, which it picks by the shapes it first sees, is off by about this much.
TOLERANCE = 2e-3


@pytest.mark.parametrize("loading", LOADINGS)
@pytest.mark.parametrize("name", MODELS)
def test_every_kind_of_weight_loads_in_every_way(name, loading):
    source, feeds = MODELS[name]
    converted = check(
        source, feeds, "--saveExternalData", tolerance=TOLERANCE, session=loading == "plain", **LOADINGS[loading]
    )
    assert converted.weight_path.stat().st_size >= max(len(weight.raw_data) for weight in source.graph.initializer)
    assert converted.path.stat().st_size < 3000


@pytest.mark.parametrize("loading", ["plain", "rearranged_low_memory"])
@pytest.mark.parametrize(
    "flags", ["--fp16", "--weightQuantBits 8", "--weightQuantBits 4 --weightQuantBlock 16 --weightQuantScaleBit 16"]
)
@pytest.mark.parametrize("name", MODELS)
def test_compressed_weights_give_the_same_results_from_either_file(name, flags, loading):
    source, feeds = MODELS[name]
    [inline] = run_module(convert(source, flags), [complete_feeds(source, feeds)], **LOADINGS[loading])
    check(
        source,
        feeds,
        f"{flags} --saveExternalData",
        expected=inline,
        tolerance=TOLERANCE,
        session=loading == "plain",
        **LOADINGS[loading],
    )


def test_shared_weights_are_stored_once():
    assert convert(shared_weights(), "--saveExternalData").weight_path.stat().st_size == 4 * (64 * 64 + 64)


def test_integer_constants_move_too():
    source = model("(int64[N] ids) => (y) { y = Gather(table, ids) }", table=np.arange(-4000, 4000).reshape(10, 800))
    assert check(source, {}, "--saveExternalData").weight_path.stat().st_size == 4 * 8000


def test_a_model_without_large_weights_gets_an_empty_second_file():
    source = model("(float[2, 4] x) => (y) { y = Mul(x, w) }", w=floats(2, 4))
    assert check(source, {}, "--saveExternalData").weight_path.read_bytes() == b""
