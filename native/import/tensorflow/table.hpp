// The ops that the TensorFlow importer reads: one row and one short function each.
#pragma once

#include <string_view>
#include <vector>

#include "import/tensorflow/node.hpp"

namespace tomnn::tensorflow {

// A function that returns the node's one output, or all of them.
class Importer {
 public:
  constexpr Importer(Value* (*function)(TfNode&, Builder&)) : one_(function) {}
  constexpr Importer(Items (*function)(TfNode&, Builder&)) : many_(function) {}

  Items operator()(TfNode& node, Builder& build) const {
    return one_ != nullptr ? Items{one_(node, build)} : many_(node, build);
  }

 private:
  Value* (*one_)(TfNode&, Builder&) = nullptr;
  Items (*many_)(TfNode&, Builder&) = nullptr;
};

struct OpRow {
  // One op, or several with spaces between them.
  std::string_view names;
  Importer import;
  // For the manual: what the op needs, or what is refused.
  std::string_view note = {};
  // The names of the outputs, where there are several: functions refer to them so.
  std::string_view outputs = {};
  // The importer is called even when an input could not be computed.
  bool passesFaults = false;
};

using OpRows = std::vector<OpRow>;

// Null for an unknown op.
const OpRow* findOp(std::string_view name);
// Says why an unknown op is not supported.
[[noreturn]] void refuseOp(const NodeDef& node);

OpRows arithmeticOps();
OpRows arrayOps();
OpRows convolutionOps();
OpRows functionOps();
OpRows imageOps();
OpRows indexingOps();
OpRows layerOps();
OpRows movementOps();
OpRows quantizationOps();
OpRows recurrentOps();
OpRows reductionOps();
OpRows signalOps();
OpRows sourceOps();

}  // namespace tomnn::tensorflow
