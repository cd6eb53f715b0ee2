"""Saves a tiny language model with random weights and tied embeddings, and its own logits: FOLDER MODEL_TYPE."""

import sys
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers

SIZES = {
    "vocab_size": 320,
    "hidden_size": 128,
    "intermediate_size": 192,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 64, "norm_topk_prob": True}
TOKENS = [5, 301, 17, 99, 200, 42, 7]


def save_tokenizer(folder):
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({letter: i for i, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>")
    wrapped.save_pretrained(folder)


def main(folder, model_type):
    torch.manual_seed(0)
    sizes = SIZES | (EXPERTS if model_type.endswith("moe") else {})
    config = transformers.AutoConfig.for_model(model_type, tie_word_embeddings=True, initializer_range=0.1, **sizes)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    with torch.no_grad():
        for weight in model.parameters():
            # Norms start as ones and biases as zeros, which would hide their loss.
            if weight.ndim == 1:
                weight += 0.2 * torch.randn_like(weight)
        logits = model(torch.tensor([TOKENS])).logits[0]

    model.save_pretrained(folder)
    save_tokenizer(folder)
    np.savez(Path(folder) / "answers.npz", tokens=TOKENS, logits=logits.numpy())


main(*sys.argv[1:])
