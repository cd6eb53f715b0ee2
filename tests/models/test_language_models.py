"""Each family on MNN's engine, against Transformers' stored answers."""

import json
import subprocess
import sys
from pathlib import Path

import language_files as files
import numpy as np
import pytest
from harness.converter import tomnn
from language_engine import answers, convert
from language_files import BLOCKS, cases, write_folder, write_gguf

TOLERANCE = 2e-3
EMBEDDERS = {"bert": "words", "qwen3_embedder": "byte_level"}
CHAT_MODELS = [name for name in cases() if name not in EMBEDDERS]


def divergence(actual, expected):
    logs = [logits - np.log(np.exp(logits).sum(-1, keepdims=True)) for logits in (actual, expected)]
    return float((np.exp(logs[1]) * (logs[1] - logs[0])).sum(-1).mean())


@pytest.mark.parametrize("name", CHAT_MODELS)
def test_a_folder_gives_the_sources_logits(name):
    assert convert(write_folder(name)).error(name) < TOLERANCE


@pytest.mark.parametrize("name", [name for name in cases() if "gguf" in cases()[name]])
def test_a_gguf_gives_the_sources_logits(name):
    assert convert(write_gguf(name)).error(name) < TOLERANCE


@pytest.mark.parametrize("kind", BLOCKS)
def test_gguf_blocks_keep_their_values(kind):
    result = convert(write_gguf("llama_wide", kind))
    assert result.error(kind) < TOLERANCE
    # Here the runtime multiplies the codes themselves, by activations that it rounds.
    assert result.error(kind, memory="low") < 0.15
    assert ("stored exactly" in result.remarks("compressed")) == (kind in ("IQ4_NL", "IQ4_XS", "MXFP4"))


def test_the_report_speaks_of_the_bits_that_are_stored():
    folder = write_folder("llama_wide")
    assert not convert(folder).remarks("compressed")
    narrow_blocks = convert(folder, "--weightQuantBits", "4", "--weightQuantBlock", "16")
    assert "quantised to 8 bits" in narrow_blocks.remarks("compressed")
    assert narrow_blocks.error("llama_wide") < 0.05


def test_a_gguf_keeps_its_size_unless_fewer_bits_are_asked_for():
    source = write_gguf("llama_wide", "Q8_0")
    assert convert(source).report["weightBytes"] < source.stat().st_size
    smaller = convert(source, "--weightQuantBits", 4)
    assert smaller.report["weightBytes"] < 0.55 * source.stat().st_size
    assert "Q8_0 tensors are quantised again" in smaller.remarks("compressed")


@pytest.mark.parametrize(("dtype", "bytes_each"), [("F32", 4), ("F16", 2), ("BF16", 2)])
def test_weights_keep_their_width(dtype, bytes_each):
    result = convert(write_folder("mistral", dtype=dtype))
    facts, table = result.report["language"], files.VOCABULARY * 64
    assert result.error("mistral") < TOLERANCE
    assert result.report["weightBytes"] == pytest.approx(
        (facts["parameters"] - table) * bytes_each + 2 * table, rel=0.02
    )
    assert facts["folderBytes"] == sum(
        file.stat().st_size for file in result.path.iterdir() if file.name != "test.json"
    )
    at_four_bits = convert("mistral", "--weightQuantBits", 4).report["language"]["folderBytes"]
    assert facts["bytesAt4Bits"] == pytest.approx(at_four_bits, rel=0.08)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("llama3", "--weightQuantBits 4"),
        ("llama3", "--weightQuantBits 3 --weightQuantScaleBit 32"),
        ("llama3", "--weightQuantBits 6 --weightQuantAsymmetric=0 --weightQuantBlock 0"),
        ("llama_odd", "--weightQuantBits 4"),
        ("qwen3_moe", "--weightQuantBits 4"),
        ("qwen3_5", "--weightQuantBits 4"),
        ("gemma3_capped", "--weightQuantBits 4"),
        ("lfm2", "--weightQuantBits 4"),
    ],
)
@pytest.mark.parametrize("is_fitted", [False, True])
def test_the_check_tells_the_loss_that_the_engine_has(name, flags, is_fitted):
    Path("text.txt").write_text(text := "the model is a tensor and the layer is in the model of a tensor")
    source = write_folder(name, template=None)
    samples = ["--samples", "text.txt"] if is_fitted else []
    exact, coarse = (
        convert(source),
        convert(source, *flags.split(), *samples, "--checkInputs", "text.txt", "--threshold", 9),
    )
    ids = exact.run(lambda engine: engine.tokenizer_encode(text))
    expected, actual = exact.logits([ids]), coarse.logits([ids])
    assert coarse.check["language"]["tokens"] == len(ids)
    assert coarse.check["language"]["divergence"] == pytest.approx(divergence(actual, expected), rel=0.03, abs=1e-6)
    assert coarse.check["language"]["unchanged"] == pytest.approx(
        (actual.argmax(-1) == expected.argmax(-1)).mean(), abs=0.05
    )
    assert 0 < divergence(actual, expected) < 1


