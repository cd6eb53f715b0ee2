// What every importer gives.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/graph.hpp"
#include "options.generated.hpp"
#include "support/preprocessing.hpp"
#include "vfs/file.hpp"

namespace tomnn {

struct StoredNet;

struct ImportedModel {
  std::string format;  // As -f spells it.
  // With its inputs and outputs described. It is whole only when there is no blocker.
  std::unique_ptr<Graph> graph;
  std::map<std::string, int64_t> sourceOps;
  uint64_t sourceBytes = 0;
  std::vector<Diagnostic> blockers;
  std::map<std::string, Preprocessing> preprocessing;  // By the input's name.
  // Set when the source is MNN's own format. The graph is then already lowered and laid out.
  std::shared_ptr<StoredNet> net;
};

using ImportProgress = std::function<void(int64_t done, int64_t total)>;

}  // namespace tomnn
