// Decides in which form and in which file an op's weights go.
#pragma once

#include <optional>

#include "mnn/file/record.hpp"
#include "mnn/file/write/compressor.hpp"
#include "mnn/file/write/payload_stream.hpp"

namespace tomnn {

class WeightStorage {
 public:
  // `source` is null unless the model was read from MNN's own format. Without compression its .weight file is copied as
  // it is, since other files may hold offsets into it.
  WeightStorage(Compressor& compressor, const StoredNet* source, PayloadStream& weightFile, bool wantsWeightFile);

  // With `keepsForm` the weights are at most carried from the source's .weight file to the new one.
  void store(Record& op, const Layer& layer, bool keepsForm);

 private:
  // These two leave the op as it is, and return false, unless it has weights in a form that they know.
  bool storeConstant(Record& op, const Layer& layer);
  bool storeConvolution(Record& op, const Layer& layer);
  void storeFloats(Record& table, const ConstantPtr& weights, const Layer& layer, const OpDef& kind);
  // An IDSTQuan. Empty when the weights are not to be, or cannot be, stored as codes.
  std::optional<Record> quantize(const Record& common, const ConstantPtr& weights, const Layer& layer,
                                 const WeightChoices& choices, const OpDef& kind);
  // To the .weight file, if there is one. The table's `external` then lists `parts` sizes.
  void moveOut(Record& table, Record& holder, std::initializer_list<const char*> fields, size_t parts);

  Compressor& compressor_;
  const StoredNet* source_;
  PayloadStream* external_ = nullptr;
  bool changesWeights_ = true;
};

}  // namespace tomnn
