"""MNN-LLM's exporter as it is, once with the converter and once with MNNConvert."""

import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import relative_error
from harness.converter import COMMAND
from outside import PROGRAMS, located, run

# The `mnnconvert` command, which the exporter falls back to, reports each run over the network.
MNNCONVERT = [sys.executable, "-c", "import sys, _tools; _tools.mnnconvert(sys.argv)"]


def exported_logits(name, converter, flags):
    script = Path(f"{name}.sh").resolve()
    # The exporter does not look at the exit status.
    script.write_text(f'#!/bin/sh\n{shlex.join(converter)} "$@" 2>>{name}.log || echo failed >>{name}.failures\n')
    script.chmod(0o755)
    exporter = [located("TOMNN_PIPELINE_PYTHON"), located("TOMNN_LLM_EXPORTER")]
    run(*exporter, "--path", "source", "--export", "mnn", "--dst_path", name, "--mnnconvert", script, *flags.split())
    assert not Path(f"{name}.failures").exists(), Path(f"{name}.log").read_text()
    assert "tie_embeddings" in json.loads(Path(name, "llm_config.json").read_text())
    run(sys.executable, PROGRAMS / "llm_logits.py", name, "source/answers.npz")
    return np.load(f"{name}/logits.npy")


@pytest.mark.parametrize(
    ("model_type", "flags", "quantisation_error"),
    [
        ("llama", "", 0.5),
        ("llama", "--quant_bit 8 --disable_transformer_c4", 0.05),
        ("qwen3", "--quant_bit 8", 0.05),
        ("qwen3_moe", "--quant_bit 8", 0.05),
    ],
)
def test_the_logits_are_those_of_mnnconverts_export(model_type, flags, quantisation_error):
    located("TOMNN_LLM_EXPORTER")
    run(located("TOMNN_PIPELINE_PYTHON"), PROGRAMS / "tiny_llm.py", "source", model_type)
    ours = exported_logits("ours", COMMAND, flags)
    theirs = exported_logits("theirs", MNNCONVERT, flags)
    original = np.load("source/answers.npz")["logits"][-len(ours) :]
    print(
        f"off MNNConvert's by {relative_error(ours, theirs):.2g}, off PyTorch's by {relative_error(ours, original):.2g}"
    )
    assert relative_error(ours, theirs) < 1e-4
    assert relative_error(ours, original) < quantisation_error
