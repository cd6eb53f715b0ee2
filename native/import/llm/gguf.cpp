// Gives a GGUF file's tensors the names and the arrangement that they have in Transformers.
#include <algorithm>
#include <array>

#include "import/llm/gguf_file.hpp"
#include "import/llm/gguf_settings.hpp"
#include "ops/constants/recipes.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

struct TensorName {
  std::string_view gguf;
  std::string_view transformers;
  std::string_view architecture = {};  // Empty for any.
};

// The first row that fits counts. A name goes on with .weight or .bias, unless it has that already.
constexpr auto kTensorNames = std::to_array<TensorName>({
    {"token_embd_norm", "embedding_norm", "lfm2"},
    {"output_norm", "embedding_norm", "lfm2"},
    {"attn_norm", "operator_norm", "lfm2"},
    {"ffn_norm", "ffn_norm", "lfm2"},
    {"attn_q_norm", "self_attn.q_layernorm", "lfm2"},
    {"attn_k_norm", "self_attn.k_layernorm", "lfm2"},
    {"attn_output", "self_attn.out_proj", "lfm2"},
    {"ffn_gate", "feed_forward.w1", "lfm2"},
    {"ffn_down", "feed_forward.w2", "lfm2"},
    {"ffn_up", "feed_forward.w3", "lfm2"},
    {"shortconv.conv", "conv.conv"},
    {"shortconv.in_proj", "conv.in_proj"},
    {"shortconv.out_proj", "conv.out_proj"},
    {"ffn_norm", "pre_feedforward_layernorm", "gemma3"},
    {"post_ffw_norm", "post_feedforward_layernorm"},
    {"attn_qkv", "self_attn.qkv_proj", "phi3"},
    {"ffn_up", "mlp.gate_up_proj", "phi3"},
    {"attn_qkv", "linear_attn.in_proj_qkv"},
    {"attn_gate", "linear_attn.in_proj_z"},
    {"ssm_alpha", "linear_attn.in_proj_a"},
    {"ssm_beta", "linear_attn.in_proj_b"},
    {"ssm_conv1d", "linear_attn.conv1d"},
    {"ssm_norm", "linear_attn.norm"},
    {"ssm_out", "linear_attn.out_proj"},
    {"ssm_a", "linear_attn.A_log"},
    {"ssm_dt.bias", "linear_attn.dt_bias"},
    {"token_embd", "embed_tokens"},
    {"output_norm", "norm"},
    {"output", "lm_head"},
    {"attn_norm", "input_layernorm"},
    {"attn_q", "self_attn.q_proj"},
    {"attn_k", "self_attn.k_proj"},
    {"attn_v", "self_attn.v_proj"},
    {"attn_output", "self_attn.o_proj"},
    {"attn_q_norm", "self_attn.q_norm"},
    {"attn_k_norm", "self_attn.k_norm"},
    {"ffn_norm", "post_attention_layernorm"},
    {"post_attention_norm", "post_attention_layernorm"},
    {"ffn_gate", "mlp.gate_proj"},
    {"ffn_up", "mlp.up_proj"},
    {"ffn_down", "mlp.down_proj"},
    {"ffn_gate_inp", "mlp.gate"},
    {"ffn_gate_exps", "mlp.experts.gate_proj"},
    {"ffn_up_exps", "mlp.experts.up_proj"},
    {"ffn_down_exps", "mlp.experts.down_proj"},
});

// In either direction. An unknown name stays.
std::string translated(const std::string& name, std::string_view architecture, bool isFromGguf) {
  const std::string_view layers = isFromGguf ? "blk." : "layers.";
  const size_t stem = name.starts_with(layers) ? name.find('.', layers.size()) + 1 : 0;
  const std::string layer =
      stem == 0 ? "" : cat(isFromGguf ? "layers." : "blk.", name.substr(layers.size(), stem - layers.size()));
  for (const TensorName& row : kTensorNames) {
    if (!row.architecture.empty() && row.architecture != architecture) continue;
    for (const std::string_view ending : {".weight", ".bias", ""}) {
      if (name.substr(stem) == cat(isFromGguf ? row.gguf : row.transformers, ending))
        return cat(layer, isFromGguf ? row.transformers : row.gguf, ending);
    }
  }
  return name;
}

void addTensors(const GgufFile& header, const std::string& architecture, Tensors& tensors) {
  constexpr std::string_view kExperts = ".experts.";
  for (const GgufFile::Entry& entry : header.tensors) {
    const TensorType* type = ggufType(entry.type);
    StoredTensor tensor{entry.name, type != nullptr ? std::string(type->name) : cat(entry.type), entry.dims};
    tensor.type = type != nullptr && type->isReadable() ? type : nullptr;
    const uint64_t size = tensor.type != nullptr ? checkedSize(*type, entry.dims, *header.file, entry.offset) : 0;
    const std::string name = translated(entry.name, architecture, true);
    // A layer's experts are one tensor.
    const size_t place = entry.dims.size() == 3 ? name.find(kExperts) : std::string::npos;
    const int64_t count = place != std::string::npos ? entry.dims[0] : 1;
    if (place != std::string::npos) tensor.dims.erase(tensor.dims.begin());
    if (name.ends_with("conv.weight") || name.ends_with("conv1d.weight")) {
      if (tensor.dims.size() == 2) tensor.dims.insert(tensor.dims.begin() + 1, 1);
    }
    for (int64_t i = 0; i < count; ++i) {
      tensor.open = [type, dims = tensor.dims, file = header.file, offset = entry.offset + size / count * i] {
        return storedTensor(*type, dims, file, offset);
      };
      tensors.add(place == std::string::npos ? name : std::string(name).insert(place + kExperts.size(), cat(i, ".")),
                  tensor);
    }
  }
}

