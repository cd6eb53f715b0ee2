#include "import/onnx/bulk.hpp"

namespace tomnn::onnx {
namespace {

uint64_t bytesOf(const Names& names) {
  uint64_t bytes = 0;
  for (const std::string_view name : names) bytes += name.size();
  return bytes;
}

// Elements of a fixed width stay in the file until they are needed.
uint64_t decodedBytesOf(const TensorProto& tensor) {
  uint64_t bytes = tensor.name.size() + tensor.bytes.size() + tensor.pieces.size();
  for (const protobuf::Range& piece : tensor.pieces) bytes += tensor.areVarints ? piece.size : 0;
  return bytes;
}

}  // namespace

int64_t workOf(const GraphProto& body) {
  int64_t work = 1;
  for (const NodeProto& node : body.nodes) {
    const uint64_t ownBytes = node.name.size() + node.domain.size() + node.opType.size() + node.overload.size();
    const Bulk bulk{node.reads.size() + node.outputs.size() + node.attributes.size(),
                    ownBytes + bytesOf(node.reads) + bytesOf(node.outputs)};
    work += 1 + bulk.extraNodes();
  }
  Bulk own{body.initializers.size()};
  for (const TensorProto* tensor : body.initializers) own.bytes += decodedBytesOf(*tensor);
  for (const auto* infos : {&body.inputs, &body.outputs, &body.valueInfos}) {
    own.parts += infos->size();
    for (const ValueInfo& info : *infos) own.bytes += info.name.size();
  }
  return work + own.extraNodes();
}

Bulk bulkOf(std::span<const BoundAttribute> attributes, const Frame& frame) {
  Bulk bulk{.bytes = frame.prefix.size() + frame.attributes.size()};
  for (const BoundAttribute& bound : attributes) {
    const AttributeProto& attribute = *bound.value;
    bulk.parts += attribute.texts.size();
    bulk.bytes += attribute.ints.size() + attribute.floats.size() + bytesOf(attribute.texts);
    if (attribute.tensor != nullptr) bulk.bytes += decodedBytesOf(*attribute.tensor);
  }
  return bulk;
}

}  // namespace tomnn::onnx
