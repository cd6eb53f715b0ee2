// Ops that select from their input, and Det.
#include "import/onnx/table.hpp"
#include "ops/builders/matrices.hpp"
#include "ops/builders/unique.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::onnx {
namespace {

Value* cornersOfCentres(Builder& build, Value* boxes) {
  Value* centres = build.slice(boxes, 2, 0, 2);
  Value* halves = build.mul(build.slice(boxes, 2, 2, kEnd), 0.5F);
  return build.concat({build.sub(centres, halves), build.add(centres, halves)}, 2);
}

Value* importNonMaxSuppression(OnnxNode& node, Builder& build) {
  const auto scalarInput = [&](size_t index, Element element, Operand fallback) {
    const bool given = node.hasInput(index) && node.input(index)->type.count() != 0;
    return given ? build.reshape(node.input(index), {}) : build.scalar(element, fallback);
  };
  Value* boxes = assumeRank(build, node.input(0), 3);
  if (node.flag("center_point_box")) boxes = cornersOfCentres(build, boxes);
  return build.apply(op::NonMaxSuppression,
                     {boxes, assumeRank(build, node.input(1), 3), scalarInput(2, Element::I64, 0),
                      scalarInput(3, Element::F32, 0), scalarInput(4, Element::F32, -kFloatInfinity)});
}

Values importUnique(OnnxNode& node, Builder& build) {
  Value* x = node.has("axis") ? node.input(0) : build.reshape(node.input(0), {-1});
  const int64_t axis = checkedAxis(node.integer("axis", 0), x->type.rank());
  const Distinct found = unique(build, x, axis, node.flag("sorted", true));
  return {found.values, found.firsts, found.inverse, found.counts};
}

Value* importDet(OnnxNode& node, Builder& build) { return compose::determinant(build, node.input(0)); }

}  // namespace

OpRows detectionOps() {
  return {
      {"Det", importDet, Since{11}},
      {"NonMaxSuppression", importNonMaxSuppression, Since{10}, "Needs the Module API."},
      {"Unique", importUnique, Since{11}, "Needs the Module API."},
  };
}

}  // namespace tomnn::onnx
