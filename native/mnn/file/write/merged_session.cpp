// Offsets only point forward, so nothing is copied or renumbered: a Merge table is put in front of the ordinary file,
// that is made the `info` of an op, and a new Net in front of it all shares the old one's names and subgraphs.
#include "mnn/file/write/merged_session.hpp"

#include <algorithm>
#include <unordered_map>

#include "mnn_generated.h"

namespace tomnn {
namespace {

namespace wire = ::mnn;
using flatbuffers::Offset;
using flatbuffers::uoffset_t;
using Indexes = std::vector<int32_t>;

// That of the widest scalar in the schema.
constexpr size_t kAlignment = 8;

// The numbers of MNN's BackendConfig.
int32_t modeNumbered(std::string_view mode) { return mode == "high" ? 1 : mode == "low" ? 2 : 0; }

wire::ForwardType forwardTypeOf(std::string_view backend) {
  if (backend == "metal") return wire::ForwardType_METAL;
  if (backend == "cuda") return wire::ForwardType_CUDA;
  if (backend == "opencl") return wire::ForwardType_OPENCL;
  if (backend == "auto") return wire::ForwardType_AUTO;
  if (backend == "nn") return wire::ForwardType_NNAPI;
  return backend == "vulkan" ? wire::ForwardType_VULKAN : wire::ForwardType_CPU;
}

class Merger {
 public:
  Merger(const flatbuffers::DetachedBuffer& structure, const Graph& graph)
      : end_(structure.data() + structure.size()), net_(*wire::GetNet(structure.data())) {
    builder_.PushBytes(structure.data(), structure.size());
    for (const wire::Op* op : *net_.oplists()) {
      const bool isInput = op->type() == wire::OpType_Input;
      (isInput ? outerOps_ : innerOps_).push_back(existing(op));
      if (isInput) inputs_.push_back(op->outputIndexes()->Get(0));
    }
    findOutputs(graph);
  }

  flatbuffers::DetachedBuffer merge(uint64_t tailBytes, const Options& options) {
    const auto inputs = builder_.CreateVector(inputs_);
    const auto outputs = builder_.CreateVector(outputs_);
    const auto backend = wire::Optimizer::CreateBackendConfig(
        builder_, modeNumbered(options.memory), forwardTypeOf(options.backend), modeNumbered(options.precision),
        modeNumbered(options.power), static_cast<int32_t>(options.threads));
    const auto ops = builder_.CreateVector(innerOps_);
    const auto tensorCount = static_cast<int32_t>(net_.tensorName()->size());
    const auto merged = wire::Optimizer::CreateMerge(builder_, outputs, inputs, tensorCount, backend, ops);
    builder_.PreAlign(sizeof(uoffset_t), kAlignment);
    builder_.PushElement(builder_.ReferTo(merged.o));
    const Offset<flatbuffers::Vector<int8_t>> info(
        builder_.PushElement(static_cast<uoffset_t>(builder_.GetSize() + tailBytes)));

    const auto type = builder_.CreateString("Session");
    const auto engine = builder_.CreateString("MNN");
    const auto extra = wire::CreateExtra(builder_, type, engine, info);
    outerOps_.push_back(wire::CreateOp(builder_, inputs, wire::OpParameter_Extra, extra.Union(), type, outputs,
                                       wire::OpType_Extra, wire::MNN_DATA_FORMAT_NCHW));
    builder_.Finish(buildNet());
    return builder_.Release();
  }

 private:
  template <class T>
  Offset<T> existing(const T* object) const {
    return object != nullptr ? static_cast<uoffset_t>(end_ - reinterpret_cast<const uint8_t*>(object)) : 0;
  }

  // Each once, and without those that are inputs.
  void findOutputs(const Graph& graph) {
    std::unordered_map<std::string_view, int32_t> indexes;
    int32_t index = 0;
    for (const flatbuffers::String* name : *net_.tensorName()) indexes.emplace(name->string_view(), index++);
    for (const Port& input : graph.inputs) indexes.erase(input.name);
    for (const Port& output : graph.outputs) {
      if (const auto found = indexes.extract(output.name)) outputs_.push_back(found.mapped());
    }
    if (outputs_.empty()) fail(Code::InvalidOption, "mergeSession has nothing to merge: the outputs are the inputs");
  }

  Offset<wire::Net> buildNet() {
    const auto ops = builder_.CreateVector(outerOps_);
    return wire::CreateNet(builder_, existing(net_.bizCode()), existing(net_.extraTensorDescribe()),
                           existing(net_.extraInfo()), ops, existing(net_.outputName()), net_.preferForwardType(),
                           net_.sourceType(), existing(net_.tensorName()), net_.tensorNumber(), net_.usage(),
                           existing(net_.subgraphs()), existing(net_.mnn_uuid()));
  }

  const uint8_t* end_;
  const wire::Net& net_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<wire::Op>> innerOps_;
  std::vector<Offset<wire::Op>> outerOps_;
  Indexes inputs_;
  Indexes outputs_;
};

}  // namespace

flatbuffers::DetachedBuffer mergedSession(const flatbuffers::DetachedBuffer& structure, uint64_t tailBytes,
                                          const Graph& graph, const Options& options) {
  return Merger(structure, graph).merge(tailBytes, options);
}

Diagnostic mergedSessionWarning() {
  return {.code = Code::MergedSession,
          .message =
              "The graph is packed into one Extra op, which MNN 3.6.1 does not run. The report's ops and oldest "
              "runtime are those of the graph inside.",
          .hint = "Convert this file again, without --mergeSession, to unpack it.",
          .severity = Severity::Warning};
}

}  // namespace tomnn
