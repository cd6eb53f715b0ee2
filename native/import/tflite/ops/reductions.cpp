// Ops that combine or compare the elements along axes.
#include <set>

#include "import/tflite/table.hpp"
#include "ops/builders/activations.hpp"
#include "ops/builders/channels_last.hpp"
#include "ops/builders/normalization.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

// An axis may be listed twice. Booleans are reduced as integers.
template <const OpDef& op>
Value* importReduce(LiteNode& node, Builder& build) {
  Value* x = node.input(0);
  if (x->type.hasRank() && x->type.rank() == 0) return x;
  std::set<int64_t> axes;
  for (const int64_t axis : node.constantInts(1, "the axes"))
    axes.insert(x->type.hasRank() ? checkedAxis(axis, x->type.rank()) : axis);
  if (x->type.element == Element::Bool) x = build.cast(x, Element::I32);
  return build.reduce(op, x, {axes.begin(), axes.end()}, node.options("Reducer").flag("keep_dims"));
}

template <const OpDef& op>
Value* importArgExtreme(LiteNode& node, Builder& build) {
  Value* x = node.input(0);
  if (x->type.element == Element::Bool) x = build.cast(x, Element::I32);
  return build.apply(op, {x}, {{attr::axis, node.constantInt(1, "the axis")}});
}

Values importTopK(LiteNode& node, Builder& build) {
  Value* count = build.cast(compose::toScalar(build, node.input(1)), Element::I64);
  return build.topK(node.input(0), count, -1, true);
}

Value* importCumsum(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("Cumsum");
  Value* x = node.input(0);
  const int64_t axis = checkedAxis(node.constantInt(1, "the axis"), x->type.rank());
  if (options.flag("reverse")) x = build.reverse(x, axis);
  if (options.flag("exclusive")) x = build.slice(padAxis(build, x, axis, 1, 0, 0), axis, 0, -1);
  x = build.apply(op::CumSum, {x}, {{attr::axis, axis}});
  return options.flag("reverse") ? build.reverse(x, axis) : x;
}

Value* importSoftmax(LiteNode& node, Builder& build) {
  const float beta = node.options("Softmax").real("beta");
  return build.softmax(beta == 1 ? node.input(0) : build.mul(node.input(0), beta), -1);
}

Value* importLogSoftmax(LiteNode& node, Builder& build) { return compose::logSoftmax(build, node.input(0), -1); }

Value* importL2Normalization(LiteNode& node, Builder& build) {
  constexpr float kSmallestNorm = 1e-6F;
  Value* x = node.input(0);
  Value* norm = build.unary(op::Sqrt, build.reduce(op::ReduceSum, build.mul(x, x), {-1}, true));
  return activate(build, build.div(x, build.max(norm, kSmallestNorm)), node.options("L2Norm"));
}

Value* importLocalResponseNormalization(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("LocalResponseNormalization");
  const int64_t radius = options.integer("radius");
  require(radius >= 0, "the radius cannot be ", radius);
  Value* y =
      compose::localResponseNorm(build, compose::toChannelsFirst(build, node.input(0), 2),
                                 {radius, radius, options.real("bias"), options.real("alpha"), options.real("beta")});
  return compose::toChannelsLast(build, y, 2);
}

}  // namespace

OpRows reductionOps() {
  constexpr std::string_view kAxis = "With constant axes.";
  return {
      {"ARG_MAX", importArgExtreme<op::ArgMax>, kAxis},
      {"ARG_MIN", importArgExtreme<op::ArgMin>, kAxis},
      {"CUMSUM", importCumsum, kAxis},
      {"L2_NORMALIZATION", importL2Normalization},
      {"LOCAL_RESPONSE_NORMALIZATION", importLocalResponseNormalization},
      {"LOG_SOFTMAX", importLogSoftmax},
      {"MEAN", importReduce<op::ReduceMean>, kAxis},
      {"REDUCE_ALL", importReduce<op::ReduceMin>, kAxis},
      {"REDUCE_ANY", importReduce<op::ReduceMax>, kAxis},
      {"REDUCE_MAX", importReduce<op::ReduceMax>, kAxis},
      {"REDUCE_MIN", importReduce<op::ReduceMin>, kAxis},
      {"REDUCE_PROD", importReduce<op::ReduceProd>, kAxis},
      {"SOFTMAX", importSoftmax},
      {"SUM", importReduce<op::ReduceSum>, kAxis},
      {"TOPK_V2", importTopK},
  };
}

}  // namespace tomnn::tflite
