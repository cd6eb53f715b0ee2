// The two files of settings in a folder for MNN's engine.
#pragma once

#include <string>

#include "import/llm/model.hpp"
#include "mnn/llm/stored_matrix.hpp"

namespace tomnn::llm {

inline constexpr std::string_view kGraphFile = "llm.mnn";
inline constexpr std::string_view kTokenizerFile = "tokenizer.mtok";

// config.json: how to run the model. `generation` is the source's generation_config.json.
std::string runConfig(const Model& model, const Json& generation, const Options& options);
// llm_config.json: what the model is.
std::string modelConfig(const Model& model, const Tokenizer& tokenizer, const std::string& chatTemplate,
                        const StoredMatrix& table);

}  // namespace tomnn::llm
