#include "mnn/code/programs.hpp"

#include <algorithm>
#include <map>

#include "mnn/code/forward.hpp"
#include "mnn/code/templates.hpp"
#include "mnn/ops/result_tags.hpp"
#include "mnn/target/target.hpp"
#include "support/diagnostic.hpp"

namespace tomnn::code {
namespace {

using Blanks = std::map<std::string, std::string>;

// With a suffix it is a name that Python can import, and never the model's own.
std::string stemOf(std::string_view fileName) {
  std::string stem(fileName.substr(0, fileName.rfind('.')));
  for (char& c : stem) {
    const bool isAscii = static_cast<unsigned char>(c) < 0x80;
    if (isAscii && snakeCase({&c, 1}).empty()) c = '_';
  }
  return stem.empty() ? "model" : stem;
}

std::string capitalized(std::string_view word) { return cat(upperCase(word.substr(0, 1)), word.substr(1)); }

// With its length, if a NUL would end it early.
std::string nameLiteral(const std::string& name, Syntax syntax) {
  const bool isCut = !syntax.isPython() && name.find('\0') != std::string::npos;
  return isCut ? cat("std::string(", syntax.quoted(name), ", ", name.size(), ")") : syntax.quoted(name);
}

// Where no input is known to work, an open size is 1 on the first axis and 32 on the others.
Sample guessedSample(Ints shape, bool isReal) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 0) shape[axis] = axis == 0 ? 1 : 32;
  }
  return {std::move(shape), isReal ? "reals" : "integers", {isReal ? 0.0 : 1.0, 1}};
}

std::string meanFileName(const Model& model, const std::string& input) {
  const auto place = std::distance(model.preprocessing.begin(), model.preprocessing.find(input));
  return cat(stemOf(model.fileName), "_mean", place == 0 ? "" : cat("_", place + 1), ".bin");
}

class Program {
 public:
  Program(const Model& model, const Options& options, const std::string& language, const char* role)
      : syntax_(language), name_(cat(stemOf(model.fileName), role, syntax_.pick({".py", ".cpp"}))) {
    describeInterface(model);
    describeRuntime(options);
  }

  Syntax syntax() const { return syntax_; }
  bool hasPlainNames() const { return hasPlainNames_; }
  void set(const char* blank, std::string text) { blanks_[blank] = std::move(text); }
  // With the blanks that are set so far.
  std::string filled(Phrase pattern) const {
    return fillBlanks(syntax_.pick(pattern), [&](const std::string& blank) { return blanks_.at(blank); });
  }

  GeneratedFile finish(Phrase model, bool usesExpress) {
    set("model", filled(model));
    set("main", filled(kMain));
    set("conversions", usesExpress ? filled(kConversions) : "");
    std::string text = filled(kProgram);
    const uint64_t size = text.size();
    return {name_, true, size, [text = std::move(text)](Sink& sink) { sink.append(std::as_bytes(std::span(text))); }};
  }

 private:
  void describeInterface(const Model& model) {
    std::string inputs;
    std::string samples;
    std::string steps;
    size_t index = 0;
    for (const Record& op : model.net.root.records("oplists")) {
      if (op.member("type") != "Input") continue;
      const std::string& name = model.net.root.texts("tensorName")[op.ints("outputIndexes").front()];
      const mnn_file::Tag tag = mnn_file::resultTag(op, 0, {});
      if (tag.type == mnn_file::Tag().type)
        fail(Code::UnsupportedType, cat("the input '", name, "' has a type that MNN's API cannot feed"));
      inputs +=
          syntax_.say({"    ($0, np.$1, $3, F.$4),\n", "    {$0, halide_type_of<$2>(), $3, $4},\n"},
                      {nameLiteral(name, syntax_), tag.type, tag.type == "float32" ? "float" : cat(tag.type, "_t"),
                       syntax_.list(op.child("main")->ints("dims")), nameOf(tag.layout)});
      const auto known = model.samples.find(name);
      const Sample sample = known != model.samples.end()
                                ? known->second
                                : guessedSample(op.child("main")->ints("dims"), tag.type == "float32");
      samples += describeSample(sample);
      steps += describePreprocessing(model, name, index++);
      hasPlainNames_ &= isPlainText(name);
    }
    set("samples", samples);
    set("steps", steps);
    set("preprocessing", steps.empty() ? "" : filled(kPreprocessing));
    for (const Insertion& use : usesOfPreprocessing()) set(use.blank, steps.empty() ? "" : syntax_.pick(use.code));
    Texts outputs;
    for (const std::string& name : model.outputs) {
      outputs.push_back(nameLiteral(name, syntax_));
      hasPlainNames_ &= isPlainText(name);
    }
    set("inputs", inputs);
    set("outputs", join(outputs, ", "));
    set("modelFile", syntax_.quoted(model.fileName));
    set("program", isPlainText(name_) ? name_ : "PROGRAM");
  }

  std::string describeSample(const Sample& sample) const {
    Texts numbers;
    for (const double number : sample.numbers) {
      const auto whole = static_cast<int64_t>(number);
      numbers.push_back(static_cast<double>(whole) == number ? cat(whole) : syntax_.real(static_cast<float>(number)));
    }
    return syntax_.say({"    ($0, \"$1\", $2),\n", "    {$0, \"$1\", $2},\n"},
                       {syntax_.list(sample.shape), sample.kind, syntax_.list(numbers)});
  }

