// A quantised constant that is not a convolution's weight  ->  (cast(codes) - zeros) * scales, left to the runtime
// The file can hold codes only in a convolution or as plain bytes. A lookup in such a table reads the codes first.

#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// Smaller ones are written as floats.
constexpr int64_t kSmallestKept = 4096;

const Encoding* quantizationOf(const Value* value) {
  const ConstantPtr constant = value->constant();
  const Encoding* encoding = constant && constant->count() > kSmallestKept ? constant->encoding() : nullptr;
  return encoding != nullptr && encoding->kind == Encoding::Kind::Quantized ? encoding : nullptr;
}

// Built without folding, which would only give the constant back.
Value* dequantized(Value* codes, Value* scales, Value* zeros, Builder& build) {
  const Type type = codes->type.withElement(Element::F32);
  Value* x = build.createTyped(op::Cast, {codes}, {{attr::to, "f32"}}, {type}).result();
  if (zeros != nullptr) x = build.sub(x, zeros);
  return build.mul(x, scales);
}

// The whole constant, with each blocked axis split in two so that the scales broadcast.
Value* decodedAtRunTime(const Encoding& encoding, Builder& build) {
  Ints split;
  Ints blocks;
  for (size_t axis = 0; axis < encoding.codes->dims().size(); ++axis) {
    const int64_t size = encoding.codes->dims()[axis];
    const int64_t count = encoding.scales->dims()[axis];
    if (count != 1 && count != size) {
      split.push_back(count);
      blocks.push_back(count);
    }
    split.push_back(count == size ? size : size / count);
    blocks.push_back(count == size ? size : 1);
  }
  const auto entries = [&](const ConstantPtr& given) {
    return given ? build.constant(recipe::reshaped(given, blocks)) : nullptr;
  };
  Value* x = dequantized(build.constant(recipe::reshaped(encoding.codes, split)), entries(encoding.scales),
                         entries(encoding.zeros), build);
  return build.reshape(x, {build.ints(encoding.codes->dims())});
}

// Null when the scales are blocked in a way that a lookup of rows cannot follow.
Value* lookedUp(const Node& gather, const Encoding& table, Builder& build) {
  const int64_t axis = gather.get(attr::axis);
  const Ints& dims = table.codes->dims();
  for (size_t i = 0; i < dims.size(); ++i) {
    if (table.scales->dims()[i] != 1 && (std::cmp_not_equal(i, axis) || table.scales->dims()[i] != dims[i]))
      return nullptr;
  }
  const auto rows = [&](const ConstantPtr& source) -> Value* {
    if (!source || source->count() == 1) return source ? build.constant(recipe::reshaped(source, {})) : nullptr;
    return build.apply(op::Gather, {build.constant(source), gather.operand(1)}, gather.attributes);
  };
  return dequantized(rows(table.codes), rows(table.scales), rows(table.zeros), build);
}

}  // namespace

int64_t lowerEncodedConstants(Rewriter& rewriter) {
  int64_t lowered = 0;
  // Backwards, so that lookups come before their tables.
  const std::vector<Node*> nodes = rewriter.nodes();
  for (size_t i = nodes.size(); i-- > 0;) {
    Node& node = *nodes[i];
    if (node.parent() == nullptr || !isOneOf(node, {&op::Gather, &op::Constant})) continue;
    const Encoding* encoding = quantizationOf(node.is(op::Gather) ? node.operand(0) : node.result());
    if (encoding == nullptr || rewriter.graph().main().arguments().empty()) continue;
    rewriter.at(node);
    Value* replacement =
        node.is(op::Gather) ? lookedUp(node, *encoding, rewriter) : decodedAtRunTime(*encoding, rewriter);
    if (replacement != nullptr && rewriter.replace(node, replacement)) ++lowered;
  }
  return lowered;
}

}  // namespace tomnn
