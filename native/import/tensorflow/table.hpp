// The ops that the TensorFlow importer reads.
#pragma once

#include <string_view>

#include "import/common/op_table.hpp"
#include "import/tensorflow/node.hpp"

namespace tomnn::tensorflow {

struct OpTraits {
  // The names of the outputs, where there are several: functions refer to them so.
  std::string_view outputs = {};
  // The importer is called even when an input could not be computed.
  bool passesFaults = false;
};

constexpr OpTraits outputs(std::string_view names) { return {names}; }
inline constexpr OpTraits kPassesFaults{.passesFaults = true};

using Table = OpTable<TfNode, Items, OpTraits>;
using OpRow = Table::Row;
using OpRows = Table::Rows;

const Table& opTable();
std::vector<ListedOp> listOps();
// Says why an unknown op is not supported.
[[noreturn]] void refuseOp(const NodeDef& node);

OpRows arithmeticOps();
OpRows arrayOps();
OpRows colorOps();
OpRows complexOps();
OpRows convolutionOps();
OpRows matrixOps();
OpRows warpOps();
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

// An op on real numbers, applied to complex ones. Empty when no input is complex, or the op has no such form.
std::optional<Items> applyToComplex(const OpRow& row, TfNode& node, Builder& build);
// What an op of Grappler's does after its layer: its `fused_ops`, with the inputs from `next` on.
Value* applyFused(TfNode& node, Builder& build, Value* y, size_t next);

// Fails if the node has an attribute that was not read.
Items applyRow(const OpRow& row, TfNode& node, Builder& build);

}  // namespace tomnn::tensorflow