  // A row of the table, or nothing.
  std::string describePreprocessing(const Model& model, const std::string& input, size_t index) const {
    const auto found = model.preprocessing.find(input);
    if (found == model.preprocessing.end() || !found->second.changesValues()) return "";
    const Preprocessing& steps = found->second;
    Texts mean;
    for (const float value : steps.mean) mean.push_back(syntax_.real(value));
    const std::string file = steps.meanImage.empty() ? steps.meanFile : meanFileName(model, input);
    return syntax_.say({"    ($0, $1, $2, $3, $4, $5),\n", "    {$0, $1, $2, $3, $4, $5},\n"},
                       {index, steps.cropSize, syntax_.quoted(file), syntax_.list(steps.meanImageShape),
                        syntax_.list(mean), syntax_.real(steps.scale)});
  }

  void describeRuntime(const Options& options) {
    // These are the numbers of MNNForwardType and of BackendConfig's modes.
    constexpr auto kBackends =
        std::to_array<std::string_view>({"cpu", "metal", "cuda", "opencl", "auto", "nn", "", "vulkan"});
    constexpr auto kModes = std::to_array<std::string_view>({"normal", "high", "low"});
    const auto describe = [&](const char* option, const std::string& value, std::span<const std::string_view> choices) {
      const auto found = std::ranges::find(choices, value);
      if (value.empty() || found == choices.end())
        fail(Code::InvalidOption, cat("there is no ", option, " '", value, "'"));
      blanks_[option] = capitalized(value);
      blanks_[cat(option, "Number")] = cat(found - choices.begin());
    };
    describe("backend", requestedBackend(options), kBackends);
    describe("precision", options.precision, kModes);
    describe("power", options.power, kModes);
    describe("memory", options.memory, kModes);
    set("backend", upperCase(requestedBackend(options)));
    set("threads", cat(options.threads));
  }

  Syntax syntax_;
  std::string name_;
  Blanks blanks_;
  bool hasPlainNames_ = true;
};

void requireLanguage(const std::string& language) {
  if (language != "python" && language != "cpp")
    fail(Code::InvalidOption, cat("there is no language '", language, "'"), "Choose python or cpp.");
}

}  // namespace

std::vector<GeneratedFile> graphProgram(const Model& model, const Options& options) {
  requireLanguage(options.emit);
  Program program(model, options, options.emit, "_graph");
  const Syntax syntax = program.syntax();
  SideFiles side(stemOf(model.fileName));
  const Forward forward = writeForward(model.net, model.outputs, syntax, side);

  std::string helpers;
  for (const Helper& helper : helpersOfGraphs()) {
    if ((forward.statements + forward.stubs).find(helper.use) != std::string::npos) helpers += syntax.pick(helper.code);
  }
  Texts parameters(syntax.isPython() ? 1 : 0, "self");
  Texts arguments;
  for (const std::string& name : forward.parameters) {
    parameters.push_back(syntax.say({"$0", "VARP $0"}, {name}));
    arguments.push_back(cat("variables[", arguments.size(), "]"));
  }
  Texts weightFiles;
  for (const std::string& name : side.weightFileNames()) weightFiles.push_back(syntax.quoted(name));
  program.set("summary", "The model's graph on MNN's Express API.");
  program.set("helpers", helpers + forward.stubs);
  program.set("weightFiles", join(weightFiles, ", "));
  program.set("parameters", join(parameters, ", "));
  program.set("arguments", join(arguments, ", "));
  program.set("statements", forward.statements);

  std::vector<GeneratedFile> files = side.finish();
  std::string checks;
  for (const GeneratedFile& file : files) {
    checks += syntax.say({"        require_file(HERE / $0, $1)\n", "    requireFile($0, $1);\n"},
                         {syntax.quoted(file.name), file.size});
  }
  program.set("checks", checks);
  files.insert(files.begin(), program.finish(kGraph, true));
  return files;
}

GeneratedFile driverProgram(const Model& model, const Options& options, bool suitsSession) {
  requireLanguage(options.driver);
  Program program(model, options, options.driver, "_driver");
  const bool usesSession = suitsSession && program.hasPlainNames();
  program.set("summary", cat("Loads the model with MNN's ", usesSession ? "Session" : "Module", " API, and runs it."));
  const Syntax syntax = program.syntax();
  std::string checks = syntax.pick({"        require_file(path)\n", "    requireFile(path);\n"});
  if (model.net.weights) {
    checks +=
        syntax.say({"        require_file(f\"{path}.weight\", $0)\n", "    requireFile(path + \".weight\", $0);\n"},
                   {model.net.weights->size()});
  }
  program.set("checks", checks);
  program.set("runtime", program.filled(kRuntime));
  // Without names, a Module takes the file's own order, which is that of the program's tables.
  program.set("names", program.hasPlainNames() ? "[name for name, *_ in INPUTS], OUTPUTS" : "[], []");
  return program.finish(usesSession ? kSessionDriver : kModuleDriver, !usesSession || syntax.isPython());
}

std::vector<GeneratedFile> meanFiles(const Model& model) {
  std::vector<GeneratedFile> files;
  for (const auto& [input, steps] : model.preprocessing) {
    if (steps.meanImage.empty()) continue;
    files.push_back({meanFileName(model, input), false, steps.meanImage.size() * sizeof(float),
                     [image = steps.meanImage](Sink& sink) { sink.append(std::as_bytes(std::span(image))); }});
  }
  return files;
}

}  // namespace tomnn::code
