// The native command, for debuggers, profilers and quick tests. Users get the npm package's.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/check/check.hpp"
#include "api/code.hpp"
#include "api/convert.hpp"
#include "api/llm/check.hpp"
#include "api/llm/conversion.hpp"
#include "import/common/shape_text.hpp"
#include "support/json.hpp"
#include "support/text.hpp"
#include "vfs/posix.hpp"

namespace tomnn {
namespace {

enum ExitCode : uint8_t { kConverted = 0, kRefused = 1, kWrongCall = 2, kNotChecked = 3, kBug = 70 };

constexpr std::string_view kUsage = "Usage: tomnn-native MODEL [--MNNModel FILE] [--option value ...]";

struct Invocation {
  std::string modelFile;
  std::string mnnFile;
  std::string jsonFile;
  std::string checkFile;
  bool info = false;
  bool json = false;
  bool isLanguageModel = false;
  Options options;
};

std::optional<bool> booleanOf(std::string_view text) {
  if (text == "true" || text == "1") return true;
  if (text == "false" || text == "0") return false;
  return std::nullopt;
}

class ArgumentReader {
 public:
  explicit ArgumentReader(std::span<char*> arguments) : rest_(arguments) {}

  // The flags are laid over `call`.
  Invocation read(Invocation call = {}) {
    while (!rest_.empty()) {
      const std::string_view argument = take();
      if (argument.starts_with('-')) {
        readFlag(argument, call);
      } else if (call.modelFile.empty()) {
        call.modelFile = argument;
      } else {
        refuse("only one model can be given");
      }
    }
    if (call.modelFile.empty()) refuse("no model was given");
    if (call.info || !call.checkFile.empty()) return call;
    if (!call.jsonFile.empty() && !call.mnnFile.empty()) refuse("--MNNModel and --JsonFile cannot be used together");
    if (!call.jsonFile.empty()) call.mnnFile = call.jsonFile;
    if (call.mnnFile.empty() && call.isLanguageModel) refuse("a language model needs a folder for its result");
    if (call.mnnFile.empty()) call.mnnFile = std::filesystem::path(call.modelFile).replace_extension(".mnn");
    std::error_code absent;
    if (std::filesystem::equivalent(call.modelFile, call.mnnFile, absent)) refuse("the output would replace the model");
    return call;
  }

 private:
  [[noreturn]] static void refuse(std::string message) {
    fail(Code::InvalidOption, std::move(message), std::string(kUsage));
  }

  std::string_view take() {
    const std::string_view argument = rest_.front();
    rest_ = rest_.subspan(1);
    return argument;
  }

  void readFlag(std::string_view argument, Invocation& call) {
    const size_t equals = argument.find('=');
    flag_ = argument == "-f" ? "--framework" : argument == "-o" ? "--MNNModel" : argument.substr(0, equals);
    attached_ = equals == std::string_view::npos ? std::nullopt : std::optional(argument.substr(equals + 1));
    bool known = false;
    const auto offer = [&](std::string_view name, auto& target) {
      if (flag_ != cat("--", name)) return;
      assign(target);
      known = true;
    };
    offer("modelFile", call.modelFile);
    offer("MNNModel", call.mnnFile);
    offer("JsonFile", call.jsonFile);
    offer("checkFile", call.checkFile);
    offer("json", call.json);
    offer("thredhold", call.options.threshold);
    offer("info", call.info);
    visitOptions(call.options, offer);
    if (!known) refuse(cat("there is no option ", flag_));
  }

  std::string_view takeValue() {
    if (attached_) return *attached_;
    if (rest_.empty()) refuse(cat(flag_, " needs a value"));
    return take();
  }

  void assign(std::string& text) { text = takeValue(); }

  void assign(bool& on) {
    const bool isBare = !attached_ && (rest_.empty() || !booleanOf(rest_.front()));
    const std::optional<bool> value = isBare ? true : booleanOf(takeValue());
    if (!value) refuse(cat(flag_, " takes true or false"));
    on = *value;
  }

  template <class Number>
  void assign(Number& number) {
    const std::string_view text = takeValue();
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc() || end != text.end()) refuse(cat(flag_, " takes a number, not '", text, "'"));
  }

  void assign(std::vector<std::string>& list) {
    const bool isOfShapes = flag_ == "--inputShape";
    std::string_view text = takeValue();
    for (bool isFirst = true; !text.empty(); isFirst = false) {
      const size_t length = std::min(text.find(','), text.size());
      const std::string_view item = text.substr(0, length);
      // Among shapes, only a name starts another.
      if (isOfShapes && !isFirst && item.find(':') == std::string_view::npos) {
        list.back() += cat(",", item);
      } else {
        list.emplace_back(isOfShapes ? trimmed(item) : item);
      }
      text.remove_prefix(std::min(length + 1, text.size()));
    }
  }

  std::span<char*> rest_;
  std::string_view flag_;
  std::optional<std::string_view> attached_;  // What followed "=".
};

void printLine(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fputc('\n', stream);
}

// As the npm package's command prints them, since the model tests run on either.
void print(std::span<const Diagnostic> diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    std::string line = cat(nameOf(diagnostic.severity), ": ");
    if (!diagnostic.node.empty()) {
      line += cat("node \"", diagnostic.node, "\"", diagnostic.op.empty() ? "" : cat(" (", diagnostic.op, ")"), ": ");
    } else if (!diagnostic.op.empty()) {
      line += cat(diagnostic.op, ": ");
    }
    line += cat(diagnostic.message, " [", nameOf(diagnostic.code), "]");
    if (!diagnostic.hint.empty()) line += cat("\n  ", diagnostic.hint);
    printLine(stderr, line);
  }
}