def test_samples_lower_the_loss_on_other_text():
    texts = files.varied_texts(400)
    Path("samples").mkdir()
    for index in range(2):
        Path(f"samples/{index}.txt").write_text(" ".join(texts[index:300:2]))
    source = write_folder("llama3")
    exact = convert(source)
    ids = exact.run(lambda engine: engine.tokenizer_encode(" ".join(texts[300:])))[:200]
    plain, fitted = (convert(source, "--weightQuantBits", 3, *more) for more in ([], ["--samples", "samples"]))
    losses = [divergence(result.logits([ids]), exact.logits([ids])) for result in (plain, fitted)]
    assert losses[1] < 0.9 * losses[0]
    assert fitted.report["weightBytes"] == plain.report["weightBytes"]
    assert fitted.report["language"]["sampleTokens"] > 1000


def test_fitted_bytes_keep_a_matrix_of_zeros():
    Path("text.txt").write_text("the model is a tensor and the layer is in the model of a tensor")
    tensors = files.weights(cases()["llama3"]["shapes"])
    for name in tensors:
        # Only what these give could tell the two models apart.
        tensors[name] = tensors[name] * (
            0 if "o_proj" in name or "down_proj" in name else 1e3 if "v_proj" in name else 1
        )
    source = write_folder("llama3", tensors=tensors)
    plain, fitted = (convert(source, "--weightQuantBits", 8, *more) for more in ([], ["--samples", "text.txt"]))
    assert divergence(fitted.logits([[1, 5, 9]]), plain.logits([[1, 5, 9]])) < 1e-3


def test_the_check_fails_on_other_weights():
    result = convert(write_folder("qwen3"), "--check")
    assert result.check["verdict"] == "passed"
    assert result.check["language"]["unchanged"] == 1
    weights = result.path / "llm.mnn.weight"
    weights.write_bytes(bytes(8000) + weights.read_bytes()[8000:])
    done = tomnn("qwen3", "--checkFile", result.path)
    assert done.returncode == 1
    assert "[check-failed]" in done.stderr


def test_the_text_model_of_a_vision_language_folder():
    case = cases()["gemma3"]
    tensors = {f"language_model.{name}": values for name, values in files.weights(case["shapes"]).items()}
    source = write_folder("gemma3", tensors=tensors | files.weights({"vision_tower.patch.weight": [4, 4]}))
    (source / "config.json").write_text(json.dumps({"model_type": "gemma3", "text_config": case["config"]}))
    result = convert(source)
    assert result.error("gemma3") < TOLERANCE
    assert "takes no images" in result.remarks("left-out")


@pytest.mark.parametrize("is_the_same", [True, False])
def test_a_stored_head_is_shared_only_if_it_is_the_table(is_the_same):
    tensors = files.weights(cases()["mistral"]["shapes"])
    if is_the_same:
        tensors["lm_head.weight"] = tensors["model.embed_tokens.weight"]
    apart = convert(write_folder("mistral", tensors=tensors))
    tied = convert(write_folder("mistral", tensors=tensors, tie_word_embeddings=True))
    assert np.array_equal(tied.logits(), apart.logits())
    assert (tied.report["weightBytes"] < apart.report["weightBytes"]) == is_the_same


@pytest.mark.parametrize(
    ("name", "mode", "pool"),
    [
        ("bert", None, lambda rows: rows[0]),
        ("bert", "mean_tokens", lambda rows: rows.mean(0) / np.linalg.norm(rows.mean(0))),
        ("qwen3_embedder", "lasttoken", lambda rows: rows[-1] / np.linalg.norm(rows[-1])),
    ],
)
def test_an_embedder_gives_the_sources_vector(name, mode, pool):
    source = write_folder(name, tokenizer=EMBEDDERS[name])
    if mode:
        modules = [
            {"type": f"sentence_transformers.models.{kind}", "path": "1_Pooling"}
            for kind in ("Transformer", "Pooling", "Normalize")
        ]
        (source / "modules.json").write_text(json.dumps(modules))
        (source / "1_Pooling").mkdir()
        (source / "1_Pooling/config.json").write_text(
            json.dumps({f"pooling_mode_{mode}": True, "pooling_mode_max_tokens": False})
        )
    result = convert(source, "--check", "--driver", "python")
    assert result.check["verdict"] == "passed"
    vectors = result.run(
        lambda engine: [np.array(engine.txt_embedding(text).read()) for text in files.SENTENCES], embeds=True
    )
    for index, vector in enumerate(vectors):
        np.testing.assert_allclose(vector.ravel(), pool(answers()[f"{name}_{index}"]), atol=3e-3)
    program = [sys.executable, result.path / "embed.py"]
    printed = subprocess.run(program, input=files.SENTENCES[0], capture_output=True, text=True, check=True).stdout
    line = max(printed.splitlines(), key=len)
    np.testing.assert_allclose(np.array(line.split(), float), vectors[0].ravel(), atol=3e-2)


def test_the_driver_chats_until_a_stop_token():
    source = write_folder("llama3", tokenizer="words")
    plain = convert(source)
    prompt = plain.run(lambda engine: engine.tokenizer_encode(engine.apply_chat_template("the model")))
    likeliest = int(plain.logits([prompt])[-1].argmax())
    replies = []
    for stops in ([likeliest], [index for index in range(files.VOCABULARY) if index != likeliest]):
        (source / "generation_config.json").write_text(json.dumps({"eos_token_id": stops, "top_k": 1}))
        result = convert(source, "--driver", "python", "--precision", "high")
        done = subprocess.run(
            [sys.executable, result.path / "chat.py"], input=b"the model\n", capture_output=True, check=True
        )
        replies.append(done.stdout)
    assert len(replies[1]) > len(replies[0])
