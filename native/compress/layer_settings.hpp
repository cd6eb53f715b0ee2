// What a file of MNN's compression tools asks for single layers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/types.hpp"

namespace tomnn {

class Node;

// As a layer's bits: its weights are fp16.
inline constexpr int64_t kHalfBits = 16;

// real = (code - zero) * scale, for codes from `low` to `high`.
struct Calibration {
  Floats scales;  // One, or for weights one for each output channel.
  int64_t zero = 0;
  int64_t low = -128;
  int64_t high = 127;

  bool operator==(const Calibration&) const = default;
};

// Each that is given stands in for the option of its kind.
struct WeightChoices {
  std::optional<int64_t> bits;
  std::optional<bool> asymmetric;
  std::optional<int64_t> block;

  bool operator==(const WeightChoices&) const = default;
};

struct LayerSetting {
  // Of an op or of its result, in the source model or in a .mnn file.
  std::string name;
  std::string subgraph;
  // The source nodes that the name stands for, as indexes into Graph::sources.
  std::vector<uint32_t> sources;
  // Of a setting that tomnn has chosen itself: the layer, in the lowered graph. Then it has no name.
  const Node* node = nullptr;
  WeightChoices choices;
  bool isOfTable = false;
  // With these the layer computes on codes.
  bool hasScales = false;
  Calibration input, weights, output;
};

using LayerSettings = std::vector<LayerSetting>;

}  // namespace tomnn
