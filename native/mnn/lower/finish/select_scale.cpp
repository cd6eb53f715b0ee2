// x * s + t on a packed tensor, with one s and one t for each channel  ->  mnn.Scale
// A BinaryOp would first copy each constant out to the full size.

#include "mnn/ops/ops.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

bool selectScale(Node& node, Rewriter& rewriter) {
  if (!node.is(mnn_op::BinaryOp) || node.result()->layout != Layout::NC4HW4 || node.attributes.flag("activationType"))
    return false;
  const std::string& function = node.attributes.text("opType");
  const bool isCommutative = function == "ADD" || function == "MUL";
  if (!isCommutative && function != "SUB") return false;
  for (size_t i = 0; i < (isCommutative ? 2 : 1); ++i) {
    Value* x = node.operand(i);
    const Node* packing = node.operand(1 - i)->producedBy(mnn_op::ConvertTensor);
    const ConstantPtr constant = packing != nullptr ? packing->operand(0)->constant() : nullptr;
    ConstantPtr entries = constant && x->layout == Layout::NC4HW4 ? alongAxis(constant, x->type, 1) : nullptr;
    if (!entries) continue;
    if (function == "SUB") entries = recipe::unary(kernels::Unary::Neg, entries);

    ConstantPtr scale = recipe::filled(entries->dims(), 1);
    ConstantPtr bias = recipe::filled(entries->dims(), 0);
    if (const Node* earlier = soleProducer(x, mnn_op::Scale, node)) {
      x = earlier->operand(0);
      scale = earlier->attributes.constant("scaleData");
      bias = earlier->attributes.constant("biasData");
    }
    if (function == "MUL") scale = recipe::binary(kernels::Binary::Mul, scale, entries);
    bias = recipe::binary(function == "MUL" ? kernels::Binary::Mul : kernels::Binary::Add, bias, entries);
    const Attributes attributes{{"channels", entries->count()}, {"scaleData", scale}, {"biasData", bias}};
    Value* result = rewriter.createTyped(mnn_op::Scale, {x}, attributes, {node.result()->type}).result();
    result->layout = Layout::NC4HW4;
    return rewriter.replace(node, result);
  }
  return false;
}

}  // namespace tomnn
