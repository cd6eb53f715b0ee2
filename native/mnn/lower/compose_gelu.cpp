// gelu(x)  ->  x / (1 + exp(-x * p(x * x))), after a wide layer
// In float32 a CPU's exact GELU calls erf for each element, which takes as long as a narrow layer itself. These
// thirteen SIMD ops take a fifth of that on a trained model's values. fp16 and the GPUs have a fast kernel, so a file
// for them keeps it, and so does one in int8, where GELU is a table.
#include <array>

#include "mnn/target/target.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// The minimax fit of GELU itself, within 3e-6, by a monic quartic in t = (kScale x)^2. The scale keeps every
// coefficient in fp16's range. p grows without bound, so an overflow still gives 0 or x.
constexpr double kScale = 0.196669903;
constexpr std::array kCoefficients{-1.05696634, -0.166916579, 1.88571267};
constexpr double kConstantTerm = 1.59565627;

bool followsWideLayer(const Value* x) {
  // A layer's packed result then has no filler channels, and one that is all in GELU's tail is not to be expected.
  constexpr int64_t kFewestChannels = 64;
  if (x->producedBy(op::Conv) == nullptr || !x->type.hasRank()) return false;
  const Dim channels = x->type.dim(1);
  return channels.isStatic() && channels.value() >= kFewestChannels && channels.value() % kWidestBlock == 0;
}

bool isForFloat32Cpu(const Options& options) {
  return (targetOf(options).backends & kCpu) != 0 && options.precision != "low" && !options.int8;
}

}  // namespace

bool composeGelu(Node& node, Rewriter& rewriter) {
  const Options& options = rewriter.options();
  if (!node.is(op::Gelu) || !followsWideLayer(node.operand(0))) return false;
  if (options.useGeluApproximation || options.forTraining || !isForFloat32Cpu(options)) return false;
  Value* x = node.operand(0);
  Value* scaled = rewriter.mul(x, kScale);
  Value* t = rewriter.mul(scaled, scaled);
  Value* terms = t;
  for (const double coefficient : kCoefficients) terms = rewriter.mul(rewriter.add(terms, coefficient), t);
  // Not Sigmoid, whose fp16 kernel only estimates the reciprocal.
  Value* power = rewriter.unary(op::Exp, rewriter.mul(rewriter.sub(-kConstantTerm, terms), x));
  return rewriter.replace(node, rewriter.div(x, rewriter.add(power, 1)));
}

}  // namespace tomnn
