"""The check's evaluator against the real runtime: what the runtime makes of a file is the answer that it must give.

CHECK_EVERY=1 takes all of ONNX's backend cases, in place of a sample.
"""

import csv
import os
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from code_cases import loop_in_branch
from harness import convert, floats, model, run_module
from harness.checker import check_report, edited, write_test_folder
from harness.models import complete_feeds
from onnx import numpy_helper
from test_check import TFLITE, network, skip_conversion
from test_mnn_and_json import looping, theirs
from test_onnx_suite import CASES, REFUSALS, _arrays, _inputs
from test_transformer_fuse import attention

CORPUS = Path(__file__).parents[3] / "shared/corpus"
# A case or two for each family of the ops that the writer emits.
SAMPLE = re.compile(
    "test_(argmin_no_keepdims_random|averagepool_2d_(ceil|pads_count_include_pad|same_upper)|maxpool_2d_pads"
    "|convtranspose_(pad|pads|group_2)|Conv2d_(depthwise_strided|dilated|groups)|cumsum_2d_axis_1|expand_dim_changed"
    "|gather_negative_indices|gather_elements_0|gathernd_example_int32|gridsample_(bilinear|border_padding)"
    "|gru_seq_length|lstm_with_initial_bias|simple_rnn_defaults|layer_normalization_3d_axis1_epsilon|loop11|if"
    "|mod_mixed_sign_(float32|int8)|nonmaxsuppression_two_classes|nonzero_example|ReflectionPad2d|constant_pad"
    "|range_int32_type_negative_delta|reduce_prod_keepdims_random|reshape_allowzero_reordered|round|PReLU_2d_multiparam"
    "|resize_(upsample_scales_(cubic|linear_align_corners|nearest)|downsample_sizes_linear_pytorch_half_pixel)"
    "|roialign_aligned_true|scatternd_add|scatter_elements_with_axis|slice_neg_steps|softmax_axis_1|tile|top_k|Linear"
    "|matmul_4d|clip|leakyrelu|where_example)$"
)
SUITE = [
    folder
    for folder in CASES
    if (os.environ.get("CHECK_EVERY") or SAMPLE.match(folder.name))
    and not any(re.search(pattern, folder.name) for pattern in REFUSALS)
]


def assert_evaluated_as_run(source, converted, feeds, threshold=1e-3):
    (answers,) = run_module(converted, [feeds], may_be_packed=True)
    folder = write_test_folder(feeds, answers)
    report = check_report(source, f"--testdir {folder} --threshold {threshold}", converted)
    assert report["verdict"] == "passed", report
    assert [output["name"] for output in report["outputs"]] == list(answers)


@pytest.mark.parametrize("folder", SUITE, ids=lambda folder: folder.name.removeprefix("test_"))
def test_backend_case(folder):
    source = onnx.load(folder / "model.onnx")
    inputs = _inputs(source.graph)
    feeds = _arrays(folder, "input", inputs)
    source.graph.initializer.extend(numpy_helper.from_array(feeds.pop(value.name), value.name) for value in inputs[1:])
    assert_evaluated_as_run(source, convert(source), feeds)


@pytest.mark.parametrize(
    "flags",
    [
        "--fp16 --saveExternalData",
        "--weightQuantBits 8 --weightQuantAsymmetric=0",
        "--weightQuantBits 3 --weightQuantAsymmetric --weightQuantBlock 16 --weightQuantScaleBit 16 --saveExternalData",
        "--keepInputFormat=0",
    ],
)
def test_stored_weights(flags):
    assert_evaluated_as_run(network(), convert(network(), flags), complete_feeds(network(), {}))


def test_fused_attention():
    converted = convert(attention(), "--transformerFuse")
    assert "Attention" in converted.op_types
    assert_evaluated_as_run(attention(), converted, complete_feeds(attention(), {}))


def test_int8_kernels():
    source = Path("int8.tflite").resolve()
    source.write_bytes(TFLITE["int8_network/model"].tobytes())
    converted = convert(source)
    assert converted.net.extraTensorDescribe
    feeds = {name: TFLITE[f"int8_network/0/in/{name}"] for name in converted.inputs}
    assert_evaluated_as_run(source, converted, feeds, 2e-2)


@pytest.mark.parametrize(("make", "flags"), [(network, "--weightQuantBits 5"), (looping, "")])
def test_a_file_of_mnnconverts(make, flags):
    converted = theirs(make(), flags)
    assert_evaluated_as_run(make(), converted, complete_feeds(make(), {"n": np.array(3)} if make is looping else {}))
    assert check_report(make(), "--threshold 0.5" if flags else "", converted)["verdict"] == "passed"


@pytest.mark.parametrize("take_loop", [True, False])
def test_the_branches_of_mnnconverts_file(take_loop):
    source, feeds = loop_in_branch(take_loop=take_loop)
    converted = theirs(source)
    assert "If" in converted.op_types
    assert "inputs of an earlier run" in convert(converted.path).output
    assert_evaluated_as_run(source, converted, complete_feeds(source, feeds))


def test_a_conversion_is_missed_just_where_the_runtime_needs_it():
    source = model(
        """(float[2, 16, 4, 4] x) => (y) {
            a = Conv(x, w)  b = MatMul(a, a)  c = PRelu(b, slopes)  d = MatMul(c, c)  e = Conv(d, w)
            f = LayerNormalization(e, scale)  g = Sub(f, scale)  h = Erf(g)  i = MatMul(h, h)  j = PRelu(i, slopes)
            y = Transpose<perm = [0, 2, 3, 1]>(j)
        }""",
        w=floats(16, 16, 1, 1),
        slopes=floats(16, 1, 1),
        scale=floats(4),
    )
    converted = convert(source)
    feeds = complete_feeds(source, {})
    (right,) = run_module(converted, [feeds])
    verdicts = set()
    for place in range(converted.op_types.count("ConvertTensor")):
        faulty = edited(converted, lambda net, place=place: skip_conversion(net, place))
        verdict = check_report(source, file=faulty)["verdict"]
        verdicts.add(verdict)
        try:
            is_right = np.allclose(run_module(faulty, [feeds])[0]["y"], right["y"], atol=1e-3)
        except AssertionError:
            is_right = False
        assert (verdict == "passed") == is_right, place
    assert verdicts == {"passed", "failed"}


def _corpus():
    if not CORPUS.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason="there is no ../shared/corpus"))]
    return [row["file"] for row in csv.DictReader((CORPUS / "cases.tsv").read_text().splitlines(), delimiter="\t")]


@pytest.mark.parametrize("file", _corpus())
def test_a_corpus_model_passes(file):
    report = check_report(CORPUS / file)
    assert report["verdict"] == "passed", report
    assert report["divergence"] is None
