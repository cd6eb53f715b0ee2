import pytest
from harness import check, floats, integers, model


@pytest.mark.parametrize("op", ["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
def test_losses_with_open_sizes(op, reduction):
    attributes = f'reduction = "{reduction}", ignore_index = -1'
    source = model(
        f"(float[N, 5, L] x, int64[N, L] t) => (y) {{ y = {op}<{attributes}>(x, t, w) }}", w=floats(5, low=0)
    )
    check(source, {"x": floats(2, 5, 7, low=-90, high=90), "t": integers(2, 7, low=-1, high=5)})
