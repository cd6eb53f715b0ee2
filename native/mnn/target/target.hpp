// The runtime that a file is written for.
#pragma once

#include "mnn/ops/row.hpp"
#include "mnn/target/faults.hpp"
#include "options.generated.hpp"

namespace tomnn {

inline constexpr Version kOldestRuntime{2, 0, 0};
// For older ones there is only the history of the schema to go by.
inline constexpr Version kOldestTestedRuntime{2, 8, 0};
inline constexpr Version kStockRuntime{3, 6, 1};

// A packed tensor's channels come in blocks of 4, 8 or this many, by the processor.
inline constexpr int64_t kWidestBlock = 16;

// The forms of ops that lowering can do without. runtime_features.cpp finds these and all others in a file.
namespace feature {
inline constexpr Availability kFusedRelu = since(2, 1, 2);
inline constexpr Availability kRmsNorm = since(2, 8, 4);
// Older releases take such a tensor for int8 codes.
inline constexpr Availability kFloat32Tensors = since(3, 2, 4);
inline constexpr Availability kSilu = since(3, 0, 1);
}  // namespace feature

struct Target {
  Version version = kStockRuntime;
  Backends backends = kCpu;

  bool has(const Availability& feature) const { return feature.first <= version && (feature.lackedBy & backends) == 0; }
  bool supports(const OpDef& op) const { return has(rowOf(op).available); }
  bool suffers(Fault fault) const { return (fault.backends & backends) != 0; }
};

// Fails with Code::InvalidOption. Without a backend, or with one of which nothing is known, it has them all.
Target targetOf(const Options& options);
// The backend that generated code asks for.
std::string requestedBackend(const Options& options);

}  // namespace tomnn
