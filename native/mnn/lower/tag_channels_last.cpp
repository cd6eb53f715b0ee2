// Inputs tagged NHWC  ->  converted where they enter, and the outputs tagged NHWC in turn
// Inside, all plain tensors are tagged NCHW, since the runtime transposes an image when it changes such a tag. That
// transposition is undone here by one that cancels against the model's own. A matrix is only re-tagged, so other ranks
// pass as one.
#include <algorithm>
#include <vector>

#include "mnn/ops/ops.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

bool hasRank(const Value* value, int64_t rank) { return value->type.hasRank() && value->type.rank() == rank; }

Value* converted(Value* x, Layout to, Builder& build) {
  Type type = x->type.withElement(x->type.element);
  if (hasRank(x, 4)) {
    Dims dims = type.dims();
    std::rotate(dims.begin() + 1, to == Layout::NHWC ? dims.begin() + 2 : dims.end() - 1, dims.end());
    type.shape = dims;
  }
  const Layout from = to == Layout::NHWC ? Layout::NCHW : Layout::NHWC;
  const Attributes attributes{{"source", std::string(nameOf(from))}, {"dest", std::string(nameOf(to))}};
  Value* result = build.createTyped(mnn_op::ConvertTensor, {x}, attributes, {type}).result();
  result->layout = to;
  return result;
}

// The runtime reads them, so that none is baked in, unless that is what the user asks for.
Value* sizesOf(Value* x, Rewriter& build) {
  if (build.options().saveStaticModel && x->type.isStatic()) return build.ints(x->type.staticDims());
  const Type type{Element::I64, Dims{x->type.hasRank() ? x->type.rank() : Dim::unknown()}};
  return build.createTyped(mnn_op::Shape, {x}, {}, {type}).result();
}

// The same elements in the same shape, under another tag.
Value* retagged(Value* x, Layout to, Rewriter& build) {
  if (hasRank(x, 2)) return converted(x, to, build);
  if (hasRank(x, 4)) {
    return to == Layout::NHWC ? converted(build.moveAxis(x, 3, 1), to, build)
                              : build.moveAxis(converted(x, to, build), 1, 3);
  }
  Value* column = converted(build.reshapeKeeping(x, {-1, 1}), to, build);
  Value* result = build.apply(op::Reshape, {column, sizesOf(x, build)}, {{attr::allowZero, true}});
  result->type = intersect(x->type.withElement(x->type.element), result->type);
  result->layout = to;
  return result;
}

}  // namespace

int64_t tagChannelsLast(Rewriter& rewriter) {
  const Region& main = rewriter.graph().main();
  const auto isTagged = [](const Value* value) { return value->layout == Layout::NHWC; };
  if (std::ranges::none_of(main.arguments(), isTagged)) return 0;
  int64_t tagged = 0;
  rewriter.at(main.terminator());
  for (size_t i = 0; i < main.results().size(); ++i) {
    if (isTagged(main.results()[i])) continue;
    main.terminator().setOperand(i, retagged(main.results()[i], Layout::NHWC, rewriter));
    ++tagged;
  }
  for (Value* input : main.arguments()) {
    std::vector<Use> readers(input->uses().begin(), input->uses().end());
    std::erase_if(readers, [&](const Use& use) { return use.node == &main.terminator() || use.node->is(op::Shape); });
    if (!isTagged(input) || readers.empty()) continue;
    rewriter.at(main.front());
    rewriter.origins.clear();
    Value* plain = retagged(input, Layout::NCHW, rewriter);
    for (const Use& use : readers) use.node->setOperand(use.index, plain);
    ++tagged;
  }
  return tagged;
}

}  // namespace tomnn
