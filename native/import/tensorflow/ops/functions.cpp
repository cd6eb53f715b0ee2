// The calls and the control flow of TensorFlow 2.
#include "import/tensorflow/evaluator.hpp"
#include "import/tensorflow/regions.hpp"
#include "import/tensorflow/table.hpp"
#include "support/limits.hpp"

namespace tomnn::tensorflow {
namespace {

Items importCall(TfNode& node, Builder& /*build*/) {
  node.ignore({"config", "config_proto", "executor_type"});
  return node.call(node.text("f"), node.items());
}

Items choose(TfNode& node, const Item& selector, const std::vector<std::string>& branches) {
  const Items arguments(node.items().begin() + 1, node.items().end());
  return node.evaluator().regions.buildChoice(node.def(), selector, branches.size(),
                                              [&](size_t way) { return node.call(branches[way], arguments); });
}

// A scalar is true unless it is zero, and any other tensor unless it is empty.
Item truthOf(Builder& build, const Item& item) {
  Value* x = item.tensor;
  if (x == nullptr || (x->type.element == Element::Bool && !x->type.hasRank())) return item;
  return build.cast(x->type.rank() == 0 ? x : compose::countOf(build, x, 0, x->type.rank()), Element::Bool);
}

Items importIf(TfNode& node, Builder& build) {
  return choose(node, truthOf(build, node.item(0)), {node.text("else_branch"), node.text("then_branch")});
}

Items importCase(TfNode& node, Builder& /*build*/) { return choose(node, node.item(0), node.texts("branches")); }

// Whether a loop's body hands an argument on as it is, perhaps through inner loops. Weights stay constants that way.
bool isInvariant(Evaluator& evaluator, std::string_view function, uint32_t index, int& steps) {
  const Body& body = evaluator.function(function).body;
  if (index >= body.results.size()) return false;
  for (Ref tensor = body.results[index]; ++steps < limits::kNesting;) {
    tensor = body.behindIdentities(tensor);
    const Vertex& producer = body[tensor.node];
    const AttrValue* inner = producer.def->op.ends_with("While") ? producer.def->find("body") : nullptr;
    if (inner == nullptr || inner->texts.size() != 1 || tensor.output >= producer.inputs.size())
      return tensor == Ref{index};
    if (!isInvariant(evaluator, inner->texts[0], tensor.output, steps)) break;
    tensor = producer.inputs[tensor.output];
  }
  return false;
}

Items importWhile(TfNode& node, Builder& build) {
  const std::string condition = node.text("cond");
  const std::string body = node.text("body");
  std::vector<uint32_t> carried;
  for (uint32_t i = 0; i < node.inputCount(); ++i) {
    if (int steps = 0; !isInvariant(node.evaluator(), body, i, steps)) carried.push_back(i);
  }
  const auto stateOf = [&](const Items& all) {
    require(all.size() == node.inputCount(), "the loop's body gives ", all.size(), " results for ", node.inputCount(),
            " inputs");
    Items state;
    for (const uint32_t index : carried) state.push_back(all[index]);
    return state;
  };
  const auto allOf = [&](const Items& state) {
    Items all = node.items();
    for (size_t i = 0; i < carried.size(); ++i) all[carried[i]] = state[i];
    return all;
  };
  const auto goesOn = [&](const Items& state) {
    const Items results = node.call(condition, allOf(state));
    require(results.size() == 1, "a loop's condition gives ", results.size(), " results");
    return truthOf(build, results[0]);
  };
  return allOf(node.evaluator().regions.buildWhile(node.def(), stateOf(node.items()), goesOn, [&](const Items& state) {
    return stateOf(node.call(body, allOf(state)));
  }));
}

}  // namespace

OpRows functionOps() {
  return {
      {"PartitionedCall StatefulPartitionedCall", importCall, kPassesFaults},
      {"If StatelessIf", importIf, kPassesFaults},
      {"Case StatelessCase", importCase, kPassesFaults},
      {"While StatelessWhile", importWhile, kPassesFaults},
  };
}

}  // namespace tomnn::tensorflow
