// What runs on samples have shown of a lowered graph's tensors of floats.
#pragma once

#include <unordered_map>

#include "compress/channel_ranges.hpp"
#include "ir/graph.hpp"

namespace tomnn {

struct Activation {
  // With one channel, where the second axis is not known to be the channels.
  ChannelRanges ranges;
  // In the first run.
  Ints dims;
};

using Activations = std::unordered_map<const Value*, Activation>;

// Whether it is one of these functions on two computed tensors of one shape.
bool combinesAlike(const Node& node, std::initializer_list<std::string_view> functions);

}  // namespace tomnn
