// Builds the layers that some blobs need.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "import/caffe/net.hpp"
#include "import/caffe/weights.hpp"
#include "import/common/boundary.hpp"
#include "import/common/dataflow.hpp"
#include "import/common/import.hpp"
#include "ops/builder.hpp"

namespace tomnn::caffe {

class NetImporter {
 public:
  NetImporter(const Net& net, const Weights& weights, const Boundary& boundary, Graph& graph);

  // Starts at `cuts`, and at the network's inputs. With `keepUnread`, those that the results do not need stay too.
  void build(const std::vector<NetInput>& cuts, const Names& results, bool keepUnread, const ImportProgress& progress);
  // Null when a blocker is in the way.
  const Value* soundValue(std::string_view blob) const;
  void setOutputs(const Names& results);
  std::vector<Diagnostic> takeBlockers(const Names& results);

 private:
  struct SharedBlob {
    ConstantPtr blob;
    size_t position = 0;
  };

  void addInput(const NetInput& input);
  Constants blobsOf(const NetLayer& layer) const;
  Values buildLayer(const NetLayer& layer);
  void importLayer(const NetLayer& layer);
  void block(Diagnostic diagnostic);

  const Net& net_;
  const Weights& weights_;
  const Boundary& boundary_;
  Graph& graph_;
  Builder build_;
  Dataflow dataflow_;
  std::vector<uint32_t> order_;
  std::map<std::string_view, SharedBlob> shared_;
  std::unordered_map<std::string_view, Value*> values_;
  // The blobs that follow from a refused layer.
  std::unordered_set<std::string_view> guessed_;
  std::vector<Diagnostic> blockers_;
  bool lacksWeightsFile_ = false;
};

}  // namespace tomnn::caffe
