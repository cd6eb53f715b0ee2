"""The benchmark's tables. Each yields its rows for one model."""

import functools
import statistics
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from cases import Case
from language import against_exporter, large_model
from measure import HERE, PEER, ROOT, SCALAR, TOMNN, Bench, Converter, Skipped, sha256
from start_up import start_up

Rows = Iterator[list[str]]

COMPRESSIONS = {
    "fp16": ["--fp16"],
    "8 bits": ["--weightQuantBits", "8"],
    "4 bits, blocks of 64": ["--weightQuantBits", "4", "--weightQuantBlock", "64"],
}
BROWSER_HEADINGS = ["Chromium", "Node", "Ratio", "Slowest over median", "Renderer's peak", "Same bytes"]
NODE_RUNS = 5
BROTLI_SIZE = "zlib.brotliCompressSync(fs.readFileSync(process.argv[1])).length"


@dataclass(frozen=True)
class Section:
    title: str
    headings: list[str]
    applies_to: Callable[[Case], bool]
    rows: Callable[[Bench, Case], Rows]
    prepare: Callable[[], None] = lambda: None


def seconds(value: float) -> str:
    return f"{value:.2f} s"


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.{1 if count < 1e7 else 0}f} MB"


def ratio(above: float, below: float, digits: int = 1) -> str:
    return f"{above / below:.{digits}f}x" if below else "-"


def build_scalar_package() -> None:
    subprocess.run(["node", str(ROOT / "scripts/build.mjs"), "scalar"], stdout=subprocess.DEVNULL, check=True)


def folding_rows(bench: Bench, case: Case) -> Rows:
    simd, scalar = bench.best(TOMNN, case).seconds, bench.best(SCALAR, case).seconds
    yield [seconds(simd), seconds(scalar), ratio(scalar, simd)]


def conversion_rows(bench: Bench, case: Case) -> Rows:
    copy, ours = bench.copy_seconds(case), bench.best(TOMNN, case)
    start = [megabytes(case.size), seconds(copy), seconds(ours.seconds)]
    try:
        peer = bench.best(PEER, case)
    except Skipped:
        yield [*start, "-", "-", megabytes(ours.peak_bytes), "-", "-"]
        raise
    memory = [megabytes(ours.peak_bytes), megabytes(peer.peak_bytes), ratio(peer.peak_bytes, ours.peak_bytes)]
    yield [*start, seconds(peer.seconds), ratio(peer.seconds, ours.seconds), *memory]


def browser_rows(bench: Bench, case: Case, flags: Sequence[str] = (), options: str = "{}") -> Rows:
    node = statistics.median(bench.convert(TOMNN, case, flags).seconds for _ in range(min(bench.runs, NODE_RUNS)))
    times, peak_bytes, digests = bench.in_chromium(case, options)
    is_same = digests == [sha256(file) for file in bench.output_files()]
    usual = statistics.median(times)
    speeds = [seconds(usual), seconds(node), ratio(usual, node), ratio(max(times), usual)]
    yield [*speeds, megabytes(peak_bytes), "yes" if is_same else "no"]
    if not is_same:
        raise TOMNN.trouble("Chromium and Node wrote different bytes")


def compression_rows(bench: Bench, case: Case) -> Rows:
    def measured(converter: Converter, flags: list[str]) -> tuple[float, int, float]:
        time = bench.best(converter, case, flags).seconds
        size = sum(file.stat().st_size for file in bench.output_files())
        return time, size, bench.on_runtime("error", converter, case)

    for name, flags in COMPRESSIONS.items():
        (time, size, error), (peer_time, peer_size, peer_error) = measured(TOMNN, flags), measured(PEER, flags)
        errors = [f"{error:.2e}", f"{peer_error:.2e}"]
        yield [name, megabytes(size), megabytes(peer_size), *errors, seconds(time), ratio(peer_time, time)]


def int8_rows(bench: Bench, case: Case) -> Rows:
    bench.convert(TOMNN, case)
    in_floats = bench.on_runtime("seconds", TOMNN, case, case.samples[0])
    cost = bench.best(TOMNN, case, ["--int8", "--samples", str(case.samples[0].parent)])
    on_codes, all_samples = bench.on_runtime("seconds", TOMNN, case, case.samples[0]), in_floats * len(case.samples)
    calibration = [seconds(cost.seconds), seconds(all_samples), ratio(cost.seconds, all_samples)]
    yield [*calibration, megabytes(cost.peak_bytes), ratio(in_floats, on_codes)]


