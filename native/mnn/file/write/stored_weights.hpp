// Finds the float weights in a stored op, so that they can be compressed or moved like those of any other model.
#pragma once

#include <memory>

#include "ir/graph.hpp"
#include "mnn/file/record.hpp"

namespace tomnn {

// The data of an op's parameter table, whichever file it is in.
class StoredData {
 public:
  StoredData(const Record& op, const std::shared_ptr<const File>& external);

  // `part` counts from 1. A part that the .weight file lacks is the field's; null when that is empty too.
  ConstantPtr read(Element element, size_t part, const Record& table, const char* field) const;

 private:
  const std::shared_ptr<const File>& external_;
  Ints offsetAndSizes_;
};

// A Constant or a convolution node in `scratch` that says all that the op's parameter table does. Null for any other
// op, and for weights that are quantised, sparse or not of the size that the table implies. `external` may be null.
const Node* weightedNodeOf(const Record& op, const std::shared_ptr<const File>& external, Graph& scratch);

}  // namespace tomnn
