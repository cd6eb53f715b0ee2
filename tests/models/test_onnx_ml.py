"""The ops of ai.onnx.ml, against onnxruntime."""

import numpy as np
import pytest
from harness import check, convert, floats, model, refusal, run_module

SAMPLES = np.float32([[0, 1, 2], [1, 0.5, -1], [-2, 2, 0.5], [0.5, 0, 0], [1, 1, 3]])
WITH_GAPS = np.where(np.eye(5, 3), np.float32(np.nan), SAMPLES)
# Two trees with every kind of test, and one that is a leaf.
TREES = """nodes_treeids = [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 2],
    nodes_nodeids = [0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0],
    nodes_featureids = [0, 1, 2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 0],
    nodes_values = [0.5, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    nodes_modes = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "LEAF", "LEAF", "LEAF", "LEAF",
                   "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ", "LEAF", "LEAF", "LEAF", "LEAF", "LEAF"],
    nodes_truenodeids = [1, 3, 5, 0, 0, 0, 0, 1, 3, 5, 0, 0, 0, 0, 0],
    nodes_falsenodeids = [2, 4, 6, 0, 0, 0, 0, 2, 4, 6, 0, 0, 0, 0, 0],
    nodes_missing_value_tracks_true = [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]"""
WEIGHTS = np.float32([0.1, 0.45, 0.3, 0.02, 0.25, 0.04, 0.35, 0.15, 0.01])


def leaves(prefix, targets, weights=WEIGHTS):
    return f"""{TREES}, {prefix}_treeids = [0, 0, 0, 0, 1, 1, 1, 1, 2], {prefix}_nodeids = [3, 4, 5, 6, 3, 4, 5, 6, 0],
        {prefix}_ids = {[(i if prefix == "class" else i // 4) % targets for i in range(9)]},
        {prefix}_weights = {weights.tolist()}"""


def built(node, outputs="float[] y"):
    names = "label, scores" if "label" in outputs else "y"
    header = '<ir_version: 10, opset_import: ["" : 18, "ai.onnx.ml" : 3]>'
    return model(f"{header} graph (float[N, 3] x) => ({outputs}) {{ {names} = ai.onnx.ml.{node} }}")


@pytest.mark.parametrize(
    "node",
    [
        "Scaler<offset = [1.0, 2.0, 3.0], scale = [0.5, 2.0, 1.0]>(x)",
        *(f'Normalizer<norm = "{norm}">(x)' for norm in ("MAX", "L1", "L2")),
        "Binarizer<threshold = 0.5>(x)",
        "Imputer<imputed_value_floats = [7.0, 8.0, 9.0], replaced_value_float = 1.0>(x)",
        "FeatureVectorizer<inputdimensions = [4, 2]>(x, x)",
        "OneHotEncoder<cats_int64s = [2, 0, 1]>(x)",
        "LabelEncoder<keys_floats = [0.5, 2.0], values_floats = [3.0, 4.0], default_float = -1.0>(x)",
        f"LinearRegressor<targets = 2, coefficients = {floats(6).tolist()}, intercepts = [1.0, 2.0]>(x)",
    ],
    ids=lambda node: node[:24],
)
def test_features(node):
    check(built(node), {"x": SAMPLES})


@pytest.mark.parametrize("way", ["SUM", "AVERAGE", "MIN", "MAX"])
def test_regression_trees(way):
    attributes = f'{leaves("target", 2)}, n_targets = 2, base_values = [1.0, 2.0], aggregate_function = "{way}"'
    check(built(f"TreeEnsembleRegressor<{attributes}>(x)"), [{"x": SAMPLES}, {"x": WITH_GAPS}])


@pytest.mark.parametrize(
    ("attributes", "transform"),
    [
        (f"{leaves('class', 3)}, classlabels_int64s = [7, 3, 5], base_values = [0.0, 0.1, 0.0]", "SOFTMAX"),
        (f"{leaves('class', 3)}, classlabels_int64s = [7, 3, 5]", "NONE"),
        (f"{leaves('class', 1)}, classlabels_int64s = [0, 1]", "NONE"),
        (f"{leaves('class', 1, WEIGHTS - 0.2)}, classlabels_int64s = [0, 1], base_values = [0.05]", "LOGISTIC"),
    ],
    ids=["boosted", "forest", "share", "margin"],
)
def test_classification_trees(attributes, transform):
    node = f'TreeEnsembleClassifier<{attributes}, post_transform = "{transform}">(x)'
    check(built(node, "int64[N] label, float[N, C] scores"), {"x": SAMPLES})


@pytest.mark.parametrize("transform", ["NONE", "SOFTMAX", "LOGISTIC"])
def test_linear_classifier(transform):
    attributes = f"coefficients = {floats(6).tolist()}, intercepts = [0.1, 0.2], classlabels_ints = [4, 9]"
    check(
        built(
            f'LinearClassifier<{attributes}, post_transform = "{transform}">(x)', "int64[N] label, float[N, 2] scores"
        ),
        {"x": SAMPLES},
    )


def test_named_classes_leave_the_scores():
    source = built(
        'LinearClassifier<coefficients = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0], classlabels_strings = ["a", "b"]>(x)',
        "string[N] label, float[N, 2] scores",
    )
    assert "--outputs" in refusal(source, "unsupported-type")
    np.testing.assert_allclose(
        run_module(convert(source, "--outputs scores"), [{"x": SAMPLES}])[0]["scores"], SAMPLES[:, :2]
    )


def test_a_map_of_scores_stays_a_matrix():
    converted = convert(built("ZipMap<classlabels_int64s = [0, 1, 2]>(x)", "seq(map(int64,float)) y"))
    assert "no maps" in converted.output
    np.testing.assert_array_equal(run_module(converted, [{"x": SAMPLES}])[0]["y"], SAMPLES)


def test_a_tree_with_a_cycle():
    attributes = leaves("target", 1).replace("truenodeids = [1, 3,", "truenodeids = [1, 0,")
    assert "cycle" in refusal(built(f"TreeEnsembleRegressor<{attributes}, n_targets = 1>(x)"), "invalid-graph")
