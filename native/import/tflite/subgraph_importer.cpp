#include "import/tflite/subgraph_importer.hpp"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "import/common/custom_op.hpp"
#include "import/common/stand_in.hpp"
#include "import/tflite/table.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

int64_t workOf(const Subgraph& graph) {
  int64_t work = 1 + Bulk{graph.inputs.size() + graph.outputs.size()}.extraNodes();
  for (const TensorInfo& tensor : graph.tensors)
    work += 1 + Bulk{.bytes = tensor.name.size() + tensor.scales.size()}.extraNodes();
  for (const Operator& op : graph.operators)
    work += 1 + Bulk{op.inputs.size() + op.outputs.size(), op.customOptions.count + op.code->name.size()}.extraNodes();
  return work;
}

bool isStored(const TensorInfo& tensor) {
  return tensor.data.count > 0 || tensor.sparsity.isPresent() || std::ranges::count(tensor.dims, 0) > 0;
}

[[noreturn]] void failUnsupported(const OpCode& code) {
  if (!code.isCustom) fail(Code::UnsupportedOp, cat("the op ", code.name, " is not supported"), kCustomOpHint);
  if (code.name.starts_with("Flex")) {
    fail(Code::UnsupportedOp, cat("the Flex op ", code.name, " is not supported"), kCustomOpHint);
  }
  fail(Code::UnsupportedOp, cat("the custom op ", code.name, " is not supported"),
       code.name.starts_with("edgetpu") ? "Convert the model as it was before the Edge TPU compiler." : kCustomOpHint);
}

// Whether moving the op's inputs gives only values that `result` can hold.
bool keepsCodes(const Subgraph& graph, const Operator& op, const TensorInfo& result) {
  return result.scales.size() == 1 && std::ranges::all_of(op.inputs, [&](int64_t index) {
           if (index < 0 || !graph.tensors[index].isQuantized()) return true;
           const TensorInfo& input = graph.tensors[index];
           return input.type == result.type && input.scales == result.scales && input.zeros == result.zeros;
         });
}

Value* asDeclared(Builder& build, Value* value, const TensorInfo& tensor, bool isRounded) {
  if (!isFloat(value->type.element)) {
    value = build.cast(value, storedElement(tensor.type));
    return tensor.isQuantized() ? fromCodes(build, value, tensor) : value;
  }
  require(isFloat(storedElement(tensor.type)) || !tensor.scales.empty(), "the result '", tensor.name, "' is of ",
          nameOf(tensor.type), ", and has no scale");
  return isRounded ? value : roundedAs(build, value, tensor);
}

}  // namespace

Names namesOf(const Subgraph& graph, const Ints& tensors) {
  Names names;
  for (const int64_t index : tensors) names.push_back(index < 0 ? std::string_view() : graph.tensors[index].name);
  return names;
}

std::vector<uint32_t> SubgraphImporter::schedule(const Subgraph& graph, Names wanted,
                                                 const Dataflow::IsGiven& isInput) {
  Dataflow dataflow;
  std::deque<Names> lists;
  std::deque<std::string> effects;
  for (const Operator& op : graph.operators) {
    const Names& reads = lists.emplace_back(namesOf(graph, op.inputs));
    Names& writes = lists.emplace_back(namesOf(graph, op.outputs));
    const auto isResource = [&](int64_t index) {
      return index >= 0 && graph.tensors[index].type == TensorType::Resource;
    };
    if (writes.empty() || std::ranges::any_of(op.inputs, isResource)) {
      writes.push_back(effects.emplace_back(cat("the effect ", effects.size(), " of ", op.code->name)));
      wanted.push_back(writes.back());
    }
    dataflow.addNode(writes[0], reads, writes);
  }
  std::unordered_set<std::string_view> stored;
  for (const TensorInfo& tensor : graph.tensors) {
    if ((isStored(tensor) || tensor.isVariable) && !dataflow.produces(tensor.name)) stored.insert(tensor.name);
  }
  return dataflow.schedule(wanted, [&](std::string_view name) { return isInput(name) || stored.contains(name); });
}

Items SubgraphImporter::call(int64_t subgraph, const Items& arguments) {
  const Subgraph& graph = model.subgraph(subgraph);
  const Descent descent(*this);
  countWork(workOf(graph));
  require(arguments.size() == graph.inputs.size(), "subgraph ", subgraph, " takes ", graph.inputs.size(),
          " inputs, not ", arguments.size());
  Scope scope(graph);
  std::unordered_set<std::string_view> inputs;
  for (size_t i = 0; i < arguments.size(); ++i) {
    scope.items[graph.inputs[i]] = arguments[i];
    inputs.insert(graph.tensors[graph.inputs[i]].name);
  }
  const auto isInput = [&](std::string_view name) { return inputs.contains(name); };
  for (const uint32_t op : schedule(graph, namesOf(graph, graph.outputs), isInput))
    importOperator(scope, graph.operators[op]);
  Items results;
  for (const int64_t output : graph.outputs) results.push_back(resolve(scope, output));
  return results;
}

