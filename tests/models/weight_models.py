"""Models with weights in each place that the writer stores them, for the compression and external data tests."""

from harness import floats, model

CONVOLUTIONS = {
    "dense": ("Conv<pads = [1, 1, 1, 1]>", (24, 32, 3, 3), 24),
    "pointwise": ("Conv", (24, 32, 1, 1), 24),
    "grouped": ("Conv<group = 2>", (24, 16, 3, 3), 24),
    "depthwise": ("Conv<group = 32>", (32, 1, 3, 3), 32),
    "transposed": ("ConvTranspose<strides = [2, 2]>", (32, 12, 3, 3), 12),
    "transposed_depthwise": ("ConvTranspose<group = 32>", (32, 1, 3, 3), 32),
}


def convolution(kind):
    op, shape, channels = CONVOLUTIONS[kind]
    return model(f"(float[1, 32, 6, 6] x) => (y) {{ y = {op}(x, w, b) }}", w=floats(*shape), b=floats(channels))


def linear(weights=None):
    weights = floats(128, 96) if weights is None else weights
    return model(f"(float[N, {len(weights)}] x) => (y) {{ y = MatMul(x, w) }}", w=weights)


def embedding():
    return model("(int64[N] ids) => (y) { y = Gather(table, ids) }", table=floats(40, 300))


def shared_weights():
    return model(
        """(float[1, 64, 4, 4] x) => (y) {
            a = Conv(x, w, b)
            s = Sigmoid(a)
            y = Conv(s, w, b)
        }""",
        w=floats(64, 64, 1, 1),
        b=floats(64),
    )


def loop():
    """The body shares one weight with the main graph, and has a large constant of its own."""
    return model(
        """(int64 count, float[1, 64, 5, 5] x) => (float[1, 64, 5, 5] y) {
            first = Conv(x, w, b)
            y = Loop(count, go, first) <
                body = body (int64 i, bool more, float[1, 64, 5, 5] v) => (bool again, float[1, 64, 5, 5] next) {
                    again = Identity(more)
                    s = Tanh(v)
                    c = Conv(s, w, b)
                    next = Mul(c, gain)
                }>
        }""",
        go=True,
        w=floats(64, 64, 1, 1, low=-0.2, high=0.2),
        b=floats(64),
        gain=floats(1, 64, 5, 5),
    )


# Each with its feeds.
MODELS = {
    **{kind: (convolution(kind), {}) for kind in CONVOLUTIONS},
    "linear": (linear(), {}),
    "embedding": (embedding(), {}),
    "shared": (shared_weights(), {}),
    "loop": (loop(), {"count": 3}),
}

# The ways in which apps load a file.
LOADINGS = {
    "plain": {},
    "rearranged": {"rearrange": True},
    "low_precision": {"low_precision": True},
    "low_memory": {"low_memory": True},
    "rearranged_low_memory": {"rearrange": True, "low_memory": True},
}
