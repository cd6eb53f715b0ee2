"""The engine's tokens against those of Hugging Face's tokenizers, and its chat prompts."""

import json

import language_files as files
import pytest
from language_engine import answers, convert, refusal
from language_files import TOKENIZERS, edit_json, write_folder

TEXTS = files.varied_texts(files.TEXT_COUNT)
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]


def with_tokenizer(base, **steps):
    source = write_folder("llama_least", tokenizer=base)
    edit_json(source / "tokenizer.json", **steps)
    return source


def texts_that_differ(result, name):
    encoded = result.run(lambda engine: [engine.tokenizer_encode(text) for text in TEXTS])
    expected = answers()[f"tokens_{name}"]
    return [text for text, ids, digest in zip(TEXTS, encoded, expected, strict=True) if files.digest(ids) != digest]


@pytest.mark.parametrize("name", TOKENIZERS)
def test_tokens_are_the_sources(name):
    base, steps = TOKENIZERS[name]
    result = convert(with_tokenizer(base, **steps))
    assert texts_that_differ(result, name) == []
    assert not result.remarks("tokens-may-differ")


@pytest.mark.parametrize(("name", "pre"), [("qwen", "qwen2"), ("smollm", "smollm"), ("llama2", None)])
def test_a_ggufs_tokens_are_the_sources(name, pre):
    vocabulary = files.gguf_vocabulary(TOKENIZERS[name][0], pre)
    assert texts_that_differ(convert(files.write_gguf("llama_least", **vocabulary)), name) == []


@pytest.mark.parametrize("base", ["byte_level", "pieces"])
def test_tokens_spell_their_text_again(base):
    def round_trip(engine):
        return "".join(map(engine.tokenizer_decode, engine.tokenizer_encode("<|im_start|>the model, 42<|im_end|>")))

    assert convert(with_tokenizer(base)).run(round_trip) == "<|im_start|>the model, 42<|im_end|>"


@pytest.mark.parametrize(
    ("template", "starts"),
    [(None, 1), ("{{ bos_token }}{{ messages[0].content }}", 1), ("{{ messages[0].content }}", 0)],
)
def test_the_first_token_is_never_doubled(template, starts):
    source = write_folder("llama_least", template=template)
    frame = [{"SpecialToken": {"id": "start"}}, {"Sequence": {"id": "A"}}]
    edit_json(
        source / "tokenizer.json",
        post_processor={"type": "TemplateProcessing", "single": frame, "special_tokens": {"start": {"ids": [0]}}},
    )
    assert (
        convert(source).run(lambda engine: engine.tokenizer_encode(engine.apply_chat_template("a"))).count(0) == starts
    )


def split_by(pattern):
    return {"pre_tokenizer": {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}}


@pytest.mark.parametrize(
    ("steps", "named"),
    [
        ({"normalizer": {"type": "NFKC"}}, "NFKC"),
        ({"normalizer": {"type": "Replace", "pattern": {"Regex": " +"}, "content": " "}}, "regular expression"),
        ({"pre_tokenizer": {"type": "Punctuation"}}, "Punctuation"),
        ({"decoder": {"type": "CTC"}}, "CTC"),
        ({"model": {"type": "Unigram", "vocab": [["a", 0.0]]}}, "Unigram"),
        (split_by(r"a(?=b)"), "(?=b)"),
        (split_by(r"\p{Han}+"), "Han"),
        (split_by(r"\p{L}++"), "pattern"),
    ],
)
def test_a_step_that_the_engine_lacks_is_refused(steps, named):
    assert named in refusal(with_tokenizer("byte_level", **steps), "unsupported-tokenizer")


def test_what_the_engine_only_comes_near_is_said():
    assert "capitals" in convert(with_tokenizer("pieces", **split_by(r"\p{Lu}?\p{Ll}+"))).remarks("tokens-may-differ")
    model = json.loads((files.FIXTURES / "byte_level.json").read_text())["model"] | {"ignore_merges": True}
    assert not convert(with_tokenizer("byte_level", model=model)).remarks("tokens-may-differ")
    model["vocab"]["unreachable"] = 383
    assert "spells 1 of" in convert(with_tokenizer("byte_level", model=model)).remarks("tokens-may-differ")


@pytest.mark.parametrize(
    ("template", "prompt"),
    [
        ("{% for m in messages %}{{ m.get('content') }}{{ m.get('name', '/') }}{% endfor %}", "Be brief./Hi/"),
        ("{{ effort | default('low') }} {{ messages[1].role | default('x') | upper }}", "low USER"),
        ("{% if messages[1].role in ('tool', 'user') and True %}yes{% endif %}", "yes"),
        ("{{ messages | map(attribute='role') | list | join(', ') }}", "system, user"),
        ("{{ messages[0].content | replace('brief', 'kind') }}", "Be kind."),
        ("{% for key, value in messages[1].items() if key == 'role' %}{{ value }}{% endfor %}", "user"),
        ("a\r\n  {# note #}\r\n{{ 'b' }} {% if true %}c{% endif %}\r\n\r\n", "a\nb c"),
    ],
)
def test_a_template_is_respelt_for_the_engine(template, prompt):
    result = convert(write_folder("llama_least", template=template))
    assert result.run(lambda engine: engine.apply_chat_template(CHAT)) == prompt
    assert not result.remarks("chat-template")


def test_a_template_that_the_engine_cannot_follow_is_said():
    template = "{{ messages | selectattr('role') | first }}{% if tools %}{{ tools | sort }}{% endif %}"
    assert (
        convert(write_folder("llama_least", template=template)).remarks("chat-template").endswith("first, selectattr.")
    )
