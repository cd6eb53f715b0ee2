// What `inspect` and `convert` tell of a model. The JSON form has the same member names.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/diagnostic.hpp"
#include "support/preprocessing.hpp"

namespace tomnn {

struct TensorReport {
  // A size, or the name of an open dimension ("?" when it has none).
  using Extent = std::variant<int64_t, std::string>;

  std::string name;
  std::string type;                                 // In the .mnn file: float32, int32, int8 or uint8.
  std::string sourceType;                           // In the source model, such as int64.
  std::optional<std::vector<Extent>> shape;         // null when the rank is unknown.
  std::string layout;                               // NCHW, NHWC or NC4HW4.
  std::optional<Preprocessing> preprocessing = {};  // Left out of the JSON when there is none.
};

using OpCounts = std::map<std::string, int64_t>;

struct Inspection {
  std::string format;  // As -f spells it: ONNX.
  std::vector<TensorReport> inputs;
  std::vector<TensorReport> outputs;
  OpCounts sourceOps;
  uint64_t sourceBytes = 0;             // The model and its companion files.
  std::vector<Diagnostic> diagnostics;  // From `inspect`, blockers too; from a conversion, only remarks.
};

struct PassReport {
  std::string name;
  int64_t rewrites = 0;
  int64_t nodesBefore = 0;
  int64_t nodesAfter = 0;
};

struct LayerError {
  std::string name;
  double relativeError = 0;  // The root mean square of the error, over that of the weights.
};

struct CompressionReport {
  uint64_t savedBytes = 0;
  std::vector<LayerError> largestErrors;
};

// The ops that each GPU backend hands back to the CPU.
struct CpuFallbacks {
  std::vector<std::string> opencl;
  std::vector<std::string> metal;
};

struct Report : Inspection {
  OpCounts ops;  // In the .mnn file, by MNN's names.
  uint64_t modelBytes = 0;
  uint64_t weightBytes = 0;  // Of the .weight file; 0 when there is none.
  bool needsModuleApi = false;
  std::string oldestRuntime;  // Such as "2.8.4".
  CpuFallbacks cpuFallbacks;
  OpCounts bytesByOp;              // Of weights and constants as they are stored, by the type of op that reads them.
  std::vector<PassReport> passes;  // Those that changed the graph.
  std::optional<CompressionReport> compression;  // null without a compression option.
};

struct PassInfo {
  std::string name;
  std::string stage;
  std::string summary;
  int level = 1;          // The lowest optimisation level that runs it.
  bool skippable = true;  // False when the runtime needs it, or when it is done elsewhere.
  std::string doneBy;     // Where the job is done when it is not a pass of its own; else empty.
};

// Empty `hint`, `node` and `op` members of a diagnostic are left out. The text is always valid UTF-8.
std::string toJson(const Inspection& inspection);
std::string toJson(const Report& report);
std::string toJson(const std::vector<Diagnostic>& diagnostics);
std::string toJson(const std::vector<PassInfo>& passes);

}  // namespace tomnn
