"""torch.export archives against the answers that tests/fixtures/torch/write_exported.py recorded."""

import io
import json
import zipfile
from functools import cache

import numpy as np
import pytest
from harness import convert, refusal, run_module
from test_torchscript import CASES, check, runs_in, written

RELEASES = ["2.8", "2.9", "2.14"]


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@cache
def fixtures(release):
    return members_of(CASES.with_name(f"exported_{release}.zip").read_bytes())


ARCHIVES = {release: [name[:-4] for name in fixtures(release) if name.endswith(".pt2")] for release in RELEASES}
ANSWERED = [(release, name) for release, names in ARCHIVES.items() for name in names if "stateful" not in name]


def model(name, release="2.9"):
    return written(fixtures(release)[f"{name}.pt2"], "model.pt2")


def recorded(name, release="2.9"):
    """The runs that have the sizes which the exporter has fixed."""
    declared = json.loads(program_text(name, release))["graph_module"]["graph"]["tensor_values"]

    def fits(key, x):
        return all(
            size.get("as_int", given) == given
            for size, given in zip(declared[key.lower()]["sizes"], x.shape, strict=True)
        )

    runs = runs_in(fixtures(release)[f"{name.removesuffix('_core')}.pkl"])
    return [run for run in runs if all(fits(key, x) for key, x in run[0].items())]


def program_text(name, release="2.9"):
    return members_of(fixtures(release)[f"{name}.pt2"])["archive/models/model.json"].decode()


def edited(name, change):
    """`change` gets the members by their names, without the archive's folder."""
    members = {key.removeprefix("archive/"): data for key, data in members_of(fixtures("2.9")[f"{name}.pt2"]).items()}
    change(members)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for key, data in members.items():
            archive.writestr(f"archive/{key}", data)
    return written(packed.getvalue(), "model.pt2")


def respelled(name, old, new):
    assert old in program_text(name)
    return edited(name, lambda members: members.update({"models/model.json": program_text(name).replace(old, new)}))


@pytest.mark.parametrize(("release", "name"), ANSWERED)
def test_answers(release, name):
    check(model(name, release), recorded(name, release))


@pytest.mark.parametrize("name", ["convnet_core", "structured", "sizes", "control"])
def test_given_sizes(name):
    run = recorded(name)[-1]
    check(
        model(name), [run], " ".join(f"--inputShape {key}:{'x'.join(map(str, x.shape))}" for key, x in run[0].items())
    )


def test_the_flag_for_torchscript_takes_it_too():
    assert convert(model("convnet"), "-f TORCH").inputs["input"].dims == [-1, 3, -1, -1]


@pytest.mark.parametrize("name", ["stateful", "stateful_core"])
@pytest.mark.parametrize("release", RELEASES)
def test_changed_buffers_and_inputs_come_back(name, release):
    converted = convert(model(name, release))
    x, total, *rows = np.arange(12, dtype=np.float32).reshape(4, 3)
    result = run_module(converted, [{"x": x, "seen": np.float32([2]), "total": total, "cache": np.stack(rows)}])[0]
    expected = {"output": total * 2 + (rows[0] + x) * 3, "cache_next": [rows[0], x], "total_next": total + x}
    np.testing.assert_equal(result, expected | {"seen_next": [3]})


def test_cuts():
    converted = convert(model("convnet"), "--inputs batch_norm --outputs max_pool2d")
    assert run_module(converted, [{"batch_norm": np.ones((1, 4, 6, 4), np.float32)}])[0]["max_pool2d"].shape == (
        1,
        4,
        3,
        2,
    )


def test_a_size_that_was_fixed_stays_so():
    with pytest.raises(AssertionError, match=r"not exported for that size on axis 1 \[invalid-option"):
        convert(model("convnet"), "--inputShape input:1x4x8x8")


def test_a_newer_minor_schema_is_read():
    check(respelled("convnet", '"minor": 14', '"minor": 99, "novelty": [{}]'), recorded("convnet"))


@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [
        ('"major": 8', '"major": 9', "unknown-format", "version 9"),
        ("aten.relu_.", "aten.novelty.", "unsupported-op", "aten::novelty"),
        ('"as_float"', '"as_novelty"', "unsupported-op", "'as_novelty'"),
        ('"user_output"', '"novelty"', "unsupported-op", "'novelty'"),
        ('"0.weight"', '"lost"', "damaged-file", "'lost'"),
        ('"nodes"', '"knots"', "damaged-file", "'nodes'"),
        ("aten.max_pool2d.", "aten.max_pool3d.", "invalid-graph", "max_pool3d"),
    ],
)
def test_what_is_not_understood_is_named(old, new, code, words):
    assert words in refusal(respelled("convnet", old, new), code)


def test_a_result_that_contradicts_its_declaration():
    program = json.loads(program_text("convnet"))
    program["graph_module"]["graph"]["tensor_values"]["conv2d"]["sizes"][1] = {"as_int": 5}
    path = edited("convnet", lambda members: members.update({"models/model.json": json.dumps(program)}))
    assert "declares" in refusal(path, "invalid-graph")


def test_archives_without_one_program():
    assert "AOTInductor" in refusal(
        edited("convnet", lambda members: members.pop("models/model.json")), "unknown-format"
    )
    assert "model, other" in refusal(
        edited("convnet", lambda members: members.update({"models/other.json": "{}"})), "unknown-format"
    )


@pytest.mark.parametrize(
    "part", ["models/model.json", "data/weights/weight_0", "data/weights/model_weights_config.json"]
)
def test_truncated_entry(part):
    refusal(edited("convnet", lambda members: members.update({part: members[part][:-7]})), "damaged-file")
