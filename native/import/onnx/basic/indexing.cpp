// Ops that move elements by indexes.
#include "ops/builders/indexing.hpp"
#include "import/onnx/table.hpp"
#include "ops/builders/arithmetic.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::onnx {
namespace {

using compose::axisRange;

template <const OpDef& op>
Value* importGather(OnnxNode& node, Builder& build) {
  return build.apply(op, {node.input(0), node.input(1)}, {{attr::axis, node.integer("axis", 0)}});
}

// Each index tuple gets its own position along the batch axes put in front.
Value* importGatherND(OnnxNode& node, Builder& build) {
  Value* indexes = node.input(1);
  const int64_t batchAxes = node.integer("batch_dims", 0);
  if (batchAxes == 0) return build.apply(op::GatherND, {node.input(0), indexes});
  const int64_t rank = indexes->type.rank();
  require(batchAxes > 0 && batchAxes < rank, batchAxes, " batch axes do not fit ", describe(indexes->type));
  Values columns;
  for (int64_t axis = 0; axis < batchAxes; ++axis) {
    Value* positions = build.unsqueeze(build.iota(build.dim(indexes, axis)), axisRange(1, rank - axis));
    columns.push_back(build.expand(positions, {build.shapeOf(indexes, 0, rank - 1), 1}));
  }
  columns.push_back(build.cast(indexes, Element::I64));
  return build.apply(op::GatherND, {node.input(0), build.concat(columns, rank - 1)});
}

// A mean counts the element that was there too.
Value* scattered(OnnxNode& node, Builder& build, const OpDef& op, Attributes attributes) {
  const std::string name = node.text("reduction", "none");
  if (!isAmong(name, {"none", "add", "mul", "min", "max", "mean"})) node.refuse("reduction");
  attributes.set({attr::reduction, name == "mean" ? std::string("add") : name});
  Value* y = build.apply(op, node.inputs(), attributes);
  if (name != "mean") return y;
  const auto ones = [&](size_t index) { return build.fill({build.shapeOf(node.input(index))}, y->type.element, 1); };
  Value* counts = build.apply(op, {ones(0), node.input(1), ones(2)}, attributes);
  return isFloat(y->type.element) ? build.div(y, counts) : compose::floorDivide(build, y, counts);
}

Value* importScatterND(OnnxNode& node, Builder& build) { return scattered(node, build, op::ScatterND, {}); }

Value* importScatterElements(OnnxNode& node, Builder& build) {
  return scattered(node, build, op::ScatterElements, {{attr::axis, node.integer("axis", 0)}});
}

Value* importNonZero(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  if (x->type.shape == Dims{}) x = build.unsqueeze(x, {0});
  return build.transpose(build.unary(op::NonZero, x), {1, 0});
}

Value* importCompress(OnnxNode& node, Builder& build) {
  Value* x = node.has("axis") ? node.input(0) : build.reshapeKeeping(node.input(0), {-1});
  return build.gather(x, compose::placesOf(build, node.input(1)), node.integer("axis", 0));
}

Value* importOneHot(OnnxNode& node, Builder& build) {
  Value* indexes = build.cast(node.input(0), Element::I64);
  Value* depth = build.cast(compose::toScalar(build, node.input(1)), Element::I64);
  Value* values = build.reshape(node.input(2), {2});
  const int64_t rank = indexes->type.rank() + 1;
  const int64_t axis = checkedAxis(node.integer("axis", -1), rank);
  Value* classes = build.unsqueeze(build.iota(depth), axisRange(1, rank - axis));
  Value* isOn = build.equal(build.unsqueeze(compose::wrapNegative(build, indexes, depth), {axis}), classes);
  node.setOutputType(0, node.inputType(2));
  return build.select(isOn, build.gather(values, 1, 0), build.gather(values, 0, 0));
}

Value* importReverseSequence(OnnxNode& node, Builder& build) {
  const int64_t timeAxis = node.integer("time_axis", 0);
  const int64_t batchAxis = node.integer("batch_axis", 1);
  require((timeAxis == 0 && batchAxis == 1) || (timeAxis == 1 && batchAxis == 0), "the axes must be 0 and 1");
  Value* x = node.input(0);
  Value* times = build.unsqueeze(build.iota(build.dim(x, timeAxis)), {batchAxis});
  Value* items = build.unsqueeze(build.iota(build.dim(x, batchAxis)), {timeAxis});
  Value* mirrored = build.sub(build.sub(build.unsqueeze(build.list({node.input(1)}), {timeAxis}), 1), times);
  Value* sources = build.select(build.less(mirrored, 0), times, mirrored);
  Value* rows = build.add(build.mul(timeAxis == 0 ? sources : items, build.dim(x, 1)), timeAxis == 0 ? items : sources);
  Value* merged = build.reshape(x, {compose::countOf(build, x, 0, 2), build.shapeOf(x, 2, x->type.rank())});
  return build.gather(merged, rows, 0);
}

}  // namespace

OpRows indexingOps() {
  return {
      {"Gather", importGather<op::Gather>},
      {"GatherElements", importGather<op::GatherElements>, Since{11}},
      {"GatherND", importGatherND, Since{11}},
      {"Scatter", importScatterElements, Since{9}},
      {"ScatterElements", importScatterElements, Since{11}},
      {"ScatterND", importScatterND, Since{11}},
      {"NonZero", importNonZero, Since{9}},
      {"Compress", importCompress, Since{9}},
      {"OneHot", importOneHot, Since{9}},
      {"ReverseSequence", importReverseSequence, Since{10}},
  };
}

}  // namespace tomnn::onnx