// The entries of an axis, from `first` on, are groups of [rows, columns, run]. This makes them [columns, rows, run].
// A shape that does not allow that is refused when the tensor is taken.
void swapInAxis(Tensors& tensors, const std::string& name, size_t axis, int64_t first, const Ints& group) {
  StoredTensor* tensor = tensors.find(name);
  if (tensor == nullptr || axis >= tensor->dims.size()) return;
  tensor->open = [=, open = tensor->open] {
    const ConstantPtr whole = open();
    const auto at = static_cast<int64_t>(axis);
    const ConstantPtr part = recipe::sliced(whole, at, first, whole->dims()[axis] - first);
    const int64_t length = group[0] * group[1] * group[2];
    if (length == 0 || part->dims()[axis] % length != 0)
      fail(Code::InvalidGraph, cat("'", name, "' has no whole heads"));
    const int64_t inner = axis == 0 ? part->count() / part->dims()[0] : 1;
    const Ints split{part->count() / inner / length, group[0], group[1], group[2], inner};
    const ConstantPtr swapped =
        recipe::reshaped(recipe::transposed(recipe::reshaped(part, split), {0, 2, 1, 3, 4}), part->dims());
    return first == 0 ? swapped : recipe::concatenated({recipe::sliced(whole, at, 0, first), swapped}, at);
  };
}

// llama.cpp rotates neighbouring channels of a Llama, and not the two halves of a head.
void separateRotatedPairs(Source& source, const std::string& layer) {
  Config& config = source.config;
  const int64_t size = config.sizeOr("head_dim", config.size("hidden_size") / config.size("num_attention_heads"));
  for (const char* name : {"q_proj.weight", "k_proj.weight", "q_proj.bias", "k_proj.bias"})
    swapInAxis(source.tensors, cat(layer, "self_attn.", name), 0, 0, {size / 2, 2, 1});
}

// There the heads of values take turns among the heads of keys, and here those of one head of keys are together.
void groupValueHeads(Source& source, const std::string& layer) {
  Config& config = source.config;
  const int64_t keyHeads = config.size("linear_num_key_heads", 1024);
  const int64_t share = config.size("linear_num_value_heads", 1024) / keyHeads;
  const int64_t size = config.size("linear_value_head_dim");
  const int64_t values = 2 * keyHeads * config.size("linear_key_head_dim");
  const auto swap = [&](const char* name, size_t axis, int64_t first, int64_t run) {
    if (share > 1) swapInAxis(source.tensors, cat(layer, "linear_attn.", name), axis, first, {share, keyHeads, run});
  };
  for (const char* name : {"in_proj_qkv.weight", "conv1d.weight"}) swap(name, 0, values, size);
  for (const char* name : {"in_proj_a.weight", "in_proj_b.weight", "A_log", "dt_bias"}) swap(name, 0, 0, 1);
  swap("in_proj_z.weight", 0, 0, size);
  swap("out_proj.weight", 1, 0, size);
}

// The other parts of model-00001-of-00003.gguf.
std::vector<std::string> otherPartsOf(const GgufFile& header) {
  const int64_t count = header.settings["split.count"].count(99'999).value_or(1);
  if (count <= 1) return {};
  const auto padded = [](int64_t number) { return cat(100'000 + number).substr(1); };
  const auto ending = [&](int64_t part) { return cat("-", padded(part), "-of-", padded(count), ".gguf"); };
  const std::string& path = header.file->path();
  if (!path.ends_with(ending(1)) || header.settings["split.no"].isTrue()) {
    fail(Code::UnknownFormat, cat("'", path, "' is one of ", count, " parts of a model"),
         cat("Give the first, whose name ends in ", ending(1), ", with the others beside it."));
  }
  const std::string name = path.substr(path.find_last_of('/') + 1);
  std::vector<std::string> names;
  for (int64_t part = 2; part <= count; ++part)
    names.push_back(name.substr(0, name.size() - ending(1).size()) + ending(part));
  return names;
}

}  // namespace

Source readGguf(ModelFiles& files) {
  GgufFile header(files.model());
  const std::vector<std::string> otherParts = otherPartsOf(header);
  const std::string architecture = header.settings["general.architecture"].text;
  Source source{.isGguf = true};
  source.tensors.nameInFile = [architecture](const std::string& name) { return translated(name, architecture, false); };
  addTensors(header, architecture, source.tensors);
  for (const std::string& name : otherParts) addTensors(GgufFile(files.companion(name)), architecture, source.tensors);
  adoptGgufSettings(header.settings, source);
  source.tokenizer = takeTokenizer(header, source.remarks);
  for (int64_t layer = 0; layer < source.config.size("num_hidden_layers", kMostLayers); ++layer) {
    if (isAmong(architecture, {"llama", "smollm3"})) separateRotatedPairs(source, cat("layers.", layer, "."));
    if (architecture == "qwen35") groupValueHeads(source, cat("layers.", layer, "."));
  }
  source.bytes = files.totalBytes();
  return source;
}

}  // namespace tomnn::llm
