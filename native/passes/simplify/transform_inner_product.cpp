// matMul(x, w) + b  ->  conv(x as [n, k, h, w], w as [m, k, 1, 1], b), back in x's form
// The runtime packs a convolution's constant weights once, and a MatMul's on every run; only a convolution's can be
// compressed. Up to rank 4 the change of form is transposes and added axes, which bake no size in.
#include <algorithm>

#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// As `optimizePrefer`. Each convolution packs a copy of its weights when it is loaded, and holds them transposed.
constexpr int kSmallest = 1;

// The runtime packs a batch of images in three copies, and rows in one. This reshape has baked the sizes in already.
bool isBatchOfWindows(const Value* x) {
  const Node* reshape = x->producedBy(op::Reshape);
  const std::optional<Ints> target = reshape != nullptr ? intsOf(reshape->operand(1)) : std::nullopt;
  return target && target->size() > 2 && target->front() > 1 && std::ranges::min(*target) > 0;
}

Value* multiplyAsImage(Value* x, Value* weights, Value* bias, Rewriter& build) {
  const auto convolve = [&](Value* image) { return build.conv(image, weights, bias, Window::plain(2)); };
  const int64_t rank = x->type.rank();
  if (rank == 1) return build.squeeze(convolve(build.unsqueeze(x, {0, 2, 3})), {0, 2, 3});
  if (rank > 4 || isBatchOfWindows(x)) {
    Value* rows = convolve(build.reshape(x, {-1, build.dim(weights, 1), 1, 1}));
    return build.reshape(rows, {build.shapeOf(x, 0, rank - 1), build.dim(weights, 0)});
  }
  // An int8 layer must fit a GPU's image, whose width is shared with the channels. So there the rows go down it.
  const Ints added = rank == 2 ? Ints{2, 3} : rank == 3 ? Ints{build.options().int8 ? 3 : 2} : Ints{};
  return build.moveAxis(build.squeeze(convolve(build.unsqueeze(build.moveAxis(x, -1, 1), added)), added), 1, -1);
}

}  // namespace

bool transformInnerProduct(Node& node, Rewriter& rewriter) {
  const Options& options = rewriter.options();
  if (!node.is(op::MatMul) || !options.convertMatmulToConv) return false;
  if (options.optimizePrefer == kSmallest && !node.operand(1)->hasOneUse()) return false;
  Value* x = node.operand(0);
  const ConstantPtr matrix = node.operand(1)->constant();
  if (!matrix || !isFloat(matrix->element()) || matrix->count() == 0 || x->constant() || !x->type.hasRank())
    return false;
  const Ints& dims = matrix->dims();
  if (dims.size() < 2 || std::ssize(dims) > std::max<int64_t>(x->type.rank(), 2)) return false;
  const int64_t depth = dims[dims.size() - 2];
  const int64_t width = dims.back();
  if (depth * width != matrix->count()) return false;

  Node* add = soleReader(node.result(), op::Add);
  const std::optional<WithConstant> terms = add != nullptr ? splitConstant(*add) : std::nullopt;
  const ConstantPtr bias = terms ? alongAxis(terms->constant, node.result()->type, -1) : nullptr;
  const ConstantPtr weights =
      recipe::reshaped(recipe::transposed(recipe::reshaped(matrix, {depth, width}), {1, 0}), {width, depth, 1, 1});
  Value* product = multiplyAsImage(x, rewriter.constant(weights), bias ? rewriter.constant(bias) : nullptr, rewriter);
  return rewriter.replace(bias ? *add : node, product);
}

}  // namespace tomnn
