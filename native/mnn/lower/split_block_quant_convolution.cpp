// conv(x, w)  ->  conv(first channels of x, first block of w) + conv(next channels of x, next block of w) + ...
// With `splitBlockQuant`, for backends that take one scale for each output channel.
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// The input channels that share a scale in the file.
int64_t blockOf(const Constant& weights, const Options& options) {
  constexpr int64_t kBlockMultiple = 16;
  const int64_t channels = weights.dims()[1];
  const Encoding* encoding = weights.encoding();
  if (encoding != nullptr && encoding->kind == Encoding::Kind::Quantized)
    return encoding->scales->dims().size() > 1 ? channels / encoding->scales->dims()[1] : channels;
  const int64_t block = options.weightQuantBits != 0 && !options.fp16 ? options.weightQuantBlock : 0;
  return block > 0 && block % kBlockMultiple == 0 && channels % block == 0 ? block : channels;
}

}  // namespace

bool splitBlockQuantConvolution(Node& node, Rewriter& rewriter) {
  if (!rewriter.options().splitBlockQuant || !node.is(op::Conv) || node.get(attr::group) != 1) return false;
  const ConstantPtr weights = node.operand(1)->constant();
  if (!weights || weights->count() == 0) return false;
  const int64_t block = blockOf(*weights, rewriter.options());
  if (block == weights->dims()[1]) return false;
  Values operands = node.operands();
  Value* sum = nullptr;
  for (int64_t start = 0; start < weights->dims()[1]; start += block) {
    for (size_t i = 0; i < 2; ++i) operands[i] = rewriter.slice(node.operand(i), 1, start, start + block);
    Value* part = rewriter.apply(op::Conv, operands, node.attributes);
    sum = sum != nullptr ? rewriter.add(sum, part) : part;
    operands.resize(2);  // The first part has the bias.
  }
  return rewriter.replace(node, sum);
}

}  // namespace tomnn
