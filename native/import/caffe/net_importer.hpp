// Builds the layers that some blobs need.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "import/caffe/net.hpp"
#include "import/caffe/weights.hpp"
#include "import/common/source_graph.hpp"

namespace tomnn::caffe {

class NetImporter final : public SourceGraph {
 public:
  NetImporter(const Net& net, const Weights& weights, const Boundary& boundary, Graph& graph);

  Driver& driver() override { return driver_; }
  std::vector<Input> inputs() const override;
  Names outputs() const override { return net_.outputs; }
  std::vector<std::string> tensors() const override;
  std::vector<uint32_t> schedule(const Names& results, const Dataflow::IsGiven& isInput) override;
  Names readsOf(uint32_t node) const override { return net_.layers[node].bottoms; }
  void addInput(std::string_view name, const SourceGraph* upstream) override;
  Driver::Outcome importNode(uint32_t node) override;
  void addOutputs(const Names& results) override;
  const Value* soundValue(std::string_view blob) const override;

 private:
  struct SharedBlob {
    ConstantPtr blob;
    size_t position = 0;
  };

  const Value* unguessed(std::string_view blob) const;
  Constants blobsOf(const NetLayer& layer) const;
  Values buildLayer(const NetLayer& layer, const Values& bottoms);

  const Net& net_;
  const Weights& weights_;
  const Boundary& boundary_;
  Graph& graph_;
  Driver driver_;
  Dataflow dataflow_;
  // By name, and by version.
  std::unordered_map<std::string_view, const NetInput*> inputs_;
  std::map<std::string_view, SharedBlob> shared_;
  std::unordered_map<std::string_view, Value*> values_;
  // The blobs that follow from a refused layer.
  std::unordered_set<std::string_view> guessed_;
};

}  // namespace tomnn::caffe
