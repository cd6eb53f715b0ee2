#include "import/llm/model.hpp"

#include <algorithm>

#include "import/llm/network.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

struct Family {
  std::string_view type;
  void (*build)(Network& net);
  // Transformers' own, where published configs leave a setting out.
  std::string_view defaults = "{}";
};

constexpr std::string_view kCommonDefaults =
    R"({"hidden_act": "silu", "rms_norm_eps": 1e-6, "rope_theta": 1e4, "max_position_embeddings": 32768,
        "max_window_layers": 28})";
constexpr std::string_view kMistralDefaults = R"({"sliding_window": 4096, "num_key_value_heads": 8})";

constexpr auto kFamilies = std::to_array<Family>({
    {"llama", buildLlama,
     R"({"max_position_embeddings": 2048, "hidden_size": 4096, "intermediate_size": 11008, "num_hidden_layers": 32,
         "num_attention_heads": 32, "vocab_size": 32000})"},
    {"mistral", buildLlama, kMistralDefaults},
    {"ministral", buildLlama, kMistralDefaults},
    {"smollm3", buildLlama, R"({"rope_theta": 2e6, "no_rope_layer_interval": 4, "tie_word_embeddings": true})"},
    {"qwen2", buildQwen},
    {"qwen2_vl", buildQwen, R"({"rope_theta": 1e6, "rms_norm_eps": 1e-5})"},
    {"qwen2_5_vl", buildQwen, R"({"rope_theta": 1e6, "rms_norm_eps": 1e-5})"},
    {"qwen3", buildQwen, R"({"head_dim": 128})"},
    {"qwen3_vl", buildQwen, R"({"head_dim": 128, "rope_theta": 5e5})"},
    {"qwen3_moe", buildQwen, R"({"decoder_sparse_step": 1})"},
    {"qwen3_5", buildQwen35,
     R"({"head_dim": 256, "partial_rotary_factor": 0.25, "full_attention_interval": 4, "linear_conv_kernel_dim": 4})"},
    {"gemma3", buildGemma3,
     R"({"vocab_size": 262208, "num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 256,
         "hidden_activation": "gelu_pytorch_tanh", "max_position_embeddings": 131072, "tie_word_embeddings": true,
         "query_pre_attn_scalar": 256, "sliding_window": 4096, "sliding_window_pattern": 6, "rope_theta": 1e6,
         "rope_local_base_freq": 1e4})"},
    {"phi3", buildPhi3, R"({"rms_norm_eps": 1e-5, "max_position_embeddings": 4096})"},
    {"lfm2", buildLfm2,
     R"({"norm_eps": 1e-5, "rope_theta": 1e6, "tie_word_embeddings": true, "conv_L_cache": 3, "block_multiple_of": 256,
         "block_ffn_dim_multiplier": 1, "block_auto_adjust_ff_dim": true})"},
    {"bert", buildBert,
     R"({"hidden_act": "gelu", "layer_norm_eps": 1e-12, "position_embedding_type": "absolute", "type_vocab_size": 2})"},
});

const Family& familyOf(std::string_view type) {
  std::vector<std::string> known;
  for (const Family& family : kFamilies) {
    if (type == family.type || type == cat(family.type, "_text")) return family;
    known.emplace_back(family.type);
  }
  if (type.empty()) Config::refuse("model_type", "is missing");
  fail(Code::UnsupportedModel, cat("the family '", type, "' cannot be converted"),
       cat("These can: ", join(known, ", "), ". Export a model that does not chat to ONNX."));
}

// For an embedder that Sentence Transformers did not save.
void assumePooling(Source& source, bool isBert) {
  const std::vector<Json>& classes = source.config["architectures"].items;
  const bool hasNoHead = !classes.empty() && classes[0].text == "Qwen3Model";
  if (source.pooling || (!isBert && !hasNoHead)) return;
  source.pooling = {isBert ? Pooling::First : Pooling::Last};
  source.remarks.push_back({.code = Code::LeftOut,
                            .message = cat("No modules.json says how to pool, so a text's embedding is its ",
                                           isBert ? "first" : "last", " token's, and is not normalised."),
                            .severity = Severity::Note});
}

// The engine would look their embeddings up past the table's end.
void dropTokensPast(int64_t count, Tokenizer& tokenizer) {
  const auto isPast = [&](int64_t id) { return id >= count; };
  for (const AddedToken& token : tokenizer.added) {
    if (isPast(token.id)) tokenizer.tokens[token.id].clear();
  }
  std::erase_if(tokenizer.added, [&](const AddedToken& token) { return isPast(token.id); });
  for (Ints* ids : {&tokenizer.before, &tokenizer.after, &tokenizer.stops}) std::erase_if(*ids, isPast);
  for (int64_t id = count; id < std::ssize(tokenizer.tokens); ++id) {
    if (tokenizer.tokens[id].empty()) continue;
    fail(Code::UnsupportedTokenizer, cat("the tokenizer has a token ", id, ", but the model has only ", count),
         "It may belong to another model.");
  }
}

}  // namespace

const Matrix* Model::matrixOf(const Node& node) const {
  if (node.op->name != "Conv" && node.op->name != "mnn.Convolution") return nullptr;
  for (const uint32_t origin : node.origins) {
    if (const auto found = matrices.find(origin); found != matrices.end()) return &found->second;
  }
  return nullptr;
}

Model buildModel(Source& source) {
  const Family& family = familyOf(source.config["model_type"].text);
  source.config.setDefaults(kCommonDefaults);
  source.config.setDefaults(family.defaults);
  assumePooling(source, family.build == buildBert);
  Model model{.imported = {.format = source.isGguf ? "GGUF" : "HF",
                           .graph = std::make_unique<Graph>(),
                           .sourceBytes = source.bytes},
              .facts = {.family = source.config["model_type"].text, .purpose = source.pooling ? "embedding" : "chat"}};
  Graph& graph = *model.imported.graph;
  graph.sourceFormat = "TORCH";
  Network net(source, model);
  family.build(net);

  for (const auto& [origin, matrix] : model.matrices) model.facts.parameters += matrix.weights->count();
  if (!model.tableIsHead) model.facts.parameters += model.table.weights->count();
  std::vector<Diagnostic> found = source.remarks;
  source.config.reportUnread(found);
  std::ranges::copy(source.tensors.blockers(), std::back_inserter(found));
  for (Diagnostic& diagnostic : found)
    (diagnostic.severity == Severity::Error ? model.imported.blockers : graph.remarks).push_back(std::move(diagnostic));
  if (model.imported.blockers.empty()) dropTokensPast(model.table.weights->dims()[0], source.tokenizer);
  return model;
}

}  // namespace tomnn::llm
