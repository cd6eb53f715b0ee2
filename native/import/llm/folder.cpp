// Reads a folder as Transformers and Sentence Transformers save it. No code from it runs.
#include <algorithm>
#include <set>

#include "import/common/format.hpp"
#include "import/llm/source.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

class FolderReader {
 public:
  FolderReader(FileSystem& files, std::string folder, const std::shared_ptr<const File>& config)
      : files_(files), folder_(std::move(folder)), parts_(files, config->path(), config) {}

  Source read() {
    readConfig();
    readWeights();
    readTokenizer();
    readPooling();
    source_.bytes = parts_.totalBytes();
    return std::move(source_);
  }

 private:
  bool has(const std::string& name) { return files_.open(folder_ + name) != nullptr; }

  const std::shared_ptr<const File>& needed(const std::string& name, std::string_view hint) {
    try {
      return parts_.companion(name);
    } catch (const Failure& failure) {
      if (failure.diagnostics.front().code != Code::MissingExternalData) throw;
      fail(Code::MissingExternalData, cat("the model's file '", name, "' is missing"), std::string(hint));
    }
  }

  Json optionalJson(const std::string& name) { return has(name) ? readJsonFile(*parts_.companion(name)) : Json(); }

  void noteLeftOut(std::string message) {
    if (std::ranges::find(source_.remarks, message, &Diagnostic::message) != source_.remarks.end()) return;
    source_.remarks.push_back({.code = Code::LeftOut, .message = std::move(message), .severity = Severity::Note});
  }

  void readConfig() {
    refusePlaceholder(*parts_.model());
    const Json outer = readJsonFile(*parts_.model());
    if (outer.has("llm_model")) fail(Code::UnknownFormat, cat("'", folder_, "' is in MNN's format already"));
    if (!outer["quantization_config"].isNull() || !outer["quantization"].isNull()) {
      fail(Code::UnsupportedModel,
           "the setting 'quantization_config' says that the weights are quantised for another runtime",
           "Convert the model's 16-bit release with --weightQuantBits, or a GGUF.");
    }
    // On text alone, each of these computes what its text model does.
    const bool wrapsText = outer.has("text_config") &&
                           isAmong(outer["model_type"].text, {"gemma3", "qwen3_5", "qwen3_vl", "qwen2_vl", "qwen2_5_vl",
                                                              "lfm2_vl", "smolvlm", "idefics3", "llava", "mistral3"});
    Json inner = wrapsText ? outer["text_config"] : outer;
    if (wrapsText && outer["tie_word_embeddings"].isTrue()) inner.set("tie_word_embeddings", Json::of(1.0));
    source_.generation = optionalJson("generation_config.json");
    for (const Json* holder : {&outer, &std::as_const(inner), &std::as_const(source_.generation)}) {
      const Json& stops = (*holder)["eos_token_id"];
      for (const Json& id : stops.kind == Json::Kind::List ? stops.items : std::vector{stops})
        source_.tokenizer.stops.push_back(id.count(kMostTokens).value_or(-1));
    }
    source_.config = Config(std::move(inner));
  }

  // Empty for a tensor that is no part of the text model.
  std::string shortNameOf(const std::string& name) {
    std::string_view rest = name;
    for (const std::string_view wrapper : {"model.", "language_model.", "text_model.", "model.", "bert."}) {
      if (rest.starts_with(wrapper)) rest.remove_prefix(wrapper.size());
    }
    const std::string_view part = rest.substr(0, rest.find('.'));
    if (isAmong(part, {"visual", "vision_tower", "vision_model", "multi_modal_projector", "connector"})) {
      noteLeftOut("Only the text model is converted, so the result takes no images.");
    } else if (isAmong(part, {"mtp", "pooler", "cls"})) {
      if (part != "pooler") noteLeftOut(cat("The head '", part, "', which the engine does not use, is left out."));
    } else if (!rest.ends_with(".inv_freq") && !rest.ends_with(".position_ids")) {
      if (part != "lm_head") prefix_ = name.substr(0, name.size() - rest.size());
      // The first BERT checkpoints have these.
      if (rest.ends_with(".gamma")) return cat(rest.substr(0, rest.size() - 5), "weight");
      return rest.ends_with(".beta") ? cat(rest.substr(0, rest.size() - 4), "bias") : std::string(rest);
    }
    return {};
  }

