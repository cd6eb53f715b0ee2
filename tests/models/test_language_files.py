"""Language models as people have them on their disks, and those that are refused."""

import json
from pathlib import Path

import language_files as files
import pytest
from language_engine import convert, refusal
from language_files import cases, write_folder, write_gguf

WRONG_CALL = 2


def contents(result):
    return {file.name: file.read_bytes() for file in result.path.iterdir()}


def tensors_of(name):
    return files.weights(cases()[name]["shapes"])


def write_shards(source):
    tensors = list(tensors_of(source.name).items())
    shards = {f"model-0000{index + 1}-of-00002.safetensors": dict(tensors[index::2]) for index in range(2)}
    (source / "model.safetensors").unlink()
    for name, part in shards.items():
        (source / name).write_bytes(files.safetensors(part))
    places = {key: name for name, part in shards.items() for key in part}
    (source / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    return list(shards)


def test_shards_give_the_same_and_a_missing_one_is_named():
    source = write_folder("qwen3")
    whole = contents(convert(source))
    assert contents(convert(source / "config.json")) == whole
    shards = write_shards(source)
    assert contents(convert(source)) == whole
    (source / shards[1]).unlink()
    assert shards[1] in refusal(source, "missing-external-data")


def test_the_parts_of_a_gguf_give_the_same_and_a_missing_one_is_named():
    whole = contents(convert(write_gguf("qwen3")))
    settings, tensors = files.gguf_parts("qwen3")
    names = [Path(f"m-0000{index + 1}-of-00002.gguf") for index in range(2)]
    for index, name in enumerate(names):
        own = (settings if index == 0 else {}) | {"split.no": index, "split.count": 2}
        name.write_bytes(files.gguf(own, dict(list(tensors.items())[index::2])))
    assert contents(convert(names[0])) == whole
    assert "one of 2 parts" in refusal(names[1], "unknown-format")
    names[1].unlink()
    assert names[1].name in refusal(names[0], "missing-external-data")


def test_links_as_in_hugging_faces_cache():
    source, snapshot = write_folder("qwen3"), Path("snapshots/main")
    snapshot.mkdir(parents=True)
    for file in source.iterdir():
        (snapshot / file.name).symlink_to(f"../../qwen3/{file.name}")
    assert contents(convert(snapshot)) == contents(convert(source))


def test_files_saved_on_windows_give_the_same():
    source = write_folder("qwen3", template=None)
    (source / "chat_template.jinja").write_text(files.TEMPLATE)
    Path("text.txt").write_text("the model\nis a tensor")
    clean = contents(convert(source, "--weightQuantBits", 4, "--samples", "text.txt"))
    for file in [*source.glob("*.json"), source / "chat_template.jinja", Path("text.txt")]:
        text = (
            json.dumps(json.loads(file.read_text()), indent=2, sort_keys=True)
            if file.suffix == ".json"
            else file.read_text()
        )
        file.write_text(text + "\n", encoding="utf-8-sig", newline="\r\n")
    assert contents(convert(source, "--weightQuantBits", 4, "--samples", "text.txt")) == clean


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"model_type": "mamba"}, "mamba"),
        ({"attn_logit_softcapping": 50.0}, "attn_logit_softcapping"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"hidden_act": "mish"}, "mish"),
        ({"rope_scaling": {"rope_type": "spiral"}}, "spiral"),
        ({"rope_scaling": {"rope_type": "linear", "factor": 2, "llama_4_scaling_beta": 0.1}}, "llama_4_scaling_beta"),
        ({"layer_types": ["full_attention", "chunked_attention"]}, "chunked_attention"),
        ({"num_key_value_heads": 3}, "num_key_value_heads"),
        ({"num_hidden_layers": 10**9}, "num_hidden_layers"),
        ({"hidden_size": "64"}, "hidden_size"),
    ],
)
def test_a_setting_is_refused_by_name(settings, named):
    assert named in refusal(write_folder("qwen3", **settings), "unsupported-model")


def test_a_setting_that_is_off_or_beside_the_network_is_no_obstacle():
    result = convert(write_folder("qwen3", attn_logit_softcapping=None, attention_dropout=0.1, owner="me"))
    assert result.remarks("left-out") == "These settings were not read: owner."


def test_every_faulty_tensor_is_named_in_one_run():
    tensors = tensors_of("qwen3")
    tensors["model.extra.weight"] = tensors.pop("model.layers.1.mlp.up_proj.weight")
    tensors["model.norm.weight"] = tensors["model.norm.weight"][:9]
    message = refusal(write_folder("qwen3", tensors=tensors), "invalid-graph")
    assert "'model.layers.1.mlp.up_proj.weight' is missing" in message
    assert "'model.extra.weight' is left over" in message
    assert "'model.norm.weight' has the shape [9]" in message


def test_a_weight_that_fp16_cannot_hold_is_refused():
    tensors = tensors_of("qwen3")
    tensors["model.layers.0.mlp.up_proj.weight"][0, 0] = 2.0**17
    assert "layers.0.mlp.up_proj" in refusal(write_folder("qwen3", tensors=tensors), "value-out-of-range")


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_file_that_is_cut_short_is_named(name):
    file = write_folder("qwen3") / name
    file.write_bytes(file.read_bytes()[:-20])
    assert name in refusal("qwen3", "damaged-file")


def test_a_git_lfs_pointer_is_explained():
    (write_folder("qwen3") / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "Git LFS pointer" in refusal("qwen3", "unknown-format")


def test_a_shard_outside_the_folder_is_not_read():
    write_shards(source := write_folder("qwen3"))
    files.edit_json(source / "model.safetensors.index.json", weight_map={"a": "../other.safetensors"})
    assert "../other" in refusal(source, "unsafe-path")


def test_a_gguf_is_refused_by_name():
    assert "rwkv7" in refusal(write_gguf("qwen3", **{"general.architecture": "rwkv7"}), "unsupported-model")
    assert "viking" in refusal(write_gguf("qwen3", **{"tokenizer.ggml.pre": "viking"}), "unsupported-tokenizer")
    assert "logit_scale" in refusal(write_gguf("qwen3", **{"qwen3.logit_scale": 0.5}), "unsupported-model")
    settings, tensors = files.gguf_parts("qwen3")
    table = tensors["token_embd.weight"]
    Path("m.gguf").write_bytes(files.gguf(settings, tensors | {"token_embd.weight": (table.shape, 16, table)}))
    assert "IQ2_XXS" in refusal("m.gguf", "unsupported-type")
    Path("m.gguf").write_bytes(write_gguf("qwen3").read_bytes()[:-100])
    assert "ends before" in refusal("m.gguf", "damaged-file")


def test_options_that_cannot_apply_are_refused():
    source = write_folder("qwen3")
    assert "inputShape" in refusal(source, "invalid-option", "--inputShape", "1x2", status=WRONG_CALL)
    samples = ["--weightQuantBits", 4, "--samples", source / "model.safetensors"]
    assert "not a text file" in refusal(source, "invalid-option", *samples, status=WRONG_CALL)
    assert "3.6.1" in refusal(source, "needs-newer-runtime", "--targetVersion", "3.0")
