"""Real ONNX models with onnxruntime's answers, from the reference material beside the project."""

import csv
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import check

CORPUS = Path(__file__).parents[3] / "shared/corpus"


def _cases():
    if not CORPUS.exists():
        return [pytest.param(None, None, marks=pytest.mark.skip(reason="there is no ../shared/corpus"))]
    rows = csv.DictReader((CORPUS / "cases.tsv").read_text().splitlines(), delimiter="\t")
    return [(row["file"], float(row["tolerance"])) for row in rows if row["file"].endswith(".onnx")]


@pytest.mark.parametrize(("file", "tolerance"), _cases())
def test_corpus_model(file, tolerance):
    stored = np.load(CORPUS / f"{file}.npz")
    feeds, expected = (
        {key.removeprefix(side): stored[key] for key in stored if key.startswith(side)} for side in ("in:", "out:")
    )
    check(onnx.load(CORPUS / file), feeds, expected=expected, tolerance=tolerance)