  void readWeights() {
    std::set<std::string> shards{"model.safetensors"};
    if (!has("model.safetensors") && has("model.safetensors.index.json")) {
      shards.clear();
      const Json index = optionalJson("model.safetensors.index.json");
      for (const Json& shard : index["weight_map"].items) shards.insert(shard.text);
    }
    const bool isPickled = has("pytorch_model.bin") || has("pytorch_model.bin.index.json");
    for (const std::string& shard : shards) {
      readSafetensors(
          needed(shard, isPickled ? "Pickled weights are not read. Load the model, and call save_pretrained."
                                  : "Download all of the model's folder."),
          source_.tensors, [this](const std::string& name) { return shortNameOf(name); });
    }
    source_.tensors.nameInFile = [prefix = prefix_](const std::string& name) {
      return name.starts_with("lm_head") ? name : prefix + name;
    };
  }

  static std::string templateIn(const File& file) {
    constexpr uint64_t kLongestTemplate = 1 << 20;
    if (file.size() > kLongestTemplate) fail(Code::LimitExceeded, cat("'", file.path(), "' is longer than 1 MiB"));
    refuseWideText(file);
    const std::string text = file.head(kLongestTemplate);
    return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
  }

  void readTokenizer() {
    Tokenizer tokenizer = readTokenizerFile(*needed(
        "tokenizer.json", "Download it too, or write it with AutoTokenizer's from_pretrained and save_pretrained."));
    tokenizer.stops = std::move(source_.tokenizer.stops);
    const Json settings = optionalJson("tokenizer_config.json");
    const Json specials = optionalJson("special_tokens_map.json");
    const auto special = [&](std::string_view key) {
      const Json& token = settings.has(key) ? settings[key] : specials[key];
      return token.has("content") ? token["content"].text : token.text;
    };
    tokenizer.bos = special("bos_token");
    tokenizer.eos = special("eos_token");
    const Json given = settings["chat_template"].isNull() ? optionalJson("chat_template.json")["chat_template"]
                                                          : settings["chat_template"];
    tokenizer.chatTemplate = given.text;
    for (const Json& named : given.items) {
      if (named["name"].text == "default") tokenizer.chatTemplate = named["template"].text;
    }
    if (has("chat_template.jinja")) tokenizer.chatTemplate = templateIn(*parts_.companion("chat_template.jinja"));
    source_.tokenizer = std::move(tokenizer);
  }

  static Pooling::Kind poolingIn(const Json& settings) {
    std::vector<std::string> modes;
    if (settings.has("pooling_mode")) modes.push_back(settings["pooling_mode"].text);
    for (size_t i = 0; i < settings.keys.size(); ++i) {
      constexpr std::string_view kFlag = "pooling_mode_";
      if (settings.keys[i].starts_with(kFlag) && settings.items[i].isTrue())
        modes.push_back(settings.keys[i].substr(kFlag.size()));
    }
    const std::string mode = join(modes, " and ");
    if (isAmong(mode, {"cls", "cls_token"})) return Pooling::First;
    if (isAmong(mode, {"mean", "mean_tokens"})) return Pooling::Mean;
    if (mode == "lasttoken") return Pooling::Last;
    fail(Code::UnsupportedModel,
         cat("the embedder pools by '", mode, "', and only cls, mean and lasttoken can be converted"));
  }

  void readPooling() {
    const Json modules = optionalJson("modules.json");
    for (const Json& module : modules.items) {
      const std::string type = module["type"].text.substr(module["type"].text.find_last_of('.') + 1);
      if (type == "Pooling") {
        const std::string name = module["path"].text + "/config.json";
        source_.pooling = {poolingIn(readJsonFile(*needed(name, "Download the folders inside the model's too.")))};
      } else if (type == "Normalize" && source_.pooling) {
        source_.pooling->normalizes = true;
      } else if (type != "Transformer") {
        fail(Code::UnsupportedModel, cat("the embedder's module '", type, "' cannot be converted"));
      }
    }
  }

  FileSystem& files_;
  std::string folder_;
  ModelFiles parts_;
  std::string prefix_;  // Of the text model's tensors.
  Source source_;
};

}  // namespace

Source readFolder(FileSystem& files, const std::string& folder) {
  const std::shared_ptr<const File> config = files.open(folder + "config.json");
  if (config == nullptr) fail(Code::FileNotFound, cat("'", folder, "config.json' does not exist"));
  return FolderReader(files, folder, config).read();
}

}  // namespace tomnn::llm
