"""Language models: a real one against MNN's exporter, and a large one of random weights in Node and in Chromium."""

import json
import os
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import ENVIRONMENT, HERE, LAUNCHER, PEER, ROOT, RSS_UNIT, TOMNN, sha256

LIMIT_SECONDS = 3600
FOUR_BITS = ["--weightQuantBits", "4"]
NEEDED = ("TOMNN_LANGUAGE_MODEL", "TOMNN_LANGUAGE_TEXT", "TOMNN_PIPELINE_PYTHON", "TOMNN_LLM_EXPORTER")
# Llama 3.2's 3B model.
LARGE = {
    "model_type": "llama",
    "vocab_size": 128256,
    "hidden_size": 3072,
    "intermediate_size": 8192,
    "num_hidden_layers": 28,
    "num_attention_heads": 24,
    "num_key_value_heads": 8,
    "tie_word_embeddings": True,
}


def cost_of(command: list[str], folder: Path) -> tuple[float, float]:
    """Processor time, and the peak in MB."""
    launch = [sys.executable, "-S", "-c", LAUNCHER, str(LIMIT_SECONDS), *command]
    done = subprocess.run(
        launch, cwd=folder, env=ENVIRONMENT | {"HF_HUB_OFFLINE": "1"}, capture_output=True, check=True
    )
    status, _, peak, seconds = done.stdout.split()
    if int(status) != 0:
        sys.exit(done.stderr.decode(errors="replace")[-2000:])
    return float(seconds), int(peak) * RSS_UNIT / 1e6


def against_exporter() -> str:
    if missing := [name for name in NEEDED if name not in os.environ]:
        return f"Skipped: it needs {', '.join(missing)}."
    model, text, python, exporter = (os.path.abspath(os.environ[name]) for name in NEEDED)
    with tempfile.TemporaryDirectory(prefix="tomnn-bench-") as scratch:
        folder = Path(scratch)
        peer = folder / "peer.sh"
        peer.write_text(f'#!/bin/sh\n{shlex.join(PEER.command)} "$@"\n')
        peer.chmod(0o755)
        commands = {
            "exporter": [
                python,
                exporter,
                "--path",
                model,
                "--export",
                "mnn",
                "--dst_path",
                "exporter",
                "--mnnconvert",
                str(peer),
            ],
            "tomnn": [*TOMNN.command, model, "-o", "tomnn", *FOUR_BITS],
            "with-samples": [*TOMNN.command, model, "-o", "with-samples", *FOUR_BITS, "--samples", text],
        }
        costs = {name: cost_of(command, folder) for name, command in commands.items()}
        timing = [sys.executable, str(HERE / "decoding.py"), *commands]
        speeds = json.loads(subprocess.run(timing, cwd=folder, capture_output=True, check=True).stderr.splitlines()[-1])
    rows = ["| Converter | Processor time | Peak memory | Tokens a second |", "|---|---|---|---|"]
    for name, (seconds, peak) in costs.items():
        figures = zip(
            (seconds, peak, speeds[name]), (" s", " MB", ""), (*costs["exporter"], speeds["exporter"]), strict=True
        )
        rows.append(
            f"| {name} | {' | '.join(f'{own:,.1f}{unit}, {own / other:.2f}x' for own, unit, other in figures)} |"
        )
    return "\n".join(rows)


def write_large_model(folder: Path) -> None:
    width, inner, keys = 3072, 8192, 1024
    layer = {"input_layernorm": [width], "post_attention_layernorm": [width], "mlp.down_proj": [width, inner]}
    layer |= {f"mlp.{name}_proj": [inner, width] for name in ("gate", "up")}
    layer |= {f"self_attn.{name}_proj": [keys if name in "kv" else width, width] for name in "qkvo"}
    shapes = {"embed_tokens": [128256, width], "norm": [width]}
    shapes |= {f"layers.{index}.{name}": shape for index in range(28) for name, shape in layer.items()}
    header, end = {}, 0
    for name, shape in shapes.items():
        start, end = end, end + 2 * int(np.prod(shape))
        header[f"model.{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": [start, end]}
    # An odd length, so that no two rows repeat each other.
    values = np.random.default_rng(0).standard_normal(2**24 + 1, np.float32) / 50
    pattern = (values.view(np.uint32) >> 16).astype(np.uint16).tobytes()
    folder.mkdir()
    with (folder / "model.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", len(text := json.dumps(header).encode())) + text)
        for start in range(0, end, len(pattern)):
            file.write(pattern[: end - start])
    (folder / "config.json").write_text(json.dumps(LARGE))
    shutil.copy(ROOT / "tests/fixtures/language/byte_level.json", folder / "tokenizer.json")


def large_model() -> str:
    if "TOMNN_LARGE_MODELS" not in os.environ:
        return "Skipped: it needs 12 GB of disk, and TOMNN_LARGE_MODELS."
    with tempfile.TemporaryDirectory(prefix="tomnn-bench-") as scratch:
        folder = Path(scratch)
        write_large_model(folder / "source")
        seconds, peak = cost_of([*TOMNN.command, "source", "-o", "out", *FOUR_BITS], folder)
        digests = [sha256(folder / "out" / name) for name in ("llm.mnn", "llm.mnn.weight")]
        command = ["node", str(HERE / "chromium.mjs"), "1", *sorted(map(str, (folder / "source").iterdir()))]
        browser = json.loads(subprocess.check_output(command, env=os.environ | {"OPTIONS": '{"weightQuantBits": 4}'}))
    in_node = f"Node takes {seconds:.0f} s of processor time and {peak:.0f} MB."
    if "skipped" in browser:
        return f"{in_node} Chromium was skipped: {browser['skipped']}"
    sameness = "the same" if browser["digests"] == digests else "OTHER"
    return f"{in_node} Chromium's renderer takes {browser['peakBytes'] / 1e6:.0f} MB, and writes {sameness} bytes."
