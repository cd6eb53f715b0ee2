"""The benchmark's tables. Each yields its rows for one model."""

import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cases import Case
from language import against_exporter, large_model
from measure import HERE, PEER, ROOT, SCALAR, TOMNN, Bench, Converter, Skipped, sha256

Rows = Iterator[list[str]]

COMPRESSIONS = {
    "fp16": ["--fp16"],
    "8 bits": ["--weightQuantBits", "8"],
    "4 bits, blocks of 64": ["--weightQuantBits", "4", "--weightQuantBlock", "64"],
}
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


def browser_rows(bench: Bench, case: Case) -> Rows:
    node = bench.best(TOMNN, case)
    browser, digests = bench.in_chromium(case)
    is_same = digests == [sha256(file) for file in bench.output_files()]
    times = [seconds(browser.seconds), seconds(node.seconds), ratio(browser.seconds, node.seconds)]
    yield [*times, megabytes(browser.peak_bytes), "yes" if is_same else "no"]
    if not is_same:
        raise TOMNN.trouble("Chromium and Node wrote different bytes")


def compression_rows(bench: Bench, case: Case) -> Rows:
    def size_and_error(converter: Converter, flags: list[str]) -> tuple[int, float]:
        bench.convert(converter, case, flags)
        return sum(file.stat().st_size for file in bench.output_files()), bench.on_runtime("error", converter, case)

    for name, flags in COMPRESSIONS.items():
        (size, error), (peer_size, peer_error) = size_and_error(TOMNN, flags), size_and_error(PEER, flags)
        errors = [f"{error:.2e}", f"{peer_error:.2e}", ratio(error, peer_error, 2)]
        yield [name, megabytes(size), megabytes(peer_size), ratio(size, peer_size, 3), *errors]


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
        ["Chromium", "Node", "Ratio", "Renderer's peak", "Same bytes"],
        lambda case: not has_many_ops(case),
        browser_rows,
    ),
    "compression": Section(
        "Compressed size and output error against MNNConvert",
        ["Option", "tomnn", "MNNConvert", "Size ratio", "tomnn", "MNNConvert", "Error ratio"],
        is_network,
        compression_rows,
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
    "module": ("Download size", module_size),
    "language": ("A language model at 4 bits, against MNN's exporter", against_exporter),
    "large-language": ("Three billion random parameters at 4 bits", large_model),
    "page": ("The page", printed_by("page.mjs")),
    "endurance": ("Many conversions in one process", printed_by("endurance.mjs")),
}
