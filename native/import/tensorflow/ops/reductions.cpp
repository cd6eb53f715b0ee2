// Reductions, running sums and rankings.
#include <algorithm>
#include "import/tensorflow/table.hpp"
#include "import/tensorflow/tensors.hpp"
#include "ops/builders/scans.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::tensorflow {
namespace {

Value* reduce(TfNode& node, Builder& build, const OpDef& op, Value* x) {
  Ints axes = node.intsInput(1);
  for (int64_t& axis : axes) axis = x->type.hasRank() ? checkedAxis(axis, x->type.rank()) : axis;
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return build.reduce(op, x, axes, node.flag("keep_dims"));
}

template <const OpDef& op>
Value* importReduce(TfNode& node, Builder& build) {
  return reduce(node, build, op, node.input(0));
}

// By counting, which is right over an empty axis too.
Value* importAny(TfNode& node, Builder& build) {
  return build.greater(reduce(node, build, op::ReduceSum, build.cast(node.input(0), Element::I32)), 0);
}

Value* importAll(TfNode& node, Builder& build) {
  return build.equal(reduce(node, build, op::ReduceSum, build.cast(build.unary(op::Not, node.input(0)), Element::I32)),
                     0);
}

Value* importEuclideanNorm(TfNode& node, Builder& build) {
  return build.unary(op::Sqrt, reduce(node, build, op::ReduceSum, build.mul(node.input(0), node.input(0))));
}

Value* importL2Loss(TfNode& node, Builder& build) {
  Value* x = build.reshapeKeeping(node.input(0), {-1});
  return build.mul(build.reduce(op::ReduceSum, build.mul(x, x), {0}, false), 0.5F);
}

template <const OpDef& op>
Value* importArg(TfNode& node, Builder& build) {
  Value* x = node.input(0);
  if (x->type.element == Element::Bool) x = build.cast(x, Element::I32);
  return build.cast(build.apply(op, {x}, {{attr::axis, node.intInput(1)}}), node.element("output_type", kInt64));
}

Value* importCumsum(TfNode& node, Builder& build) {
  const int64_t axis = node.intInput(1);
  const bool isReversed = node.flag("reverse");
  Value* x = isReversed ? build.reverse(node.input(0), axis) : node.input(0);
  const bool isProduct = node.op() == "Cumprod";
  const bool isLogarithm = node.op() == "CumulativeLogsumexp";
  Value* sums = isProduct     ? compose::cumulative(build, x, axis, op::Mul)
                : isLogarithm ? compose::cumulative(build, x, axis,
                                                    [&](Value* a, Value* b) { return compose::logAddExp(build, a, b); })
                              : build.apply(op::CumSum, {x}, {{attr::axis, axis}});
  if (node.flag("exclusive")) {
    Ints pads(2 * x->type.dims().size(), 0);
    pads[static_cast<size_t>(checkedAxis(axis, x->type.rank()))] = 1;
    sums = build.slice(build.pad(sums, {build.ints(pads)},
                                 isLogarithm ? -kLargestFloat
                                 : isProduct ? 1.0F
                                             : 0.0F),
                       axis, 0, -1);
  }
  return isReversed ? build.reverse(sums, axis) : sums;
}

Items importTopK(TfNode& node, Builder& build) {
  node.ignore({"sorted"});
  Value* count = build.scalar(Element::I64, node.op() == "TopK" ? Operand(node.integer("k")) : node.input(1, 0));
  const Values top = build.topK(node.input(0), count, -1, true);
  return {top[0], build.cast(top[1], node.element("index_type", kInt32))};
}

Value* importNthElement(TfNode& node, Builder& build) {
  Value* place = build.cast(node.input(1, 0), Element::I64);
  return build.gather(build.topK(node.input(0), build.add(place, 1), -1, node.flag("reverse"))[0], place, -1);
}

}  // namespace

OpRows reductionOps() {
  constexpr std::string_view kAxes = "With constant axes.";
  return {
      {"Sum", importReduce<op::ReduceSum>, kAxes},
      {"Mean", importReduce<op::ReduceMean>, kAxes},
      {"Prod", importReduce<op::ReduceProd>, kAxes},
      {"Min", importReduce<op::ReduceMin>, kAxes},
      {"Max", importReduce<op::ReduceMax>, kAxes},
      {"Any", importAny, kAxes},
      {"All", importAll, kAxes},
      {"EuclideanNorm", importEuclideanNorm, kAxes},
      {"L2Loss", importL2Loss},
      {"ArgMin", importArg<op::ArgMin>, kAxes},
      {"ArgMax", importArg<op::ArgMax>, kAxes},
      {"Cumsum Cumprod CumulativeLogsumexp", importCumsum, kAxes},
      {"TopK TopKV2", importTopK, outputs("values indices")},
      {"NthElement", importNthElement},
  };
}

}  // namespace tomnn::tensorflow
