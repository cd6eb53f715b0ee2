#pragma once

#include "ir/graph.hpp"

namespace tomnn {

// The first op of a lowered graph that a Session cannot run: control flow, or one whose result's shape depends on the
// values of a tensor. Null when there is none.
const Node* firstNeedingModuleApi(const Graph& graph);

// A Module gives each such op a session of its own. These are the results that a later session of the region reads.
Values valuesBetweenSessions(const Region& region);

}  // namespace tomnn
