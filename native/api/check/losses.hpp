// What a file gives up on purpose, by compression or by an approximation, and what that costs.
#pragma once

#include <cstdint>
#include <vector>

#include "api/check/check.hpp"
#include "api/check/source_layer.hpp"

namespace tomnn::check {

enum class LossKind : uint8_t { None, Activations, Codes, Halves, Gelu };

inline bool isCompression(LossKind kind) { return kind != LossKind::None && kind != LossKind::Gelu; }

struct LossRules {
  bool sourceRoundsActivations = false;
  bool asksForGeluApproximation = false;
  // The source nodes that round to the user's own scales.
  std::vector<uint32_t> scaledSources = {};

  // How the file's layer is coarser than the source's. What the source has rounded already is no loss.
  LossKind kindOf(const Precision& inFile, const SourceLayer& layer, const Program& source) const;
};

struct LossyLayer {
  SourceNode node;
  LossKind kind;
  double error;  // On the source's own operands.
};

// Fills in the report's `compression` and `approximation`, from its outputs and these layers.
void describeLosses(CheckReport& report, std::vector<LossyLayer> layers);
// Describes them, and fails the check with their cause, the worst layers and what to try. There must be a layer.
void failByLoss(CheckReport& report, const std::vector<LossyLayer>& layers, double threshold, bool hasMadeUpInputs);

}  // namespace tomnn::check
