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
