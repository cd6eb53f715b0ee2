// The ops that the TFLite importer reads: one row and one short function each.
#pragma once

#include "import/tflite/node.hpp"

namespace tomnn::tflite {

// A function that returns the operator's results.
class Importer {
 public:
  constexpr Importer(Value* (*function)(LiteNode&, Builder&)) : one_(function) {}
  constexpr Importer(Values (*function)(LiteNode&, Builder&)) : many_(function) {}
  constexpr Importer(Items (*function)(LiteNode&, Builder&)) : items_(function) {}
  // For an op that takes all the inputs as they are.
  constexpr Importer(const OpDef& op) : op_(&op) {}

  Items operator()(LiteNode& node, Builder& build) const;

 private:
  Value* (*one_)(LiteNode&, Builder&) = nullptr;
  Values (*many_)(LiteNode&, Builder&) = nullptr;
  Items (*items_)(LiteNode&, Builder&) = nullptr;
  const OpDef* op_ = nullptr;
};

enum class OpKind : uint8_t {
  Computes,
  // It only picks elements. So it keeps quantised values exact, and can be run on each part of complex ones.
  Moves,
  // Its results are those of other operators, or constants.
  Passes,
  // It reads the parts of complex inputs itself.
  Complex,
  // It is not one of TFLite's builtin ops.
  Custom,
};

// Integer results are cast to the types that the file declares, and quantised ones are rounded to their scales.
struct OpRow {
  std::string_view name;
  Importer import;
  OpKind kind = OpKind::Computes;
  // For the manual: what the op needs, or what is refused.
  std::string_view note = {};
};

using OpRows = std::vector<OpRow>;

// One for each file of ops/.
OpRows arithmeticOps();
OpRows castOps();
OpRows controlFlowOps();
OpRows detectionOps();
OpRows indexingOps();
OpRows layerOps();
OpRows mediaPipeOps();
OpRows movementOps();
OpRows recurrentOps();
OpRows reductionOps();

// Null for an op that is not supported.
const OpRow* findOp(const OpCode& code);

}  // namespace tomnn::tflite
