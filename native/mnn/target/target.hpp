// The runtime that a file is written for.
#pragma once

#include "mnn/ops/row.hpp"
#include "options.generated.hpp"

namespace tomnn {

inline constexpr Version kOldestRuntime{2, 0, 0};
// For older ones there is only the history of the schema to go by.
inline constexpr Version kOldestTestedRuntime{2, 8, 0};
inline constexpr Version kStockRuntime{3, 6, 1};

// The forms of ops that lowering can do without. runtime_features.cpp finds these and all others in a file.
namespace feature {
inline constexpr Availability kFusedRelu = since(2, 1, 2);
inline constexpr Availability kRmsNorm = since(2, 8, 4);
inline constexpr Availability kSilu = since(3, 0, 1);
}  // namespace feature

struct Target {
  Version version = kStockRuntime;
  Backends backend = kCpu;

  bool has(const Availability& feature) const { return feature.first <= version && (feature.lackedBy & backend) == 0; }
  bool supports(const OpDef& op) const { return has(rowOf(op).available); }
};

// Fails with Code::InvalidOption. A backend of which nothing is known counts as the CPU.
Target targetOf(const Options& options);

}  // namespace tomnn