ExitCode checkResult(const Invocation& call, const std::string& resultPath, json::Object& outcome) {
  PosixFileSystem files;
  const CheckReport report = (call.isLanguageModel ? llm::checkModel : checkModel)(
      files, call.modelFile, files, resultPath, call.options, [](int64_t, int64_t) {});
  outcome.add("check", toJson(report));
  if (report.verdict == CheckReport::Verdict::Failed) throw Failure(report.diagnostics);
  if (!call.json) print(report.diagnostics);
  return report.verdict == CheckReport::Verdict::Passed ? kConverted : kNotChecked;
}

void writeCode(const Invocation& call) {
  PosixFileSystem files;
  const std::filesystem::path model(call.mnnFile);
  for (const GeneratedFile& file :
       generateCode(files, call.mnnFile, model.filename(), call.options, CodeSource{files, call.modelFile})) {
    PosixSink sink(model.parent_path() / file.name);
    file.write(sink);
    sink.commit();
  }
}

// Unlike the package's command, it replaces nothing.
ExitCode convertToFolder(const Invocation& call, json::Object& outcome) {
  PosixFileSystem files;
  llm::Conversion conversion(files, call.modelFile, call.options);
  std::error_code error;
  if (!std::filesystem::create_directory(call.mnnFile, error))
    fail(Code::WriteFailed, cat("cannot make the folder ", call.mnnFile));
  try {
    PosixSink model(call.mnnFile + "/llm.mnn");
    PosixSink weights(call.mnnFile + "/llm.mnn.weight");
    while (conversion.writeStep(model, weights)) {
    }
    weights.commit();
    model.commit();
    for (const llm::SideFile& file : conversion.sideFiles()) {
      PosixSink sink(cat(call.mnnFile, "/", file.name));
      sink.append(std::as_bytes(std::span(file.bytes)));
      sink.commit();
    }
    outcome.add("report", toJson(conversion.report()));
    if (!call.json) print(conversion.report().diagnostics);
    return call.options.check || !call.options.checkInputs.empty() ? checkResult(call, call.mnnFile, outcome)
                                                                   : kConverted;
  } catch (const Failure&) {
    std::filesystem::remove_all(call.mnnFile);
    throw;
  }
}

ExitCode convert(const Invocation& call, json::Object& outcome) {
  if (call.isLanguageModel) return convertToFolder(call, outcome);
  PosixFileSystem files;
  const Options& options = call.options;
  Observer observer;
  observer.dump = [](std::string_view pass, std::string_view graph) {
    printLine(stdout, cat("// After ", pass, "\n", graph));
    std::fflush(stdout);
  };
  Conversion conversion(files, call.modelFile, options, observer,
                        call.jsonFile.empty() ? OutputForm::Mnn : OutputForm::Json);
  PosixSink model(call.mnnFile);
  PosixSink weights(call.mnnFile + ".weight");
  if (options.saveExternalData && conversion.report().format != "JSON") weights.append({});
  while (conversion.writeStep(model, weights)) {
  }
  weights.commit();
  model.commit();
  outcome.add("report", toJson(conversion.report()));
  if (!call.json) print(conversion.report().diagnostics);
  ExitCode exitCode = kConverted;
  try {
    if (options.check || !options.testdir.empty() || !options.checkInputs.empty())
      exitCode = checkResult(call, call.mnnFile, outcome);
    if (!options.emit.empty() || !options.driver.empty()) writeCode(call);
  } catch (const Failure&) {
    std::filesystem::remove(call.mnnFile);
    if (conversion.report().weightBytes > 0) std::filesystem::remove(call.mnnFile + ".weight");
    throw;
  }
  return exitCode;
}

ExitCode exitCodeOf(const Failure& failure) {
  const auto has = [&](Code code) { return std::ranges::count(failure.diagnostics, code, &Diagnostic::code) > 0; };
  if (has(Code::Internal)) return kBug;
  return has(Code::InvalidOption) ? kWrongCall : kRefused;
}

ExitCode run(std::span<char*> arguments) {
  Invocation call;
  json::Object outcome;
  ExitCode exitCode = kConverted;
  try {
    call = ArgumentReader(arguments).read();
    PosixFileSystem files;
    if (llm::isLanguageModel(files, call.modelFile))
      call = ArgumentReader(arguments).read({.isLanguageModel = true, .options = llm::defaultOptions()});
    if (call.info) {
      printLine(stdout, toJson((call.isLanguageModel ? llm::inspect : inspect)(files, call.modelFile, call.options)));
      return kConverted;
    }
    exitCode = call.checkFile.empty() ? convert(call, outcome) : checkResult(call, call.checkFile, outcome);
  } catch (const Failure& failure) {
    if (!call.json) print(failure.diagnostics);
    outcome.add("diagnostics", toJson(failure.diagnostics));
    exitCode = exitCodeOf(failure);
  }
  if (call.json) printLine(stdout, outcome.text());
  return exitCode;
}

}  // namespace
}  // namespace tomnn

int main(int count, char** arguments) {
  using namespace tomnn;
  try {
    return run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    print(std::array{Diagnostic{.code = Code::Internal, .message = error.what()}});
    return kBug;
  }
}
