#include "import/llm/config.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace tomnn::llm {
namespace {

bool mentions(std::string_view key, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return key.find(word) != std::string_view::npos; });
}

// About training, generating, other media, or the program that wrote or reads the file.
bool isBesideTheNetwork(std::string_view key) {
  return key.starts_with('_') || key.starts_with("is_") || key.starts_with("output_") || key.starts_with("mtp_") ||
         mentions(key, {"drop",    "init",         "_token",    "token_id",    "cache",         "dtype",
                        "version", "transformers", "unsloth",   "loss",        "checkpoint",    "implementation",
                        "vision",  "image",        "video",     "label",       "penalty",       "_length",
                        "beam",    "chunk_size",   "flash",     "pretraining", "architectures", "auto_map",
                        "model_",  "return_",      "tokenizer", "temperature", "top_",          "do_sample",
                        "task",    "problem_type"});
}

bool soundsLikeTheNetwork(std::string_view key) {
  return mentions(key, {"rope", "rotary",   "alibi", "attn",   "attention", "norm", "scal",   "multiplier", "logit",
                        "cap",  "window",   "bias",  "expert", "moe",       "act",  "clip",   "quant",      "layer",
                        "head", "position", "embed", "resid",  "mlp",       "qk",   "causal", "parallel"});
}

}  // namespace

void Config::setDefaults(std::string_view json) {
  const Json more = jsonOf(json);
  for (size_t i = 0; i < more.keys.size(); ++i) defaults_.set(more.keys[i], more.items[i]);
}

const Json& Config::operator[](std::string_view key) {
  read_.emplace(key);
  return values_.has(key) ? values_[key] : defaults_[key];
}

void Config::refuse(std::string_view key, std::string_view problem) {
  fail(Code::UnsupportedModel, cat("the setting '", key, "' ", problem));
}

int64_t Config::size(std::string_view key, int64_t most) {
  const int64_t size = (*this)[key].count(most).value_or(0);
  if (size == 0) refuse(key, has(key) ? cat("must be a whole number from 1 to ", most) : "is missing");
  return size;
}

double Config::number(std::string_view key) {
  constexpr double kSmallest = 1e-30;
  const Json& value = (*this)[key];
  const bool fits = value.kind == Json::Kind::Number && value.number > kSmallest && value.number < 1 / kSmallest;
  if (!fits) refuse(key, has(key) ? "must be a positive number" : "is missing");
  return value.number;
}

bool Config::flag(std::string_view key) {
  const Json& value = (*this)[key];
  if (value.kind > Json::Kind::Number) refuse(key, "must be true or false");
  return value.isTrue();
}

Floats Config::numbers(std::string_view key, int64_t count) {
  Floats values;
  for (const Json& item : (*this)[key].items) {
    if (item.kind == Json::Kind::Number && item.number >= 0 && item.number < INT32_MAX)
      values.push_back(static_cast<float>(item.number));
  }
  if (std::ssize(values) != count) refuse(key, cat("must be a list of ", count, " numbers"));
  return values;
}

bool Config::lists(std::string_view key, int64_t layer) {
  if (has(key) && (*this)[key].kind != Json::Kind::List) refuse(key, "must be a list of layers");
  return std::ranges::any_of((*this)[key].items, [&](const Json& item) { return item.count(layer) == layer; });
}

size_t Config::choice(std::string_view key, std::initializer_list<std::string_view> choices) {
  const std::string& text = (*this)[key].text;
  const auto* found = std::ranges::find(choices, text);
  if (found == choices.end()) {
    const std::vector<std::string> known(choices.begin(), choices.end());
    refuse(key, cat("is '", text, "', and only ", join(known, ", "), " can be converted"));
  }
  return static_cast<size_t>(found - choices.begin());
}

void Config::reportUnread(std::vector<Diagnostic>& diagnostics) const {
  constexpr size_t kMostListed = 10;
  std::vector<std::string> unknown;
  size_t refused = 0;
  for (size_t i = 0; i < values_.keys.size(); ++i) {
    const std::string& key = values_.keys[i];
    const Json& value = values_.items[i];
    const bool isOff = !value.isTrue() && value.text.empty() && value.items.empty();
    if (isOff || read_.contains(key) || isBesideTheNetwork(key)) continue;
    if (!soundsLikeTheNetwork(key)) {
      if (unknown.size() < kMostListed) unknown.push_back(key);
    } else if (++refused <= kMostListed) {
      diagnostics.push_back({Code::UnsupportedModel,
                             cat("the setting '", key, "' may change the result, and is not read for this family"),
                             "If the model's own code ignores it too, take it out of config.json."});
    }
  }
  if (unknown.empty()) return;
  diagnostics.push_back({.code = Code::LeftOut,
                         .message = cat("These settings were not read: ", join(unknown, ", "), "."),
                         .severity = Severity::Note});
}

}  // namespace tomnn::llm
