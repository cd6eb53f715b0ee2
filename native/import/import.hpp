// Reads a model of any supported format into a graph.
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
#include "preprocessing.hpp"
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

// Honours the options `framework`, `inputShape`, `inputs` and `outputs`. Throws Failure for a file that cannot be read
// as a model and for a wrong option; what is wrong with single nodes goes to `blockers`.
ImportedModel importModel(FileSystem& files, const std::string& path, const Options& options,
                          const ImportProgress& progress);

// The ops that an importer reads, as a Markdown table.
std::string importedOpsTable(std::string_view format);

}  // namespace tomnn
