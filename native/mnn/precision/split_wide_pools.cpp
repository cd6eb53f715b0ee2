// average(x) over a wide window  ->  average over its columns, of the averages over its rows
// In fp16 the runtime adds a window's elements to one half, which stops growing: a mean of 112 by 112 is 50% off.
#include <algorithm>

#include "mnn/ops/ops.hpp"
#include "mnn/precision/pools.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// A sum of this many halves is about 0.2% off.
constexpr int64_t kMostTerms = 400;

// Its height and width; empty when they are open.
std::optional<Ints> windowOf(const Node& pool) {
  if (!pool.attributes.flag("isGlobal"))
    return Ints{pool.attributes.integer("kernelY"), pool.attributes.integer("kernelX")};
  const Type& x = pool.operand(0)->type;
  return x.hasRank() ? toNumbers({x.dim(2), x.dim(3)}) : std::nullopt;
}

bool isPadded(const Node& pool) {
  const Attributes& attributes = pool.attributes;
  return attributes.has("pads") || attributes.flag("padX") || attributes.flag("padY") ||
         attributes.text("padType") == "SAME";
}

}  // namespace

bool sumsTooManyTerms(const Node& node) {
  if (!node.is(mnn_op::Pooling) || node.attributes.text("type") != "AVEPOOL") return false;
  const std::optional<Ints> window = windowOf(node);
  return !window || (*window)[0] * (*window)[1] > kMostTerms;
}

bool splitWidePools(Node& node, Rewriter& rewriter) {
  if (!sumsTooManyTerms(node) || isPadded(node)) return false;
  const std::optional<Ints> window = windowOf(node);
  if (!window || std::ranges::min(*window) == 1) return false;
  const bool isGlobal = node.attributes.flag("isGlobal");
  const Attributes ofRows{{"type", "AVEPOOL"},
                          {"kernelY", 1},
                          {"kernelX", (*window)[1]},
                          {"strideY", 1},
                          {"strideX", isGlobal ? 1 : node.attributes.integer("strideX")},
                          {"padType", "VALID"}};
  Attributes ofColumns = node.attributes;
  if (!isGlobal) {
    ofColumns.set({"kernelX", 1});
    ofColumns.set({"strideX", 1});
  }
  Type rows = node.result()->type;
  rows.shape.value()[2] = node.operand(0)->type.dim(2);
  Value* x = rewriter.createTyped(mnn_op::Pooling, node.operands(), ofRows, {rows}).result();
  return rewriter.replace(node, rewriter.createTyped(mnn_op::Pooling, {x}, ofColumns, {node.result()->type}).results());
}

}  // namespace tomnn
