// gelu(x)  ->  x / (1 + exp(-x * p(x * x))), after a wide layer
// In float32 a CPU's exact GELU calls erf for each element, which takes as long as a narrow layer itself. These
// nine SIMD ops take a sixth of that on a trained model's values. fp16 and the GPUs have a fast kernel, so a file
// for them keeps it, and so does one in int8, where GELU is a table.
#include "mnn/lower/runtime_ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// The minimax fit of GELU itself, within 5e-6, by p(t) = (kNumerator / (t + kPole) - kShift)^2 + kLeast. That stays
// between 1.5 and 5.5, so a square that overflows still gives 0 or x.
constexpr double kNumerator = 37.5998781;
constexpr double kPole = 27.6753965;
constexpr double kShift = 2.10170070;
constexpr double kLeast = 1.04343233;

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
  Value* quotient = rewriter.div(kNumerator, rewriter.add(rewriter.mul(x, x), kPole));
  Value* square = floatBinary("SquaredDifference", quotient, rewriter.scalar(Element::F32, kShift), rewriter);
  // Not Sigmoid, whose fp16 kernel only estimates the reciprocal.
  Value* power = rewriter.unary(op::Exp, rewriter.mul(rewriter.sub(-kLeast, square), x));
  return rewriter.replace(node, rewriter.div(x, rewriter.add(power, 1)));
}

}  // namespace tomnn
