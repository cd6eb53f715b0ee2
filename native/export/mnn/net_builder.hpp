// Builds the FlatBuffer of a lowered graph: all of a .mnn file but its tail.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>

#include "export/mnn/payload_stream.hpp"
#include "export/mnn/weight_storage.hpp"
#include "ir/graph.hpp"
#include "report.hpp"

namespace tomnn {

struct NetStructure {
  flatbuffers::DetachedBuffer bytes;
  OpCounts ops;
};

// Fails with Code::LimitExceeded when the runtime's verifier would refuse that many tables.
NetStructure buildNet(const Graph& graph, std::string_view bizCode, WeightStorage& storage, PayloadStream& tail);

}  // namespace tomnn
