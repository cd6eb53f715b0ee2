// Ops that call subgraphs, and resource variables.
#include "import/common/invalid_branch.hpp"
#include "import/tflite/flex.hpp"
#include "import/tflite/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

Value* plainValue(const Item& item) {
  if (item.value == nullptr || item.imaginary != nullptr)
    fail(Code::UnsupportedType, "a resource cannot come out of a loop or a branch");
  return item.value;
}

Value* conditionOf(Builder& build, const Items& items) {
  require(items.size() == 1, "a condition must be one tensor");
  return compose::toScalar(build, build.cast(plainValue(items[0]), Element::Bool));
}

bool givesListOrComplex(LiteNode& node) {
  for (size_t i = 0; i < node.outputCount(); ++i) {
    if (node.outputInfo(i).type == TensorType::Variant || node.outputInfo(i).isComplex()) return true;
  }
  return false;
}

Items importChoice(LiteNode& node, Builder& build, Value* selector, const Ints& subgraphs) {
  Items arguments = node.items();
  arguments.erase(arguments.begin());
  return buildListChoice(build, selector, subgraphs.size(),
                         [&](size_t way) { return node.importer().call(subgraphs[way], arguments); });
}

Items importCase(LiteNode& node, Builder& build) {
  return importChoice(node, build, node.input(0), node.options("Case").ints("branch_subgraphs"));
}

Items importIf(LiteNode& node, Builder& build) {
  Value* condition = conditionOf(build, {node.item(0)});
  if (givesListOrComplex(node))
    return importChoice(node, build, condition,
                        {node.options("If").integer("else_subgraph"), node.options("If").integer("then_subgraph")});
  Items arguments = node.items();
  arguments.erase(arguments.begin());
  const auto branch = [&](const char* subgraph) {
    Values results;
    const auto call = [&] { return node.importer().call(node.options("If").integer(subgraph), arguments); };
    for (const Item& item : node.importer().attemptBranch(call)) results.push_back(plainValue(item));
    return results;
  };
  const Values results = buildValidBranches(
      build, condition, [&] { return branch("then_subgraph"); }, [&] { return branch("else_subgraph"); });
  return {results.begin(), results.end()};
}

// What the body hands on untouched is used from outside, so that weights and axes stay constants.
Items importWhile(LiteNode& node, Builder& build) {
  SubgraphImporter& importer = node.importer();
  const int64_t test = node.options("While").integer("cond_subgraph");
  const int64_t step = node.options("While").integer("body_subgraph");
  const Subgraph& body = importer.model.subgraph(step);
  Items initial = node.items();
  require(body.inputs.size() == initial.size() && body.outputs.size() == initial.size(), "the body must take and give ",
          initial.size(), " tensors");
  std::vector<size_t> changing;
  for (size_t i = 0; i < initial.size(); ++i) {
    if (body.inputs[i] != body.outputs[i]) changing.push_back(i);
  }
  if (givesListOrComplex(node)) {
    const auto picked = [&](const Items& items) {
      Items carried;
      for (const size_t i : changing) carried.push_back(items[i]);
      return carried;
    };
    const auto merged = [&](const Items& carried) {
      Items items = initial;
      for (size_t i = 0; i < changing.size(); ++i) items[changing[i]] = carried[i];
      return items;
    };
    return merged(buildListLoop(
        build, picked(initial), [&](const Items& carried) { return importer.call(test, merged(carried)); },
        [&](const Items& carried) { return picked(importer.call(step, merged(carried))); }));
  }
  const auto carriedOf = [&](const Items& items) {
    Values carried;
    for (const size_t i : changing) carried.push_back(plainValue(items[i]));
    return carried;
  };
  const auto itemsOf = [&](const Values& carried) {
    Items items = initial;
    for (size_t i = 0; i < changing.size(); ++i) items[changing[i]].value = carried[i];
    return items;
  };
  Value* enters = conditionOf(build, importer.call(test, initial));
  if (compose::knownInts(enters) == Ints{0}) return initial;
  const Site site = currentSite(build, &body);
  return itemsOf(importer.loops.loop(build, site, nullptr, enters, carriedOf(initial),
                                     [&](Value* /*iteration*/, const Values& carried) {
                                       const Items next = importer.call(step, itemsOf(carried));
                                       Values results = carriedOf(next);
                                       results.insert(results.begin(), conditionOf(build, importer.call(test, next)));
                                       return results;
                                     }));
}

Items importComposite(LiteNode& node, Builder& /*build*/) {
  return node.importer().call(node.options("Composite").integer("decomposition_subgraph"), node.items());
}

Items importCallOnce(LiteNode& node, Builder& /*build*/) {
  SubgraphImporter& importer = node.importer();
  const bool wasInitializing = std::exchange(importer.state.isInitializing, true);
  importer.call(node.options("CallOnce").integer("init_subgraph"), {});
  importer.state.isInitializing = wasInitializing;
  return {};
}

Items importVarHandle(LiteNode& node, Builder& /*build*/) {
  const FlatTable options = node.options("VarHandle");
  const std::string container = options.text("container");
  const std::string name = cat(container, container.empty() ? "" : "/", options.text("shared_name"));
  return {Item(node.importer().state.named(name.empty() ? "variable" : name))};
}

Variable& variableOf(LiteNode& node) {
  require(node.item(0).variable != nullptr, "the first input must be a variable");
  return *node.item(0).variable;
}

Value* importReadVariable(LiteNode& node, Builder& /*build*/) {
  return node.importer().state.read(variableOf(node), declaredType(node.outputInfo()));
}

Items importAssignVariable(LiteNode& node, Builder& /*build*/) {
  node.importer().state.write(variableOf(node), node.input(1));
  return {};
}

}  // namespace

OpRows controlFlowOps() {
  return {
      {"ASSIGN_VARIABLE", importAssignVariable, OpKind::Passes, "Not inside a loop or a branch."},
      {"CALL_ONCE", importCallOnce, OpKind::Passes},
      {"IF", importIf, OpKind::Passes},
      {"READ_VARIABLE", importReadVariable, OpKind::Passes},
      {"STABLEHLO_CASE", importCase, OpKind::Passes},
      {"STABLEHLO_COMPOSITE", importComposite, OpKind::Passes, "As its decomposition."},
      {"VAR_HANDLE", importVarHandle, OpKind::Passes},
      {"WHILE", importWhile, OpKind::Passes},
  };
}

}  // namespace tomnn::tflite
