// The main graph: its inputs and outputs, from a signature, from the options, or from the graph's own ends.

#include "import/common/boundary.hpp"
#include "import/common/format.hpp"
#include "import/common/stand_in.hpp"
#include "import/common/unread_inputs.hpp"
#include "import/tensorflow/ends.hpp"
#include "import/tensorflow/evaluator.hpp"
#include "import/tensorflow/table.hpp"
#include "import/tensorflow/tensors.hpp"
#include "ops/inference.hpp"

namespace tomnn::tensorflow {
namespace {

using CutTypes = std::map<std::string, Type>;

// Builds what some outputs need, starting at the model's inputs and at some cuts.
class MainGraph {
 public:
  MainGraph(const Model& model, const Boundary& boundary, Graph& graph, NodeNames invalid = {})
      : model_(model), boundary_(boundary), graph_(graph), program_(model.graph), invalid_(std::move(invalid)) {}

  const Body& body() const { return program_.body; }
  const NodeNames& invalidInBranches() const { return evaluator_->regions.invalidInBranches; }

  // Tensors inside functions, at which `build` starts too.
  std::vector<std::string> innerInputs;

  // The graph's other placeholders follow `inputs`, where the outputs need them.
  Items build(ModelFiles& files, Ends inputs, const CutTypes& cutTypes, const Ends& outputs,
              const ImportProgress& progress) {
    Body& body = program_.body;
    for (const End& output : outputs) body.results.push_back(output.tensor);
    std::vector<const NodeDef*> declarations;
    for (End& input : inputs) {
      declarations.push_back(body[input.tensor.node].def);
      input.tensor = body.cut(input.tensor);
    }
    const Structure& structure = program_.structure.emplace(body);
    for (const End& placeholder : placeholders(body)) {
      inputs.push_back(placeholder);
      declarations.push_back(body[placeholder.tensor.node].def);
    }
    evaluator_.emplace(model_, &variables_.emplace(model_, files, body, structure), boundary_.options(), graph_,
                       progress);
    evaluator_->regions.invalidAndNeeded = invalid_;
    evaluator_->onTensor = [this](const Scope& scope, const NodeDef& node, Value& named, Item& item) {
      if (&scope.body != &this->body() && &named.region() == &graph_.main() && !named.constant())
        takeInnerTensor(node, named, item);
    };
    scope_.emplace(Scope{body, structure});
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].isOptional && !structure.isNeeded(inputs[i].tensor.node)) continue;
      scope_->outputs[inputs[i].tensor.node] = {addInput(inputs[i].name, *declarations[i], cutTypes)};
    }
    return evaluator_->evaluate(*scope_, body.results);
  }

  // A node at the graph's end gives all its outputs, but for lists.
  std::pair<Ends, Items> spreadSinks() {
    std::pair<Ends, Items> spread;
    // These follow a cut at a sink itself.
    for (const Ref& sink : body().results) {
      const uint32_t node = sink.node;
      const size_t count = body()[node].def->op.starts_with("FusedBatchNorm") ? 1 : scope_->find(node)->size();
      for (Ref tensor{node}; tensor.output < count; ++tensor.output) {
        const Item item = evaluator_->itemOf(*scope_, tensor);
        if (item.array) continue;
        spread.first.push_back({body().nameOf(tensor), tensor});
        spread.second.push_back(item);
      }
    }
    return spread;
  }

  // Of a tensor inside a function that `build` has called.
  const Item& innerTensor(const std::string& name) const {
    if (const auto found = inner_.find(name); found != inner_.end()) return found->second;
    std::vector<std::string> names;
    for (const auto& [known, item] : inner_) names.push_back(known);
    fail(Code::InvalidOption, cat("the model has no tensor '", name, "'"), suggestNearest(name, names));
  }

  // Returns the blockers.
  std::vector<Diagnostic> setOutputs(const Ends& outputs, Items items) {
    require(!outputs.empty(), "the model has no output");
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string& name = outputs[i].name;
      if (items[i].array || items[i].isComplex) {
        items[i] = evaluator_->faults.add(
            {{Code::UnsupportedType,
              cat("the output '", name, "' is a list or complex, and MNN's outputs are real tensors")}},
            {});
      }
      Value* value = items[i].tensor;
      graph_.outputs.push_back({name, std::string(value != nullptr ? dataTypeName(value->type.element) : "")});
      if (value != nullptr) graph_.main().terminator().addOperand(value);
    }
    items.insert(items.end(), failedInputs_.begin(), failedInputs_.end());
    std::vector<Diagnostic> blockers = evaluator_->faults.behind(items);
    if (!blockers.empty()) suggestCut(blockers, frontier());
    return blockers;
  }

 private:
  // Two calls may have nodes of one name, and a cut must mean one tensor.
  void takeInnerTensor(const NodeDef& node, Value& named, Item& item) {
    if (body().find(named.name) || inner_.contains(named.name))
      named.name = cat(named.name, "#", ++namesakes_[named.name]);
    if (std::ranges::count(innerInputs, named.name) > 0) {
      const bool hasType = item.tensor != nullptr && !item.isComplex;
      item = addInput(named.name, node, hasType ? CutTypes{{named.name, named.type}} : CutTypes());
      if (item.tensor != nullptr) evaluator_->cuts.insert(item.tensor);
    }
    inner_[named.name] = item;
  }

  Item addInput(const std::string& name, const NodeDef& node, const CutTypes& cutTypes) {
    const std::string spelling = boundary_.setsShapeOf(name + ":0") ? name + ":0" : name;
    const AttrValue* dataType = isPlaceholder(node) ? node.find("dtype") : nullptr;
    Port port{name};
    Type type;
    try {
      if (dataType != nullptr && dataType->integers.size() == 1) {
        type = declaredType(dataType->integers[0], declaredShape(model_, node));
        port.sourceType = dataTypeName(dataType->integers[0]);
      } else if (const auto inferred = cutTypes.find(name); inferred != cutTypes.end()) {
        type = inferred->second;
      } else if (!boundary_.setsShapeOf(spelling)) {
        failUntypedInput(name, "1x?x?x3");
      }
    } catch (Failure& failure) {
      failure.diagnostics.front().node = node.name;
      return failedInputs_.emplace_back(evaluator_->faults.add(std::move(failure.diagnostics), {}));
    }
    if (port.sourceType.empty()) port.sourceType = dataTypeName(type.element);
    graph_.inputs.push_back(std::move(port));
    Value* argument = graph_.main().addArgument(boundary_.inputType(spelling, type), name);
    argument->layout = Layout::NHWC;
    return argument;
  }

  // The last tensors that were computed before a fault.
  NamedValues frontier() {
    NamedValues tensors;
    for (const uint32_t node : scope_->structure.reached()) {
      const Items* outputs = scope_->find(node);
      if (outputs == nullptr || outputs->empty() || outputs->front().fault == 0) continue;
      for (const Ref& input : body()[node].inputs) {
        const Item item = scope_->find(input.node) != nullptr ? evaluator_->itemOf(*scope_, input) : Item();
        tensors.emplace_back(body().nameOf(input), item.isComplex ? nullptr : item.tensor);
      }
    }
    return tensors;
  }

  const Model& model_;
  const Boundary& boundary_;
  Graph& graph_;
  Program program_;
  NodeNames invalid_;
  std::optional<Variables> variables_;
  std::optional<Evaluator> evaluator_;
  std::optional<Scope> scope_;
  Items failedInputs_;
  std::map<std::string, Item> inner_;
  std::map<std::string, int> namesakes_;
};

