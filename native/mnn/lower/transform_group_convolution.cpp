// conv(x, w) in g groups  ->  concat(conv(slice of x, slice of w), ...)
// The runtime ignores groups in a transposed convolution, with weights that are inputs, and in low-memory mode. With
// one input channel a group, repeating the channels gives a single depthwise convolution instead.

#include "mnn/lower/depthwise.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

bool transformGroupConvolution(Node& node, Rewriter& rewriter) {
  if (!isOneOf(node, {&op::Conv, &op::ConvTranspose}) || node.get(attr::group) == 1 || isDepthwise(node)) return false;
  if (rewriter.options().groupConvNative) {
    if (node.is(op::Conv) && node.operand(1)->constant()) return false;
    rewriter.remark(
        Severity::Note, Code::RuntimeLimit,
        "A grouped convolution is split despite groupConvNative: the runtime ignores the groups of one that "
        "is transposed or has computed weights.");
  }
  const int64_t groups = node.get(attr::group);
  const Ints weights = node.operand(1)->type.staticDims();
  const int64_t rows = weights[0] / groups;
  const int64_t inputs = node.is(op::Conv) ? weights[1] : rows;
  const int64_t outputs = node.is(op::Conv) ? rows : weights[1];
  Attributes attributes = node.attributes;
  Values operands = node.operands();
  if (inputs == 1) {
    attributes.set({attr::group, groups * outputs});
    operands[0] = rewriter.gather(operands[0], rewriter.div(rewriter.iota(groups * outputs), outputs), 1);
    operands[1] = rewriter.reshape(operands[1], {groups * outputs, 1, weights[2], weights[3]});
    return rewriter.replace(node, rewriter.apply(*node.op, operands, attributes));
  }
  attributes.remove(attr::group);
  Values parts;
  for (int64_t group = 0; group < groups; ++group) {
    const auto share = [&](size_t operand, int64_t axis, int64_t size) {
      operands[operand] = rewriter.slice(node.operand(operand), axis, group * size, (group + 1) * size);
    };
    share(0, 1, inputs);
    share(1, 0, rows);
    if (operands.size() > 2) share(2, 0, outputs);
    parts.push_back(rewriter.apply(*node.op, operands, attributes));
  }
  return rewriter.replace(node, rewriter.concat(parts, 1));
}

}  // namespace tomnn