def inference_rows(bench: Bench, case: Case) -> Rows:
    def measured(converter: Converter, flags: list[str]) -> list[float]:
        bench.convert(converter, case, flags)
        figure_of = functools.partial(bench.on_runtime, converter=converter, case=case)
        return [figure_of("seconds"), figure_of("load"), figure_of("memory")]

    # That GELU is MNNConvert's default. The files take turns, since a shared machine's speed drifts.
    files = [(TOMNN, ["--useGeluApproximation"]), (PEER, []), (TOMNN, [])]
    turns = [[measured(*file) for file in files] for _ in range(bench.runs)]
    ours, peer, exact = np.min(turns, axis=0)
    ratios = [ratio(peer[0], ours[0], 2), *(ratio(theirs, own, 2) for theirs, own in zip(peer, exact, strict=True))]
    yield [f"{ours[0] * 1e3:.1f} ms", f"{peer[0] * 1e3:.1f} ms", *ratios]


def check_rows(bench: Bench, case: Case) -> Rows:
    bench.convert(TOMNN, case)
    inference, check = bench.on_runtime("seconds", TOMNN, case), bench.check_seconds(case)
    yield [seconds(check), f"{inference * 1e3:.0f} ms", ratio(check, inference)]


def scaling_rows(bench: Bench, case: Case) -> Rows:
    ours = bench.best(TOMNN, case)
    ops = int(case.model.stem.removeprefix("ops_"))
    figures = [seconds(ours.seconds), f"{ours.seconds / ops * 1e6:.0f} µs", megabytes(ours.peak_bytes)]
    try:
        peer = bench.convert(PEER, case)
    except Skipped:
        yield [*figures, "-"]
        raise
    yield [*figures, seconds(peer.seconds)]


def module_size() -> str:
    module = ROOT / "dist/tomnn.wasm"
    compressed = int(subprocess.check_output(["node", "-p", f"String({BROTLI_SIZE})", str(module)]))
    return f"The module is {module.stat().st_size / 1e3:,.0f} kB, and {compressed / 1e3:,.0f} kB with Brotli."


def printed_by(script: str) -> Callable[[], str]:
    return lambda: subprocess.check_output(["node", str(HERE / script)], text=True).strip()


def is_network(case: Case) -> bool:
    return case.kind not in ("ops", "fold", "weights")


def has_many_ops(case: Case) -> bool:
    return case.kind == "ops" and case.model.stem.removeprefix("ops_").isdigit()


SECTIONS = {
    "folding": Section(
        "Constant folding, SIMD against scalar kernels",
        ["SIMD", "Scalar", "Speed-up"],
        lambda case: case.kind == "fold",
        folding_rows,
        build_scalar_package,
    ),
    "convert": Section(
        "Time and peak memory against MNNConvert",
        ["Size", "Copy", "tomnn", "MNNConvert", "Faster", "tomnn", "MNNConvert", "Leaner"],
        lambda case: not has_many_ops(case),
        conversion_rows,
    ),
    "browser": Section(
        "Chromium against Node",
        BROWSER_HEADINGS,
        lambda case: not has_many_ops(case),
        browser_rows,
    ),
    "browser-8": Section(
        "Chromium against Node, at 8 bits",
        BROWSER_HEADINGS,
        is_network,
        lambda bench, case: browser_rows(bench, case, COMPRESSIONS["8 bits"], '{"weightQuantBits": 8}'),
    ),
    "compression": Section(
        "Compressed size, output error and time against MNNConvert",
        ["Option", "tomnn", "MNNConvert", "tomnn", "MNNConvert", "Time", "Faster"],
        is_network,
        compression_rows,
    ),
    "int8": Section(
        "Calibrating for int8, against the runtime's float inferences on the same samples",
        ["Calibration", "Inferences", "Ratio", "Peak memory", "Int8 runs faster"],
        lambda case: bool(case.samples),
        int8_rows,
    ),
    "inference": Section(
        "The written file on one thread of the runtime, against MNNConvert's",
        ["tomnn", "MNNConvert", "Runs faster", "By default", "Loads faster", "Leaner"],
        is_network,
        inference_rows,
    ),
    "check": Section(
        "The check against one inference on one thread of the runtime",
        ["Check", "Inference", "Ratio"],
        is_network,
        check_rows,
    ),
    "scaling": Section("Many ops", ["tomnn", "For each op", "Peak memory", "MNNConvert"], has_many_ops, scaling_rows),
}

# These bring their own models. Each has a title, and gives its text.
FIXED_SECTIONS: dict[str, tuple[str, Callable[[], str]]] = {
    "start": ("Start-up", start_up),
    "module": ("Download size", module_size),
    "language": ("A language model at 4 bits, against MNN's exporter", against_exporter),
    "large-language": ("Three billion random parameters at 4 bits", large_model),
    "page": ("The page", printed_by("page.mjs")),
    "endurance": ("Many conversions in one process", printed_by("endurance.mjs")),
}
