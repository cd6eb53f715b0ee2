// Quantises embedding tables and the other large constants that are no convolution's weights.
#pragma once

#include "compress/coded_weights.hpp"
#include "compress/layer_settings.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

// A constant that is worth codes.
struct Table {
  Value* value;
  std::string name;
  // The nodes that look rows up in it. Any other reader gets all of it.
  std::vector<Node*> lookups;
  // The convolutions that have the same weights.
  std::vector<Node*> tied;
  // Of all weights in the graph.
  double share = 0;

  // Its bits may be more, where rows would not fill whole bytes.
  CodedPtr coded(int64_t bits, int64_t block, const Options& options) const;
};

// Null when there is none.
LayerSetting* settingOf(const Table& table, LayerSettings& settings);

// Of a graph that is not yet lowered.
std::vector<Table> tablesOf(const Graph& graph);

// It marks the settings that it has used.
void quantizeConstants(LayerSettings& settings, Rewriter& rewriter);

}  // namespace tomnn
