#include "mnn/llm/configs.hpp"

#include "support/json.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

// A member on each line, since people edit these files. Values are JSON already.
std::string linesOf(const std::vector<std::pair<std::string_view, std::string>>& members) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : members) {
    if (!value.empty()) lines.push_back(cat("  ", json::quoted(name), ": ", value));
  }
  return cat("{\n", join(lines, ",\n"), "\n}\n");
}

}  // namespace

std::string runConfig(const Model& model, const Json& generation, const Options& options) {
  const auto sampling = [&](std::string_view key, double usual) {
    const double given = generation[key].number;
    const double value = given > 0 && given < INT32_MAX ? given : usual;
    return key == "top_k" ? cat(static_cast<int64_t>(value)) : toJson(value);
  };
  const std::string usualPrecision = model.needsFloat32 ? "normal" : "low";
  return linesOf({{"llm_model", json::quoted(kGraphFile)},
                  {"llm_weight", json::quoted(cat(kGraphFile, ".weight"))},
                  {"tokenizer_file", json::quoted(kTokenizerFile)},
                  {"backend_type", json::quoted(options.backend.empty() ? "cpu" : options.backend)},
                  {"thread_num", cat(options.threads)},
                  {"precision", json::quoted(options.precision.empty() ? usualPrecision : options.precision)},
                  {"memory", json::quoted(options.memory)},
                  {"power", json::quoted(options.power)},
                  {"sampler_type", json::quoted("mixed")},
                  {"mixed_samplers", R"(["penalty", "topK", "topP", "min_p", "temperature"])"},
                  {"temperature", sampling("temperature", 0.7)},
                  {"top_k", sampling("top_k", 40)},
                  {"top_p", sampling("top_p", 0.9)},
                  {"min_p", sampling("min_p", 0.05)},
                  {"repetition_penalty", sampling("repetition_penalty", 1)}});
}

std::string modelConfig(const Model& model, const Tokenizer& tokenizer, const std::string& chatTemplate,
                        const StoredMatrix& table) {
  json::Object lookup;
  lookup.add("weight_offset", toJson(table.start)).add("alpha_offset", toJson(table.scalesStart));
  lookup.add("alpha_size", toJson(table.scalesBytes))
      .add("quant_bit", cat(table.bits))
      .add("quant_block", cat(table.block));
  lookup.addText("alpha_dtype", table.hasHalfScales ? "fp16" : "fp32");
  json::Object jinja;
  jinja.addText("chat_template", chatTemplate).addText("bos", tokenizer.bos).addText("eos", tokenizer.eos);
  // By this the hosts know a folder that they may replace.
  return linesOf({{"converter", json::quoted("tomnn")},
                  {"model_type", json::quoted(model.facts.family)},
                  {"hidden_size", cat(table.dims[1])},
                  {"layer_nums", cat(model.facts.layers)},
                  {"attention_mask", json::quoted(model.isCausal ? "float" : "int")},
                  {"attention_type", json::quoted(model.window > 0 ? "mix" : "full")},
                  {"sliding_window", model.window > 0 ? cat(model.window) : ""},
                  {"is_mrope", "false"},
                  {"tie_embeddings", lookup.text()},
                  {"jinja", chatTemplate.empty() ? "" : jinja.text()}});
}

}  // namespace tomnn::llm
