#include "mnn/ops/shapes.hpp"

#include <algorithm>

#include "mnn/file/op_record.hpp"
#include "mnn/ops/ops.hpp"
#include "ops/inference.hpp"
#include "ops/ops.hpp"
#include "ops/window.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"

namespace tomnn {
namespace shape_rule {
namespace {

const Dims& dimsOf(const Node& node, size_t operand = 0) { return node.operand(operand)->type.dims(); }
// As floats, since a graph that was read does not know its elements.
Type dataOf(const Node& node, size_t operand = 0) { return node.operand(operand)->type.withElement(Element::F32); }
bool isChannelsLast(const Value* value) { return value->layout == Layout::NHWC; }
bool isImage(const Value* value) { return value->type.rank() == 4 && !isChannelsLast(value); }

Shape asNeutral(const OpDef& neutral, const Node& node, const Types& operands, const Attributes& attributes = {}) {
  std::vector<const Type*> types;
  for (const Type& type : operands) types.push_back(&type);
  return neutral.infer({node, attributes, types, Constants(types.size())}).front().shape;
}

// The table's list, or else a constant second operand. Empty when it is computed.
std::optional<Ints> listOf(const Node& node, const char* field) {
  if (node.operands().size() == 1) return parametersOf(node).ints(field);
  const Type& list = node.operand(1)->type;
  return list.contents && !parametersOf(node).numbers(field) ? toNumbers(*list.contents) : std::nullopt;
}

// As a Window has them. Empty for a list of another length.
Ints padsOf(const Record& table) {
  const Ints pads = table.ints("pads");
  if (pads.empty()) return {table.integer("padY"), table.integer("padX"), table.integer("padY"), table.integer("padX")};
  return pads.size() == 4 ? pads : Ints();
}

Ints stridesOf(const Record& table) {
  const Ints strides{table.integer("strideY"), table.integer("strideX")};
  require(std::ranges::min(strides) > 0, "its strides cannot be ", strides);
  return strides;
}

}  // namespace

Shape same(const Node& node) { return dimsOf(node); }

Shape broadcasted(const Node& node) {
  Shape shape = dimsOf(node);
  for (const Value* operand : node.operands()) shape = broadcast(shape, operand->type.shape);
  return shape;
}

Shape converted(const Node& node) {
  Dims dims = dimsOf(node);
  const bool fromLast = isChannelsLast(node.operand(0));
  if (fromLast == isChannelsLast(node.result()) || dims.size() == 2) return dims;
  if (dims.size() != 4) return {};
  std::rotate(dims.begin() + 1, fromLast ? dims.end() - 1 : dims.begin() + 2, dims.end());
  return dims;
}

Shape convolved(const Node& node) {
  const Record common = parametersOf(node).nested("common");
  const Ints pads = common.member("padMode") == "CAFFE" ? padsOf(common) : Ints(4, 0);
  if (node.operands().size() > 1 || !isImage(node.operand(0)) || pads.empty()) return {};
  const Dims& x = dimsOf(node);
  const int64_t channels =
      node.is(mnn_op::Convolution) && common.integer("group") == 1 ? common.integer("inputCount") : 0;
  require(channels <= 0 || !conflict(x[1], channels), "the input has ", x[1].value(),
          " channels, and the weights are for ", channels);
  const Window window{stridesOf(common),
                      {common.integer("dilateY"), common.integer("dilateX")},
                      pads,
                      common.member("padMode") == "SAME"};
  return Dims{x[0], common.integer("outputCount"), window.resultSize(0, x[2], common.integer("kernelY")),
              window.resultSize(1, x[3], common.integer("kernelX"))};
}

Shape pooled(const Node& node) {
  const Record pool = parametersOf(node);
  const Ints pads = padsOf(pool);
  if (!isImage(node.operand(0)) || pads.empty()) return {};
  const auto sizeAlong = [&](size_t axis, const char* kernel) -> Dim {
    const Dim& given = dimsOf(node)[2 + axis];
    if (pool.integer("isGlobal") != 0) return 1;
    if (!given.isStatic()) return Dim::unknown();
    const int64_t size = given.value() + pads[axis] + pads[2 + axis];
    if (pool.member("padType") == "SAME") return ceilDiv(size, stridesOf(pool)[axis]);
    const int64_t slack = std::max<int64_t>(size - pool.integer(kernel), 0);
    const bool roundsUp = pool.member("padType") == "CAFFE" && pool.integer("ceilModel") != 0;
    return 1 + (roundsUp ? ceilDiv(slack, stridesOf(pool)[axis]) : slack / stridesOf(pool)[axis]);
  };
  return Dims{dimsOf(node)[0], dimsOf(node)[1], sizeAlong(0, "kernelY"), sizeAlong(1, "kernelX")};
}

Shape reshaped(const Node& node) {
  const std::optional<Ints> target = listOf(node, "dims");
  if (!target || (node.operand(0)->layout == Layout::NC4HW4 && parametersOf(node).member("dimType") == "NHWC"))
    return {};
  const bool takesZeros = node.operands().size() > 1 && isChannelsLast(node.operand(1));
  return asNeutral(op::Reshape, node, {dataOf(node), {Element::I64, Dims{std::ssize(*target)}, toDims(*target)}},
                   {{attr::allowZero, takesZeros}});
}

Shape permuted(const Node& node) {
  const Ints order = listOf(node, "dims").value_or(Ints());
  return order.empty() ? Shape() : asNeutral(op::Transpose, node, {dataOf(node)}, {{attr::perm, order}});
}

Shape squeezed(const Node& node) {
  const Ints axes = listOf(node, "squeezeDims").value_or(Ints());
  if (axes.empty()) return {};
  return asNeutral(node.is(mnn_op::Squeeze) ? op::Squeeze : op::Unsqueeze, node, {dataOf(node)}, {{attr::axes, axes}});
}

Shape joined(const Node& node) {
  Types parts;
  for (size_t i = 0; i < node.operands().size(); ++i) {
    // The runtime passes over an empty part, whatever its shape.
    if (dataOf(node, i).count() != 0) parts.push_back(dataOf(node, i));
  }
  return parts.empty() ? Shape()
                       : asNeutral(op::Concat, node, parts, {{attr::axis, parametersOf(node).integer("axis")}});
}

Shape reduced(const Node& node) {
  Ints axes = listOf(node, "dim").value_or(Ints());
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  const bool keepsDims = parametersOf(node).integer("keepDims") != 0;
  if (axes.empty()) return {};
  return asNeutral(op::ReduceSum, node, {dataOf(node)}, {{attr::axes, axes}, {attr::keepDims, keepsDims}});
}

Shape gathered(const Node& node) {
  const Shape axis = node.operands().size() > 2 ? node.operand(2)->type.contents : Dims{0};
  if (!axis || axis->size() != 1 || !axis->front().isStatic()) return {};
  return asNeutral(op::Gather, node, {dataOf(node), node.operand(1)->type.withElement(Element::I64)},
                   {{attr::axis, axis->front().value()}});
}

Shape multiplied(const Node& node) {
  Types matrices{dataOf(node, 0), dataOf(node, 1)};
  for (size_t i = 0; i < 2; ++i) {
    if (!matrices[i].hasRank() || matrices[i].rank() < 2) return {};
    if (parametersOf(node).integer(i == 0 ? "transposeA" : "transposeB") != 0)
      std::iter_swap(matrices[i].shape->rbegin(), matrices[i].shape->rbegin() + 1);
  }
  return asNeutral(op::MatMul, node, matrices);
}

}  // namespace shape_rule

namespace {

shape_rule::Shape shapeByRule(const Node& node) {
  shape_rule::Rule* rule = rowOf(*node.op).shape;
  return rule != nullptr && node.operand(0)->type.hasRank() ? rule(node) : std::nullopt;
}

// A file says that an input's rank is open by giving no sizes, and some that its batch is by giving 0.
bool isDeclaredVaguely(const Value* value) {
  const Type& type = value->type;
  return value->producer() == nullptr && type.hasRank() && (type.rank() == 0 || std::ranges::count(type.dims(), 0) > 0);
}

}  // namespace

void checkShapeRule(const Node& node) {
  if (node.results().empty() || node.parent()->graph().stored) return;
  const Type expected{node.result()->type.element, shapeByRule(node)};
  require(compatible(expected, node.result()->type), "a result is ", describe(node.result()->type), " but should be ",
          describe(expected));
}

void inferShapes(Graph& graph) {
  const auto isSize = [](const Dim& dim) { return !dim.isStatic() || (dim.value() >= 0 && dim.value() <= INT32_MAX); };
  for (const Node* node : allNodes(graph.main())) {
    if (std::ranges::any_of(node->operands(), isDeclaredVaguely)) continue;
    try {
      const shape_rule::Shape shape = shapeByRule(*node);
      if (shape && shape->size() <= limits::kRuntimeRank && std::ranges::all_of(*shape, isSize))
        node->result()->type.shape = shape;
    } catch (const Failure& failure) {
      graph.remark({.code = Code::InvalidGraph,
                    .message = cat("At the sizes that the model declares, ", failure.diagnostics.front().message, "."),
                    .hint = "It cannot run unless the app resizes its inputs to sizes that fit.",
                    .severity = Severity::Warning},
                   node->origins);
      return;
    }
  }
}

}  // namespace tomnn
