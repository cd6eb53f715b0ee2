// Gives each input and output a tensor of its own that bears its name.
// An output that is an input of another name, or another output, gets a copy. So does an input whose elements
// nothing reads, which a Session would otherwise not take.
#include <algorithm>
#include <unordered_set>

#include "mnn/ops/ops.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

int64_t nameOutputs(Rewriter& rewriter) {
  const Graph& graph = rewriter.graph();
  const Region& main = graph.main();
  rewriter.at(main.terminator());
  int64_t copies = 0;
  const auto copyOf = [&](Value* value) {
    Value* copy = value->constant() ? rewriter.constant(value->constant())
                                    : rewriter.createTyped(mnn_op::Identity, {value}, {}, {value->type}).result();
    copy->layout = value->layout;
    ++copies;
    return copy;
  };
  std::unordered_set<const Value*> named;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    main.arguments()[i]->name = graph.inputs[i].name;
    named.insert(main.arguments()[i]);
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    Value* result = main.results()[i];
    if (named.contains(result) && result->name != graph.outputs[i].name) result = copyOf(result);
    result->name = graph.outputs[i].name;
    named.insert(result);
    main.terminator().setOperand(i, result);
  }
  for (Value* input : main.arguments()) {
    const auto isRead = [](const Use& use) { return !use.node->is(op::Return) && !use.node->is(mnn_op::Shape); };
    if (std::ranges::none_of(input->uses(), isRead)) copyOf(input);
  }
  return copies;
}

}  // namespace tomnn
