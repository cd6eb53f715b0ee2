// silu(x)  ->  x * sigmoid(x);  rmsNorm(x)  ->  x * rsqrt(mean(x * x) + epsilon)
// For a `targetVersion` that lacks them. Such a runtime would skip the one, and compute a LayerNorm for the other.
// What cannot be composed is left for the writer to refuse.
#include <numeric>

#include "mnn/file/op_record.hpp"
#include "mnn/lower/runtime_ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn {
namespace {

Value* composedRmsNorm(const Node& node, Builder& build) {
  const Record op = recordOf(node);
  const Record& norm = *op.child("main");
  Ints axes(norm.ints("axis").size());
  std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  // The runtime applies these two only together.
  const ConstantPtr beta = norm.numbers("beta");
  const ConstantPtr gamma = beta ? norm.numbers("gamma") : nullptr;
  // The shape of a scale over several axes is not in a file, and a packed operand is normalised in another way.
  if (norm.integer("useRMSNorm") == 0 || axes.empty() || norm.ints("axis") != axes || norm.integer("group") > 1 ||
      (gamma && gamma->dims().size() != axes.size()) || norm.has("external") ||
      op.member("defaultDimentionFormat") == "NC4HW4") {
    return nullptr;
  }
  Value* x = node.operand(0);
  Value* mean = applyAlike(mnn_op::Reduction, {floatUnary("SQUARE", x, build)},
                           {{"operation", "MEAN"}, {"dim", axes}, {"keepDims", true}}, build);
  for (size_t i = 0; mean->type.hasRank() && i < std::min(axes.size(), mean->type.dims().size()); ++i)
    mean->type.shape->rbegin()[static_cast<ptrdiff_t>(i)] = 1;
  Value* shifted = floatBinary("ADD", mean, build.scalar(Element::F32, norm.real("epsilon")), build);
  Value* result = floatBinary("MUL", x, floatUnary("RSQRT", shifted, build), build);
  if (!gamma) return result;
  result = floatBinary("MUL", result, build.constant(gamma), build);
  return recipe::isSplat(*beta, 0) ? result : floatBinary("ADD", result, build.constant(beta), build);
}

}  // namespace

bool composeNewerOps(Node& node, Rewriter& rewriter) {
  const auto lacks = [&](const Availability& feature) { return !targetOf(rewriter.options()).has(feature); };
  if (node.operands().size() != 1 || node.results().size() != 1) return false;
  Value* x = node.operand(0);
  Value* composed = nullptr;
  if (node.is(mnn_op::UnaryOp) && lacks(feature::kSilu) && parametersOf(node).member("opType") == "SILU")
    composed = floatBinary("MUL", x, floatUnary("SIGMOID", x, rewriter), rewriter);
  if (node.is(mnn_op::LayerNorm) && lacks(feature::kRmsNorm)) composed = composedRmsNorm(node, rewriter);
  return composed != nullptr && replaceInPlace(node, composed, rewriter);
}

}  // namespace tomnn
