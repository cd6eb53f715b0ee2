#include "mnn/emulate/net_program.hpp"

#include <algorithm>

#include "mnn/emulate/op_call.hpp"
#include "mnn/emulate/phone.hpp"
#include "mnn/emulate/stored_data.hpp"
#include "ops/interpreter.hpp"
#include "support/limits.hpp"

namespace tomnn::check {
namespace {

const OpDef kStoredOp{.name = "mnn.Stored", .maxOperands = OpDef::kMany};

Value* writtenValue(const Values& values, int64_t index) {
  if (index < 0) fail(Code::UnsupportedOp, "the check cannot evaluate an op that leaves an input out");
  require(values[index] != nullptr, "tensor ", index, " is read before any op writes it");
  return values[index];
}

size_t placeOf(std::string_view name, const Values& values) {
  return static_cast<size_t>(std::ranges::find(values, name, &Value::name) - values.begin());
}

int64_t numberIn(const Constants& tensors, size_t index) {
  require(index < tensors.size() && tensors[index]->count() > 0 && tensors[index]->element() == Element::I32,
          "a condition or a trip count must be an int32");
  return toInts(*tensors[index])[0];
}

}  // namespace

NetProgram::NetProgram(const StoredNet& net, const std::vector<std::string>& outputs)
    : net_(net), main_(*this), ops_(net.root.records("oplists")) {
  if (net.root.member("usage") == "INFERENCE_STATIC")
    fail(Code::UnsupportedOp, "the check cannot evaluate a static model");
  const std::span<const std::string> names = net.root.texts("tensorName");
  const Values values = addOps(net.root, names);
  for (const std::string& name : outputs) {
    const auto found = std::ranges::find(names, name);
    require(found != names.end(), "the file has no output '", name, "'");
    nodes_.main().terminator().addOperand(writtenValue(values, found - names.begin()));
    nodes_.outputs.push_back({name});
  }
  schedule(nodes_);
}

NetProgram::NetProgram(const NetProgram& main, const Record& subgraph)
    : net_(main.net_), main_(main), ops_(subgraph.records("nodes")) {
  const Values values = addOps(subgraph, subgraph.texts("tensors"));
  for (const int64_t index : subgraph.ints("outputs"))
    nodes_.main().terminator().addOperand(writtenValue(values, index));
  const Values& arguments = nodes_.main().arguments();
  for (const int64_t index : subgraph.ints("inputs"))
    argumentOrder_.push_back(static_cast<size_t>(std::ranges::find(arguments, values[index]) - arguments.begin()));
  if (!subgraph.numbers("inputs")) {
    while (argumentOrder_.size() < arguments.size()) argumentOrder_.push_back(argumentOrder_.size());
  }
  schedule(nodes_);
}

Values NetProgram::addOps(const Record& body, std::span<const std::string> names) {
  Values values(names.size());
  for (const Record& op : ops_) {
    const auto origin = static_cast<uint32_t>(nodes_.sources.size());
    nodes_.sources.push_back({std::string(op.text("name")), std::string(op.member("type"))});
    const Ints results = op.ints("outputIndexes");
    if (op.member("type") == "Input") {
      const Record& declared = *op.child("main");
      Dims dims;
      for (const int64_t size : declared.ints("dims")) dims.push_back(size < 0 ? Dim::unknown() : Dim(size));
      values[results[0]] = nodes_.main().addArgument({elementIn(declared, "dtype"), dims}, names[results[0]]);
      values[results[0]]->layout = layoutIn(declared, "dformat");
      nodes_.inputs.push_back({names[results[0]]});
      continue;
    }
    Values operands;
    for (const int64_t index : op.ints("inputIndexes")) operands.push_back(writtenValue(values, index));
    Node& node = nodes_.createNode(kStoredOp, operands, {}, nodes_.main().terminator());
    node.origins = {origin};
    for (const int64_t index : results) {
      values[index] = node.addResult({});
      values[index]->name = names[index];
    }
  }
  for (const Record& entry : body.records("extraTensorDescribe")) {
    const Value* value = values[entry.integer("index")];
    if (value != nullptr && entry.child("quantInfo") != nullptr) grids_.describe(*value, *entry.child("quantInfo"));
  }
  grids_.spread(nodes_, ops_);
  return values;
}

const NetProgram& NetProgram::subgraph(std::string_view name) const {
  if (const auto known = main_.subgraphs_.find(name); known != main_.subgraphs_.end()) return *known->second;
  for (const Record& body : net_.root.records("subgraphs")) {
    if (body.text("name") != name) continue;
    std::unique_ptr<NetProgram> program(new NetProgram(main_, body));
    main_.programs_.emplace(&program->nodes_, program.get());
    return *main_.subgraphs_.emplace(name, std::move(program)).first->second;
  }
  fail(Code::InvalidGraph, cat("there is no subgraph '", name, "'"));
}

const NetProgram& NetProgram::programOf(const Node& node) const {
  const auto found = main_.programs_.find(&node.parent()->graph());
  return found != main_.programs_.end() ? *found->second : main_;
}

bool NetProgram::endsItsLoop() const {
  const Values& results = nodes_.main().results();
  const Node* condition = results.empty() ? nullptr : results.front()->producer();
  const Record* blob = condition != nullptr ? recordOf(*condition).child("main") : nullptr;
  return blob != nullptr && blob->type() == "Blob" && blob->ints("int32s") == Ints{0};
}

std::vector<Program::Body> NetProgram::bodiesOf(const Node& node) const {
  const Record* parameter = recordOf(node).child("main");
  std::vector<Body> bodies;
  const auto add = [&](const char* field, bool isLoop) {
    try {
      const NetProgram& body = subgraph(parameter->text(field));
      bodies.push_back({&body.nodes_.main(), isLoop && !body.endsItsLoop()});
    } catch (const Failure&) {
      return;  // A run that reaches it says what is wrong.
    }
  };
  if (parameter != nullptr && parameter->type() == "WhileParam") add("body_graph", true);
  if (parameter != nullptr && parameter->type() == "IfParam") {
    add("then_graph", false);
    add("else_graph", false);
  }
  return bodies;
}

Precision NetProgram::precisionOf(const Node& node) const {
  const Record* table = recordOf(node).child("main");
  Precision precision = precisionOfStoredData(recordOf(node));
  precision.roundsActivations = !node.results().empty() && gridsOf(node).describes(*node.result());
  precision.hasTanhGelu = table != nullptr && table->type() == "UnaryOp" && table->member("opType") == "GELU";
  return precision;
}

Constants NetProgram::storedData(const Record& op, uint64_t jitter) const {
  if (this == &main_) return storedDataOf(op, net_.weights, jitter);
  if (const auto held = heldData_.find({&op, jitter}); held != heldData_.end()) return held->second;
  Constants data = storedDataOf(op, net_.weights, jitter);
  for (ConstantPtr& part : data) part = part ? computed(part, layoutOf(*part)) : nullptr;
  return heldData_[{&op, jitter}] = data;
}

Constants NetProgram::evaluate(const Step& step, const Constants& reads, RunState& state) const {
  const Node& node = *step.node;
  const Record& op = recordOf(node);
  const std::string_view type = op.member("type");
  const Record* parameter = op.child("main");
  const std::string_view table = parameter != nullptr ? parameter->type() : "";
  if (type == "If" && table == "IfParam") return runIf(*parameter, reads, state);
  if (type == "While" && table == "WhileParam") return runWhile(*parameter, reads, state);
  if ((type == "Const" || type == "TrainableParam") && table == "Blob") return storedData(op, state.jitter);

  const std::optional<CodeCall> codes = state.jitter == 0 ? grids_.codesFor(node, op, reads) : std::nullopt;
  Constants operands = reads;
  for (size_t i = 0; codes && i < operands.size(); ++i) operands[i] = grids_.rounded(*node.operand(i), reads[i]);
  Constants stored = storedData(op, state.jitter);
  Constants results = state.phone != nullptr
                          ? state.phone->evaluate(node, op, std::move(operands), std::move(stored), codes, state)
                          : evaluateOp(op, std::move(operands), std::move(stored), codes, state);
  for (size_t i = 0; i < std::min(results.size(), node.results().size()); ++i) {
    if (codes) results[i] = grids_.rounded(*node.result(i), results[i]);
    if (isFloat(results[i]->element())) state.peak = std::max(state.peak, largestOf(floatsOf(*results[i])));
  }
  if (this != &main_) state.spend(results);
  return results;
}

Constants NetProgram::runBody(const Constants& arguments, RunState& state) const {
  if (++state.depth > limits::kNesting) fail(Code::LimitExceeded, "its subgraphs are nested too deeply");
  state.spend({});
  Constants results = Run(*this, arguments, state).results();
  --state.depth;
  return results;
}

Constants NetProgram::runIf(const Record& parameter, const Constants& operands, RunState& state) const {
  const bool isTrue = numberIn(operands, 0) > 0;
  const NetProgram& branch = subgraph(parameter.text(isTrue ? "then_graph" : "else_graph"));
  const Region& body = branch.nodes_.main();
  const std::span<const Record> aliases = parameter.records("aliases_inputs");
  require(aliases.size() <= operands.size(), "an If has too few inputs");
  Constants arguments(body.arguments().size());
  for (size_t i = 0; i < aliases.size(); ++i) {
    for (const std::string& name : aliases[i].texts("data")) {
      if (const size_t place = placeOf(name, body.arguments()); place < arguments.size())
        arguments[place] = operands[i];
    }
  }
  Constants results = branch.runBody(arguments, state);
  if (parameter.records("aliases_outputs").empty()) return results;
  Constants named;
  for (const Record& pair : parameter.records("aliases_outputs")) {
    const std::span<const std::string> names = pair.texts("data");
    const size_t place = names.size() == 2 ? placeOf(names[isTrue ? 0 : 1], body.results()) : results.size();
    require(place < results.size(), "an If names an output that its branch does not have");
    named.push_back(results[place]);
  }
  return named;
}

Constants NetProgram::runWhile(const Record& parameter, const Constants& operands, RunState& state) const {
  if (parameter.has("cond_graph"))
    fail(Code::UnsupportedOp, "the check cannot evaluate MNN's While with a subgraph for its condition");
  const NetProgram& body = subgraph(parameter.text("body_graph"));
  const int64_t limit = numberIn(operands, 0);
  bool goesOn = numberIn(operands, 1) > 0;
  const size_t firstStacked = operands.size() - 1;
  const size_t argumentCount = body.nodes_.main().arguments().size();
  require(body.argumentOrder_.size() == operands.size() && std::ranges::max(body.argumentOrder_) < argumentCount &&
              body.nodes_.main().results().size() >= firstStacked,
          "a While does not fit its body");
  Constants values = operands;
  std::vector<Constants> stacks(body.nodes_.main().results().size() - firstStacked);
  for (int64_t iteration = 0; goesOn && iteration < limit; ++iteration) {
    values[0] = intConstant(Element::I32, {}, Ints{iteration});
    Constants arguments(argumentCount);
    for (size_t i = 0; i < values.size(); ++i) arguments[body.argumentOrder_[i]] = values[i];
    const Constants results = body.runBody(arguments, state);
    goesOn = numberIn(results, 0) > 0;
    for (size_t i = 1; i < firstStacked; ++i) values[i + 1] = results[i];
    for (size_t i = 0; i < stacks.size(); ++i) stacks[i].push_back(results[firstStacked + i]);
  }
  values.erase(values.begin(), values.begin() + 2);
  for (const Constants& entries : stacks) {
    // The runtime crashes when the stack of a loop that did not run is read.
    const auto isAlike = [&](const ConstantPtr& entry) { return entry->element() == entries[0]->element(); };
    require(std::ranges::all_of(entries, isAlike), "a loop's stacked values differ in type");
    values.push_back(entries.empty() ? nullptr : computed(stacked(entries, {}), layoutOf(*entries[0])));
  }
  return values;
}

}  // namespace tomnn::check