// Imports what is upstream of the cuts into a graph of its own. A cut that is not reached so is left out.
CutTypes inferCutTypes(const Model& model, ModelFiles& files, const Boundary& boundary, const Body& body, Ends cuts) {
  std::erase_if(cuts, [&](const End& cut) { return isPlaceholder(*body[cut.tensor.node].def); });
  CutTypes types;
  if (cuts.empty()) return types;
  Graph scratch;
  const Items items = MainGraph(model, boundary, scratch).build(files, {}, {}, cuts, {});
  for (size_t i = 0; i < cuts.size(); ++i) {
    if (items[i].tensor != nullptr && !items[i].isComplex) types[cuts[i].name] = items[i].tensor->type;
  }
  return types;
}

// Of the main graph and the functions that its outputs may call.
std::map<std::string, int64_t> countOps(const Model& model, const Body& body) {
  std::vector<const NodeDef*> pending;
  const Structure structure(body);
  for (const uint32_t node : structure.reached()) pending.push_back(body[node].def);
  std::map<std::string, int64_t> counts;
  std::set<std::string_view> called;
  while (!pending.empty()) {
    const NodeDef& node = *pending.back();
    pending.pop_back();
    if (node.op != kGivenOp && node.op != kMissingOp) ++counts[node.op];
    for (const std::string_view name : calleesOf(node, model).names) {
      if (!called.insert(name).second) continue;
      for (const NodeDef& inner : model.functions.find(name)->second.nodes) pending.push_back(&inner);
    }
  }
  return counts;
}

