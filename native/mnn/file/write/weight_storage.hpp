// Turns a node's attributes into the fields of its table, deciding in which form and in which file its weights go.
#pragma once

#include <cstddef>
#include <optional>

#include "mnn/file/write/compressor.hpp"
#include "mnn/file/write/fields.hpp"
#include "mnn/file/write/payload_stream.hpp"

namespace tomnn {

class WeightStorage {
 public:
  // `external` is the .weight file, or null when there is to be none.
  WeightStorage(Compressor& compressor, PayloadStream* external) : compressor_(compressor), external_(external) {}

  // The fields point into the node's attributes.
  Fields fieldsOfOp(const Layer& layer);
  // The Blob of a Constant node.
  Fields fieldsOfConstant(const Layer& layer);

 private:
  void addConvolutionWeights(const Layer& layer, Fields& fields);
  // Empty when the weights are not to be, or cannot be, stored as codes.
  std::optional<QuantizedWeights> quantize(const ConstantPtr& weights, const Layer& layer,
                                           const WeightChoices& choices);
  // Puts the payloads in the fields of those paths, or else in the .weight file; `external` then lists `parts` sizes.
  void place(Fields payloads, bool mayBeExternal, size_t parts, Fields& fields);

  Compressor& compressor_;
  PayloadStream* external_;
};

}  // namespace tomnn
