#include "import/torch/exported/graph_runner.hpp"

#include <algorithm>
#include <array>

#include "import/torch/aten/table.hpp"
#include "import/torch/custom_ops.hpp"
#include "import/torch/exported/program.hpp"
#include "import/torch/regions.hpp"
#include "ops/custom.hpp"

namespace tomnn::torch {
namespace {

// Newer than any TorchScript archive's, so that each op has today's meaning.
constexpr int64_t kOpVersion = 1000;

// Python's operators on sizes, where they differ from ATen's in name.
constexpr std::array<std::pair<std::string_view, std::string_view>, 17> kOperators{{{"mod", "aten::remainder"},
                                                                                    {"truediv", "aten::div"},
                                                                                    {"and_", "aten::__and__"},
                                                                                    {"or_", "aten::__or__"},
                                                                                    {"xor", "aten::__xor__"},
                                                                                    {"lshift", "aten::__lshift__"},
                                                                                    {"rshift", "aten::__rshift__"},
                                                                                    {"pos", "aten::alias"},
                                                                                    {"trunc", "aten::Int"},
                                                                                    {"sym_int", "aten::Int"},
                                                                                    {"sym_float", "aten::Float"},
                                                                                    {"sym_not", "aten::__not__"},
                                                                                    {"sym_min", "prim::min"},
                                                                                    {"sym_max", "prim::max"},
                                                                                    {"sym_ite", "aten::where"},
                                                                                    {"_sym_sqrt", "aten::sqrt"},
                                                                                    {"sym_sum", "aten::sum"}}};

// "torch.ops.aten.add.Tensor" is aten::add.
std::string opOfTarget(std::string_view target) {
  if (target.starts_with("torch.ops.")) {
    const std::string_view path = target.substr(10);
    const std::string_view rest = path.substr(path.find('.') + 1);
    return cat(path.substr(0, path.find('.')), "::", rest.substr(0, rest.find('.')));
  }
  const std::string_view name = target.substr(target.rfind('.') + 1);
  const auto known = std::ranges::find(kOperators, name, [](const auto& entry) { return entry.first; });
  if (known != kOperators.end()) return cat(known->second);
  const bool isPython = isAmong(target.substr(0, target.find('.')), {"_operator", "math", "builtins"});
  return isPython ? cat("aten::", name) : cat(target);
}

bool isCheck(std::string_view op) {
  return op.starts_with("aten::_assert") || op.starts_with("aten::sym_constrain_range") || op.starts_with("profiler::");
}

// Empty for a result that is None.
std::vector<std::string_view> resultNames(const JsonTree& node) {
  std::vector<std::string_view> names;
  for (const JsonTree& output : node.at("outputs").items) {
    const JsonTree& list = output.find("as_tensors");
    if (list.isNull()) names.push_back(nameIn(output));
    for (const JsonTree& tensor : list.items) names.emplace_back(tensor.at("name").text);
  }
  return names;
}

Objects flattenedResults(const Object& result) {
  Objects leaves;
  for (const Object& item : result.isSequence() ? itemsOf(result) : Objects{result}) {
    const Objects inner = item.isSequence() ? itemsOf(item) : Objects{item};
    leaves.insert(leaves.end(), inner.begin(), inner.end());
  }
  return leaves;
}

}  // namespace

std::string_view nameIn(const JsonTree& argument) {
  const JsonTree& content = argument.at(0);
  if (content.key == "as_tensor") return content.at("name").text;
  return content.key.starts_with("as_sym_") ? content.find("as_name").text : std::string_view();
}

Object GraphRunner::literal(const JsonTree& argument) { return evaluate(argument, {}); }

Object GraphRunner::evaluate(const JsonTree& argument, const Scope& scope) {
  const JsonTree& content = argument.at(0);
  return evaluateAs(content.key, content, scope);
}

Object GraphRunner::evaluateAs(std::string_view kind, const JsonTree& content, const Scope& scope) {
  heap_.spend(1);
  if (kind == "as_tensor" || kind == "as_name") {
    const std::string& name = kind == "as_name" ? content.text : content.at("name").text;
    const auto found = scope.values.find(name);
    if (found == scope.values.end()) fail(Code::DamagedFile, cat("the program uses '", name, "' before it is defined"));
    return found->second;
  }
  if (kind == "as_none") return Object::none();
  if (kind == "as_int") return Object::ofInt(content.integer());
  if (kind == "as_float") return Object::ofFloat(content.real());
  if (kind == "as_bool") return Object::ofBool(content.truth());
  if (kind == "as_string" || kind == "as_operator") return Object::ofText(content.text);
  if (kind == "as_scalar_type") return Object::ofInt(dtypeFromSchema(content));
  if (kind == "as_layout") return Object::ofInt(0);
  if (kind == "as_device") return Object::ofText("cpu");
  if (kind == "as_memory_format") return Object::ofInt(content.text == "1" ? 0 : content.text == "4" ? 1 : 2);
  if (isAmong(kind, {"as_sym_int", "as_sym_float", "as_sym_bool", "as_optional_tensor"}))
    return evaluate(content, scope);
  if (kind == "as_complex") {
    const Floats parts{static_cast<float>(content.at("real").real()), static_cast<float>(content.at("imag").real())};
    return tensors_.fresh(build_.floats({2}, parts), true).viewedAs(Kind::Complex);
  }
  if (kind == "as_graph") {
    graphs_.push_back(&content.at("graph"));
    return {.kind = Kind::Name, .integer = std::ssize(graphs_) - 1};
  }
  if (content.form != JsonTree::Form::List)
    return Object::lost(heap_.keep(cat("an argument of the kind '", kind, "' is not supported")));
  const std::string itemKind = kind == "as_nested_tensors" ? "as_tensors"
                               : kind.ends_with("_lists")  ? cat(kind.substr(0, kind.size() - 6), "s")
                                                           : cat(kind.substr(0, kind.size() - 1));
  Objects items;
  for (const JsonTree& item : content.items) items.push_back(evaluateAs(itemKind, item, scope));
  return heap_.make(Kind::List, std::move(items));
}

Objects GraphRunner::run(const JsonTree& graph, const Objects& arguments) {
  const std::vector<JsonTree>& inputs = graph.at("inputs").items;
  require(inputs.size() == arguments.size(), "a graph of ", inputs.size(), " inputs is given ", arguments.size());
  Scope scope;
  for (size_t i = 0; i < inputs.size(); ++i) scope.values[nameIn(inputs[i])] = arguments[i];
  for (const JsonTree& meta : graph.at("tensor_values").items) scope.declared[meta.key] = &meta;
  heap_.spend(scope.declared.size() + inputs.size());
  for (const JsonTree& node : graph.at("nodes").items) runNode(node, scope);
  Objects results;
  for (const JsonTree& output : graph.at("outputs").items) results.push_back(evaluate(output, scope));
  return results;
}

void GraphRunner::runNode(const JsonTree& node, Scope& scope) {
  constexpr std::string_view kKeyword = "2";
  const std::string op = opOfTarget(node.at("target").text);
  Arguments arguments;
  for (const JsonTree& input : node.at("inputs").items) {
    const bool isNamed = input.find("kind").text == kKeyword;
    if (isNamed) arguments.keywords.push_back(Object::ofText(input.at("name").text));
    (isNamed ? arguments.keywords : arguments.positional).push_back(evaluate(input.at("arg"), scope));
  }
  AtenCall call(tensors_, std::move(arguments), kOpVersion);
  // A check that depends on the inputs is left out.
  if (isCheck(op) && call.peek(0) != Object::ofBool(false)) return;
  const std::vector<std::string_view> names = resultNames(node);
  const Object all = attempt(names.empty() ? op : cat(names[0]), op, call, [&] {
    require(!isCheck(op), "the program was not exported for these sizes: ", call.peek(1).text);
    const Object result = applyNode(op, call, node, scope, names.size());
    Objects leaves = result.is(Kind::Tensor) && names.size() > 1 ? unpackCustomResults(result, names.size(), tensors_)
                                                                 : flattenedResults(result);
    if (op == "aten::chunk" && leaves.size() > names.size()) leaves.resize(names.size());  // The others are empty.
    require(names.empty() || leaves.size() == names.size(), "the op gives ", leaves.size(), " results, not ",
            names.size());
    // The exporter may give an LSTM's last states an axis too many, and then declares all that follows from them
    // wrongly.
    if (const auto last =
            op == "aten::lstm" && !names.empty() ? scope.declared.find(names.back()) : scope.declared.end();
        last != scope.declared.end())
      trustsDeclarations_ &= Declared(*last->second).type.rank() == 3;
    for (size_t i = 0; trustsDeclarations_ && i < names.size(); ++i) holdToDeclaration(leaves[i], names[i], scope);
    return heap_.make(Kind::Tuple, std::move(leaves));
  });
  for (size_t i = 0; i < names.size(); ++i) {
    Object& result = scope.values[names[i]] = all.is(Kind::Blocked) ? all : all.cell->items[i];
    nameTensor(result, cat(names[i]));
  }
}

Object GraphRunner::applyNode(const std::string& op, AtenCall& call, const JsonTree& node, const Scope& scope,
                              size_t results) {
  if (op.starts_with("higher_order::")) return applyHigherOrder(std::string_view(op).substr(14), call);
  // The exporter has settled what these would ask of an open size.
  if (op == "aten::squeeze" && trustsDeclarations_ && call.peek(0).isTensor()) {
    const auto meta = scope.declared.find(nameIn(node.at("inputs").at(0).at("arg")));
    require(meta != scope.declared.end(), "the operand is not declared");
    const Type type = Declared(*meta->second).type;
    const int64_t rank = std::ssize(meta->second->at("sizes").items);
    Ints axes = call.has(1) && rank > 0 ? call.ints(1) : compose::axisRange(0, rank);
    std::erase_if(axes, [&](int64_t axis) { return type.dim(checkedAxis(axis, rank)) != 1; });
    return call.apply("squeeze", {call.at(0), call.listOf(axes)});
  }
  if ((op == "aten::split" || op == "aten::unsafe_split") && call.peek(1).isNumber()) {
    Objects arguments = call.arguments().positional;
    arguments[1] = heap_.make(Kind::List, Objects(results, call.at(1)));
    return call.apply("split", arguments, call.arguments().keywords);
  }
  try {
    return applyRow(op, call);
  } catch (const NeedsState& state) {
    newStates.insert(state.path);
    return call.peek(0);
  } catch (const WrongElement& wrong) {
    fail(Code::InvalidGraph, cat("the floats of '", wrong.input, "' are used as indexes or as a mask"));
  } catch (const Raised& raised) {
    fail(Code::InvalidGraph, cat(raised.message));
  }
}

// The exporter knows sizes that cannot be inferred, and a result that contradicts it would make a wrong model.
void GraphRunner::holdToDeclaration(Object& result, std::string_view name, const Scope& scope) {
  const auto meta = scope.declared.find(name);
  if (meta == scope.declared.end() || (!result.isTensor() && !result.isNumber())) return;
  const Declared declared(*meta->second);
  Value* value = tensors_.read(result.viewedAs(Kind::Tensor));
  if (result.isNumber() || value->producedBy(mnn_op::Extra) != nullptr) {
    if (result.isNumber())
      value = build_.cast(value, declared.type.element);
    else if (value->uses().empty())
      value->type.element = declared.type.element;
    result = tensors_.fresh(value, true);
  } else if (!isFloat(value->type.element) && !isFloat(declared.type.element) &&
             value->type.element != declared.type.element) {
    result = tensors_.fresh(value = build_.cast(value, declared.type.element), result.cell->isContiguous);
  }
  require(result.is(declared.kind) && compatible(value->type, declared.type), "the result is ", describe(value->type),
          ", but the program declares ", describe(declared.type));
  if (value->producer() != nullptr && &value->region() == build_.anchor().parent()) {
    Dims dims = value->type.shape.value_or(declared.type.dims());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (declared.type.dims()[axis].isStatic()) dims[axis] = declared.type.dims()[axis];
    }
    value->type.shape = std::move(dims);
  }
  result.cell->isContiguous = declared.isContiguous.value_or(result.cell->isContiguous);
}

}  // namespace tomnn::torch
