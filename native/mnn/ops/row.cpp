#include "mnn/ops/row.hpp"

#include <unordered_map>

#include "mnn/ops/ops.hpp"
#include "ops/custom.hpp"

namespace tomnn {

const RuntimeOp& rowOf(std::string_view type) {
  using enum RuntimeOp::Layouts;
  using enum RuntimeOp::Work;
  using namespace shape_rule;  // NOLINT(google-build-using-namespace): the rows name all of them.
#define TOMNN_ROW(op, table, fewest, most, ...) {#op, {.def = &mnn_op::op, __VA_ARGS__}},
#define TOMNN_OPAQUE_ROW(op, table, fewest, most, ...) {#op, {.def = &mnn_op::op, .isOpaque = true, __VA_ARGS__}},
  static const std::unordered_map<std::string_view, RuntimeOp> kRows{
      // Importers make this op, so it is defined where they can see it.
      {"Extra", {.def = &mnn_op::Extra, .isOpaque = true, .mayLackTable = true, .gives = "unknown"}},
      TOMNN_MNN_OPS(TOMNN_ROW) TOMNN_OPAQUE_MNN_OPS(TOMNN_OPAQUE_ROW)};
#undef TOMNN_ROW
#undef TOMNN_OPAQUE_ROW
  static const OpDef kNameless{.name = {}, .maxOperands = OpDef::kMany};
  static const RuntimeOp kBlank{.def = &kNameless, .isOpaque = true};
  const auto found = kRows.find(type);
  return found != kRows.end() ? found->second : kBlank;
}

const RuntimeOp& rowOf(const OpDef& op) { return rowOf(op.isMnn() ? opTypeOf(op) : ""); }

}  // namespace tomnn
