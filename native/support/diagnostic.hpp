// What the converter tells its user, as data, and the exceptions that carry it.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

namespace tomnn {

// Programs match on the names of these codes, so a released name never changes.
enum class Code : uint8_t {
  // The model is refused.
  FileNotFound,
  EmptyFile,
  UnknownFormat,
  DamagedFile,
  MissingExternalData,
  UnsafePath,
  InvalidGraph,
  UnsupportedOp,
  UnsupportedAttribute,
  UnsupportedType,
  UnsupportedModel,
  UnsupportedTokenizer,
  NeedsConstant,
  NeedsShape,
  ValueOutOfRange,
  LimitExceeded,
  ReadFailed,
  WriteFailed,
  OutOfMemory,
  NeedsNewerRuntime,
  CheckFailed,
  // The call is wrong.
  InvalidOption,
  // A bug of ours.
  Internal,
  // Remarks on a model that converted.
  NarrowedType,
  NeedsModuleApi,
  TiedToSizes,
  GeluApproximated,
  ForTraining,
  RuntimeLimit,
  ExternalData,
  Compressed,
  HalfOverflow,
  MadeUpSamples,
  UnusedSamples,
  FewSamples,
  OverBudget,
  NotRepaired,
  NotChecked,
  CustomOp,
  MergedSession,
  NoWeights,
  NeedsRuntimeFeature,
  LeftOut,
  TokensMayDiffer,
  ChatTemplate,
  Preprocessing,
};

enum class Severity : uint8_t { Error, Warning, Note };

// The code as programs see it, such as "unsupported-op".
std::string_view nameOf(Code code);
std::string_view nameOf(Severity severity);

struct Diagnostic {
  Code code = Code::Internal;
  std::string message;
  std::string hint = {};  // What to try.
  std::string node = {};  // The source node's name.
  std::string op = {};    // The source node's op, with its version.
  Severity severity = Severity::Error;
};

// An empty `hint`, `node` or `op` is left out.
std::string toJson(const Diagnostic& diagnostic);

// Ends a conversion, with every blocker that was found.
class Failure : public std::exception {
 public:
  explicit Failure(std::vector<Diagnostic> found) : diagnostics(std::move(found)) {}
  const char* what() const noexcept override { return diagnostics.front().message.c_str(); }

  std::vector<Diagnostic> diagnostics;
};

// Whoever knows the source node catches the Failure and fills it in.
[[noreturn]] void fail(Code code, std::string message, std::string hint = {});

}  // namespace tomnn