const Item& SubgraphImporter::resolve(Scope& scope, int64_t index) {
  Item& item = scope.items[index];
  if (item.isSet()) return item;
  const TensorInfo& tensor = scope.graph.tensors[index];
  if (tensor.isVariable)
    fail(Code::UnsupportedOp, cat("the variable tensor '", tensor.name, "' is read other than as a layer's state"));
  const ConstantPtr stored = storedConstant(tensor, model);
  Value* value = build.constant(tensor.isQuantized() ? realConstant(stored, tensor, scope.graph, model) : stored);
  value->name = tensor.name;
  if (!tensor.isComplex()) return item = {value};
  return item = {entryAt(build, value, std::ssize(tensor.dims), 0), entryAt(build, value, std::ssize(tensor.dims), 1)};
}

Driver::Outcome SubgraphImporter::importOperator(Scope& scope, const Operator& op) {
  const auto [source, isNew] = sources_.try_emplace(&op);
  if (isNew) {
    const ptrdiff_t position = &op - scope.graph.operators.data();
    source->second =
        addSource({op.outputs.empty() ? cat("operator ", position) : scope.graph.tensors[op.outputs[0]].name,
                   cat(op.code->name, " (version ", op.code->version, ")")});
  }
  const Outcome outcome = attempt(source->second, [&] {
    build.graph().sources[build.origins.front()].attributes = op.options.scalars();
    for (const int64_t index : op.inputs) {
      if (index >= 0 && scope.items[index].isGuessed) noteGuess();
    }
    buildOperator(scope, op);
  });
  if (outcome == Outcome::Refused) guessResults(scope, op);
  for (const int64_t index : op.outputs) scope.items[index].isGuessed |= outcome != Outcome::Sound;
  return outcome;
}

void SubgraphImporter::buildOperator(Scope& scope, const Operator& op) {
  const OpRow* row = findOp(*op.code);
  if (row == nullptr && options.allowCustomOp) {
    const Values results = keepCustomOp(scope, op);
    for (size_t i = 0; i < results.size(); ++i) {
      const TensorInfo& tensor = scope.graph.tensors[op.outputs[i]];
      Value* value = roundedAs(build, results[i], tensor);
      value->name = tensor.name;
      if (!scope.items[op.outputs[i]].isSet()) scope.items[op.outputs[i]] = {value};
    }
    return;
  }
  if (row == nullptr) failUnsupported(*op.code);
  if (op.options.type() != "CompositeOptions" && op.options.hasUnknownField())
    fail(Code::UnsupportedAttribute, "the op sets an option that is newer than this converter");
  LiteNode node(*this, scope, op);
  const bool hasComplexInput = std::ranges::any_of(
      op.inputs, [&](int64_t index) { return index >= 0 && scope.graph.tensors[index].isComplex(); });
  if (hasComplexInput && row->traits != OpKind::Moves && row->traits != OpKind::Complex &&
      row->traits != OpKind::Passes)
    fail(Code::UnsupportedType, "the op is not supported on complex numbers");
  const Items items = row->import(node, build);
  node.readImaginaryParts();
  const Items imaginary = hasComplexInput && row->traits == OpKind::Moves ? row->import(node, build) : Items();
  require(items.size() >= op.outputs.size(), "the op has ", items.size(), " results, not ", op.outputs.size());
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    const TensorInfo& tensor = scope.graph.tensors[op.outputs[i]];
    Item item = items[i];
    if (!imaginary.empty()) item.imaginary = imaginary[i].value;
    if (item.value != nullptr) {
      require(tensor.isComplex() == (item.imaginary != nullptr), "the result cannot be of ", nameOf(tensor.type));
      const bool isRounded =
          row->traits == OpKind::Passes || (row->traits == OpKind::Moves && keepsCodes(scope.graph, op, tensor));
      item.value = asDeclared(build, item.value, tensor, isRounded);
      if (item.value->name.empty()) item.value->name = tensor.name;
    }
    // A result that is a cut stays the input that it was made.
    if (!scope.items[op.outputs[i]].isSet()) scope.items[op.outputs[i]] = item;
  }
}

void SubgraphImporter::guessResults(Scope& scope, const Operator& op) {
  Values reads;
  for (const int64_t index : op.inputs) reads.push_back(index >= 0 ? scope.items[index].value : nullptr);
  for (const int64_t index : op.outputs) {
    Type type;
    try {
      type = declaredType(scope.graph.tensors[index]);
    } catch (const Failure&) {
      type = {};
    }
    Value* guess = standIn(build, reads, type, scope.graph.tensors[index].name);
    scope.items[index] = {guess, scope.graph.tensors[index].isComplex() ? guess : nullptr};
  }
}

}  // namespace tomnn::tflite