// Leaves out the branches with the nodes in `invalid`, and adds to those the ones that block it.
ImportedModel importWithout(NodeNames& invalid, const Model& model, ModelFiles& files, const Boundary& boundary,
                            const ImportProgress& progress) {
  ImportedModel imported{.graph = std::make_unique<Graph>()};
  imported.graph->sourceFormat = "TENSORFLOW";

  MainGraph main(model, boundary, *imported.graph, invalid);
  const Interface interface = chooseInterface(model, main.body(), boundary, boundary.options().signature);
  const CutTypes cutTypes = inferCutTypes(model, files, boundary, main.body(), interface.inputs);
  Ends outputs = interface.outputs;
  Ends wanted = outputs;
  wanted.insert(wanted.end(), interface.beyondInnerOutputs.begin(), interface.beyondInnerOutputs.end());
  main.innerInputs = interface.innerInputs;
  Items items = main.build(files, interface.inputs, cutTypes, wanted, progress);
  items.resize(outputs.size());
  for (const std::string& name : interface.innerInputs) main.innerTensor(name);
  for (const std::string& name : interface.innerOutputs) {
    outputs.push_back({name, {}});
    items.push_back(main.innerTensor(name));
  }
  if (interface.endsInSinks) std::tie(outputs, items) = main.spreadSinks();
  imported.blockers = main.setOutputs(outputs, std::move(items));
  if (imported.blockers.empty()) eraseStandIns(*imported.graph);
  if (imported.blockers.empty() && !(interface.innerInputs.empty() && interface.innerOutputs.empty())) {
    Graph& graph = *imported.graph;
    dropUnreadInputs(
        graph, [&](size_t input) { return std::ranges::count(boundary.cutInputs(), graph.inputs[input].name) == 0; });
  }
  imported.sourceOps = countOps(model, main.body());
  for (const Diagnostic& blocker : imported.blockers) {
    if (main.invalidInBranches().contains(blocker.node)) invalid.insert(blocker.node);
  }
  return imported;
}

ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress) {
  // One invalid branch hides those that read its results.
  constexpr int kMostImports = 64;
  const Boundary boundary(options);
  const Model model = parseModel(files.model());
  NodeNames invalid;
  for (int imports = 1;; ++imports) {
    const size_t known = invalid.size();
    ImportedModel imported = importWithout(invalid, model, files, boundary, progress);
    if (invalid.size() == known || imports == kMostImports) return imported;
  }
}

Evidence recognize(const File& file, std::string_view /*head*/) {
  if (isTextModel(file)) return Evidence::Signature;
  return protobufFormatOf(file) == "TF" ? Evidence::Fields : Evidence::None;
}

}  // namespace
}  // namespace tomnn::tensorflow

namespace tomnn {
extern const Format kTensorFlowFormat{"TF", "a TensorFlow model", tensorflow::recognize, tensorflow::importModel,
                                      tensorflow::listOps};
}
