#include "import/tflite/subgraph_importer.hpp"

#include <algorithm>

#include "import/common/custom_op.hpp"
#include "import/common/expansion.hpp"
#include "import/common/invalid_branch.hpp"
#include "import/common/stand_in.hpp"
#include "import/tflite/table.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"
#include "support/limits.hpp"

namespace tomnn::tflite {
namespace {

// Of operators and their subgraphs' tensors, counted each time that they are built.
constexpr int64_t kMostBuilt = 4'000'000;
constexpr size_t kProgressStep = 1024;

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

// These hold whatever the op's inputs are, so they are no artefact of a guess.
bool isCertain(Code code) {
  return code == Code::UnsupportedOp || code == Code::UnsupportedAttribute || code == Code::DamagedFile;
}

[[noreturn]] void failUnsupported(const OpCode& code) {
  if (!code.isCustom) fail(Code::UnsupportedOp, cat("the op ", code.name, " is not supported"), kCustomOpHint);
  if (code.name.starts_with("Flex")) {
    fail(Code::UnsupportedOp, cat("the op ", code.name, " is a Flex op, which runs in TensorFlow itself"),
         "Convert the SavedModel that this file was made from.");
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

std::vector<uint32_t> SubgraphImporter::schedule(const Subgraph& graph, const Ints& results,
                                                 const std::vector<bool>& isGiven) {
  using Names = std::vector<std::string_view>;
  const auto namesOf = [&](const Ints& tensors) {
    Names names;
    for (const int64_t index : tensors) names.push_back(index < 0 ? std::string_view() : graph.tensors[index].name);
    return names;
  };
  Names wanted = namesOf(results);
  Dataflow dataflow;
  std::deque<Names> lists;
  std::deque<std::string> effects;
  for (const Operator& op : graph.operators) {
    const Names& reads = lists.emplace_back(namesOf(op.inputs));
    Names& writes = lists.emplace_back(namesOf(op.outputs));
    const auto isResource = [&](int64_t index) {
      return index >= 0 && graph.tensors[index].type == TensorType::Resource;
    };
    if (writes.empty() || std::ranges::any_of(op.inputs, isResource)) {
      writes.push_back(effects.emplace_back(cat("the effect ", effects.size(), " of ", op.code->name)));
      wanted.push_back(writes.back());
    }
    dataflow.addNode(writes[0], reads, writes);
  }
  std::unordered_map<std::string_view, bool> given;
  for (size_t i = 0; i < graph.tensors.size(); ++i) {
    const TensorInfo& tensor = graph.tensors[i];
    given[tensor.name] = isGiven[i] || ((isStored(tensor) || tensor.isVariable) && !dataflow.produces(tensor.name));
  }
  return dataflow.schedule(wanted, [&](std::string_view name) { return given[name]; });
}

Items SubgraphImporter::run(Scope& scope, const std::vector<uint32_t>& order, const Ints& results,
                            const ImportProgress& progress) {
  for (size_t i = 0; i < order.size(); ++i) {
    if (progress && i % kProgressStep == 0) progress(static_cast<int64_t>(i), std::ssize(order));
    importOperator(scope, scope.graph.operators[order[i]]);
  }
  Items items;
  for (const int64_t result : results) items.push_back(resolve(scope, result));
  return items;
}

Items SubgraphImporter::call(int64_t subgraph, const Items& arguments) {
  const Subgraph& graph = model.subgraph(subgraph);
  built_ += workOf(graph);
  if (depth_ >= limits::kNesting || built_ > kMostBuilt)
    fail(Code::LimitExceeded, "the subgraphs call each other too deeply or too often");
  require(arguments.size() == graph.inputs.size(), "subgraph ", subgraph, " takes ", graph.inputs.size(),
          " inputs, not ", arguments.size());
  Scope scope(graph);
  std::vector<bool> isGiven(graph.tensors.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    scope.items[graph.inputs[i]] = arguments[i];
    isGiven[graph.inputs[i]] = true;
  }
  struct Descent {
    SubgraphImporter& importer;
    std::vector<uint32_t> origins;
    ~Descent() {
      --importer.depth_;
      importer.build.origins = origins;
    }
  } const descent{*this, build.origins};
  ++depth_;
  return run(scope, schedule(graph, graph.outputs, isGiven), graph.outputs);
}

Items SubgraphImporter::callBranch(int64_t subgraph, const Items& arguments) {
  const size_t firstBlocker = blockers.size();
  const int64_t guessesBefore = guesses_;
  Items results = call(subgraph, arguments);
  try {
    throwIfInvalid(blockers, firstBlocker);
  } catch (const InvalidBranch&) {
    guesses_ = guessesBefore;
    throw;
  }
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

void SubgraphImporter::block(Diagnostic diagnostic) {
  const auto isSame = [&](const Diagnostic& known) {
    return known.node == diagnostic.node && known.message == diagnostic.message;
  };
  // Only a body is built more than once.
  if (depth_ == 0 || std::ranges::none_of(blockers, isSame)) blockers.push_back(std::move(diagnostic));
}

void SubgraphImporter::importOperator(Scope& scope, const Operator& op) {
  std::vector<SourceNode>& sources = build.graph().sources;
  const auto [source, isNew] = sources_.emplace(&op, sources.size());
  if (isNew) {
    const ptrdiff_t position = &op - scope.graph.operators.data();
    sources.push_back({op.outputs.empty() ? cat("operator ", position) : scope.graph.tensors[op.outputs[0]].name,
                       cat(op.code->name, " (version ", op.code->version, ")")});
  }
  build.origins = {source->second};
  const int64_t guessesBefore = guesses_;
  bool isGuessed =
      std::ranges::any_of(op.inputs, [&](int64_t index) { return index >= 0 && scope.items[index].isGuessed; });
  try {
    buildOperator(scope, op);
  } catch (Failure& failure) {
    const Code code = failure.diagnostics.front().code;
    build.graph().locate(failure.diagnostics, std::span(&source->second, 1));
    const bool isExhausted = code == Code::LimitExceeded && (depth_ > 0 || isPastALimit(build.graph()));
    if (code == Code::Internal || code == Code::ReadFailed || isExhausted) throw;
    for (Diagnostic& diagnostic : failure.diagnostics) {
      if (isCertain(diagnostic.code) || (!isGuessed && guesses_ == guessesBefore)) block(std::move(diagnostic));
    }
    guessResults(scope, op);
  }
  isGuessed |= guesses_ != guessesBefore;
  if (!isGuessed) return;
  for (const int64_t index : op.inputs) {
    if (depth_ > 0 || index < 0 || scope.items[index].isGuessed) continue;
    const Value* value = scope.items[index].value;
    if (value != nullptr && value->producer() != nullptr && value->constant() == nullptr)
      frontier.push_back(scope.graph.tensors[index].name);
  }
  for (const int64_t index : op.outputs) scope.items[index].isGuessed = true;
}

void SubgraphImporter::buildOperator(Scope& scope, const Operator& op) {
  const OpRow* row = findOp(*op.code);
  if (row == nullptr && options_.allowCustomOp) {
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
  if (hasComplexInput && row->kind != OpKind::Moves && row->kind != OpKind::Complex)
    fail(Code::UnsupportedType, "the op is not supported on complex numbers");
  const Items items = row->import(node, build);
  node.readImaginaryParts();
  const Items imaginary = hasComplexInput && row->kind == OpKind::Moves ? row->import(node, build) : Items();
  require(items.size() >= op.outputs.size(), "the op has ", items.size(), " results, not ", op.outputs.size());
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    const TensorInfo& tensor = scope.graph.tensors[op.outputs[i]];
    Item item = items[i];
    if (!imaginary.empty()) item.imaginary = imaginary[i].value;
    if (item.value != nullptr) {
      require(tensor.isComplex() == (item.imaginary != nullptr), "the result cannot be of ", nameOf(tensor.type));
      const bool isRounded =
          row->kind == OpKind::Passes || (row->kind == OpKind::Moves && keepsCodes(scope.graph, op, tensor));
      item.value = asDeclared(build, item.value, tensor, isRounded);
      if (item.value->name.empty()) item.value->name = tensor.name;
    }
    // A result that is a cut stays the input that it was made.
    if (!scope.items[op.outputs[i]].isSet()) scope.items[op.outputs[i]] = item;
  }
}

void SubgraphImporter::guessResults(Scope& scope, const Operator& op) {
  ++guesses_;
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
