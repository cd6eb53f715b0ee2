// Builds the FlatBuffer of a lowered graph: all of a .mnn file but its tail.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>

#include "ir/graph.hpp"
#include "mnn/file/write/payload_stream.hpp"
#include "mnn/file/write/weight_storage.hpp"
#include "reports.generated.hpp"

namespace tomnn {

struct NetStructure {
  flatbuffers::DetachedBuffer bytes;
  OpCounts ops;
};

struct NetLabels {
  std::string_view bizCode = {};
  std::string_view authCode = {};
};

// The runtime's verifier refuses a file with more.
inline constexpr int64_t kMostTables = 1'000'000;

// Fails with Code::LimitExceeded beyond `mostTables`.
NetStructure buildNet(const Graph& graph, NetLabels labels, WeightStorage& storage, PayloadStream& tail,
                      int64_t mostTables = kMostTables);

}  // namespace tomnn
