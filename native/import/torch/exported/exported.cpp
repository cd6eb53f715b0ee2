// Binds the inputs and outputs of an exported program as its signature says.
#include "import/torch/exported/exported.hpp"

#include <algorithm>

#include "import/common/stand_in.hpp"
#include "import/torch/edges.hpp"
#include "import/torch/exported/graph_runner.hpp"
#include "import/torch/exported/program.hpp"
#include "ops/inference.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

using Names = std::vector<std::string>;

void nameLeaves(const JsonTree& tree, const std::string& name, Names& names) {
  constexpr size_t kLongestName = 1024;
  if (name.size() > kLongestName)
    fail(Code::LimitExceeded, cat("an input's name is longer than ", kLongestName, " bytes"));
  const std::string& type = tree.find("type").text;
  if (tree.find("type").isNull()) return names.push_back(name);
  const bool isDict = type == "builtins.dict" || type == "collections.OrderedDict";
  const JsonTree keys = isDict ? JsonTree::parse(tree.at("context").text) : JsonTree();
  const std::vector<JsonTree>& children = tree.at("children_spec").items;
  for (size_t i = 0; i < children.size(); ++i)
    nameLeaves(children[i], cat(name, "_", isDict ? keys.at(i).text : cat(i)), names);
}

// As forward spells them; the graph's own names are in lower case. Empty if the program does not say.
Names leafNames(const JsonTree& module) {
  const std::vector<JsonTree>& calls = module.find("module_call_graph").items;
  if (calls.empty() || calls[0].find("signature").isNull()) return {};
  const JsonTree& signature = calls[0].at("signature");
  const std::vector<JsonTree>& parameters = signature.find("forward_arg_names").items;
  const JsonTree spec = JsonTree::parse(signature.at("in_spec").text);
  Names names;
  size_t next = 0;
  for (const JsonTree& group : spec.at(1).at("children_spec").items) {
    for (const JsonTree& argument : group.at("children_spec").items) {
      if (next == parameters.size()) return {};
      nameLeaves(argument, parameters[next++].text, names);
    }
  }
  return std::set(names.begin(), names.end()).size() == names.size() ? names : Names();
}

// "s7" for "Symbol('s7', integer=True)", and empty for any other expression.
std::string symbolIn(const JsonTree& size) {
  const std::string& text = size.find("as_expr").find("expr_str").text;
  return text.starts_with("Symbol('") ? text.substr(8, text.find('\'', 8) - 8) : "";
}

class ExportedRun {
 public:
  ExportedRun(Program& program, const Boundary& boundary, Graph& graph, const std::set<std::string>& states)
      : program_(program),
        boundary_(boundary),
        graph_(graph),
        edges_(boundary, graph, states),
        runner_(edges_.tensors),
        saved_(program.loadTensors(edges_.heap)) {
    for (const JsonTree& meta : source().at("tensor_values").items) declared_[meta.key] = &meta;
    for (const JsonTree& range : program.root().find("range_constraints").items) ranges_[range.key] = &range;
  }

  // Returns the states that it was not told of. The model is void if there is one.
  std::set<std::string> run(ImportedModel& model) {
    edges_.returnsChangedInputs = true;
    edges_.watch(runner_, false);
    const Object returned = collect(runner_.run(source(), bindInputs()));
    if (runner_.newStates.empty()) edges_.finish(runner_, returned, model);
    return std::move(runner_.newStates);
  }

 private:
  const JsonTree& source() const { return program_.module().at("graph"); }
  const std::vector<JsonTree>& specs(std::string_view side) const {
    return program_.module().at("signature").at(side).items;
  }

  Object saved(const std::string& path) const {
    const auto found = saved_.find(path);
    if (found == saved_.end()) fail(Code::DamagedFile, cat("the archive lacks the tensor '", path, "'"));
    return found->second;
  }

  Objects bindInputs() {
    const Names names = leafNames(program_.module());
    Objects arguments;
    Names bound;
    size_t leaf = 0;
    for (const JsonTree& choice : specs("input_specs")) {
      const JsonTree& spec = choice.at(0);
      if (isAmong(spec.key, {"parameter", "buffer", "tensor_constant"})) {
        arguments.push_back(saved(spec.at(spec.key + "_name").text));
      } else if (spec.key == "constant_input") {
        arguments.push_back(runner_.literal(spec.at("value")));
        ++leaf;
      } else if (spec.key == "user_input") {
        const std::string_view own = nameIn(spec.at("arg"));
        if (!own.empty()) bound.push_back(leaf < names.size() ? names[leaf] : cat(own));
        arguments.push_back(inputs_[own] =
                                own.empty() ? runner_.literal(spec.at("arg")) : bind(bound.back(), spec.at("arg")));
        ++leaf;
      } else {
        arguments.push_back(
            Object::lost(edges_.heap.keep(cat("an input of the kind '", spec.key, "' is not supported"))));
      }
    }
    if (!boundary_.cuts()) boundary_.checkNames(bound, {});
    for (const JsonTree& guard : program_.root().find("guards_code").items) conditions_.insert(guard.text);
    if (!conditions_.empty()) {
      constexpr ptrdiff_t kShown = 4;
      const Names shown(conditions_.begin(), std::next(conditions_.begin(), std::min(std::ssize(conditions_), kShown)));
      graph_.remark({.code = Code::TiedToSizes,
                     .message = cat("the program was exported for sizes with ", join(shown, " and "),
                                    std::ssize(conditions_) > kShown ? " and more" : ""),
                     .hint = "PyTorch checks that at each call, and MNN does not.",
                     .severity = Severity::Note});
    }
    return arguments;
  }

  Object bind(const std::string& name, const JsonTree& argument) {
    const std::string& kind = argument.at(0).key;
    if (kind != "as_tensor") {
      const Element element = kind == "as_sym_int"    ? Element::I64
                              : kind == "as_sym_bool" ? Element::Bool
                                                      : Element::F32;
      return edges_.addArgument(name, {element, Dims{}}, Kind::Number);
    }
    const auto meta = declared_.find(nameIn(argument));
    if (meta == declared_.end()) fail(Code::DamagedFile, cat("the input '", name, "' is not declared"));
    const Declared declared(*meta->second);
    Type type = boundary_.inputType(name, declared.type);
    Names symbols;
    for (const JsonTree& size : meta->second->at("sizes").items) symbols.push_back(symbolIn(size));
    for (size_t axis = 0; axis < type.dims().size(); ++axis) {
      const Dim& exported = declared.type.dims()[axis];
      Dim& size = (*type.shape)[axis];
      if (exported.isStatic() ? size != exported : !fits(symbols[axis], size, cat(name, ".shape[", axis, "]"))) {
        fail(Code::InvalidOption, cat("'", name, "' was not exported for that size on axis ", axis),
             "Export the model with that size, or with dynamic_shapes that allow it.");
      }
    }
    const Object input = edges_.addArgument(name, type, declared.kind);
    input.cell->isContiguous = declared.isContiguous.value_or(true);
    graph_.inputs.back().dimNames = std::move(symbols);
    return input;
  }

  // Whether the size is in the symbol's range. For an open one, that is noted as a condition.
  bool fits(const std::string& symbol, const Dim& size, const std::string& spelling) {
    const auto range = ranges_.find(symbol);
    if (range == ranges_.end()) return true;
    const JsonTree& low = range->second->find("min_val");
    const JsonTree& high = range->second->find("max_val");
    // The exporter takes every size to be 2 or more, and PyTorch runs it on smaller ones all the same.
    const int64_t least = low.isNull() || low.integer() <= 2 ? 0 : low.integer();
    const int64_t most = high.isNull() ? kEnd : high.integer();
    if (size.isStatic()) return size.value() >= least && size.value() <= most;
    if (least > 0) conditions_.insert(cat(spelling, " >= ", least));
    if (most < kEnd) conditions_.insert(cat(spelling, " <= ", most));
    return true;
  }

  // A functional program returns what it changes beside its own results.
  Object collect(const Objects& results) {
    const std::vector<JsonTree>& outputs = specs("output_specs");
    require(outputs.size() == results.size(), "the program's signature does not fit its graph");
    Tensors& tensors = edges_.tensors;
    Objects own;
    std::vector<std::pair<Object, Value*>> changes;
    for (size_t i = 0; i < results.size(); ++i) {
      const JsonTree& spec = outputs[i].at(0);
      const Object result = results[i].viewedAs(Kind::Tensor);
      if (spec.key == "user_output" || spec.key == "loss_output") {
        // A copy, which the changes below do not reach.
        own.push_back(result.is(Kind::Tensor) && !changes.empty() && runner_.blockers.empty()
                          ? tensors.fresh(tensors.read(result), true)
                          : result);
      } else if (!spec.key.ends_with("_mutation")) {
        fail(Code::UnsupportedOp, cat("an output of the kind '", spec.key, "' is not supported"));
      } else if (runner_.blockers.empty()) {
        const std::string& name = spec.at(spec.key.substr(0, spec.key.rfind('_')) + "_name").text;
        changes.emplace_back(spec.key == "user_input_mutation" ? inputs_[name] : saved(name), tensors.read(result));
      }
    }
    for (const auto& [target, value] : changes) {
      try {
        tensors.write(target.viewedAs(Kind::Tensor), value);
      } catch (const NeedsState& state) {
        runner_.newStates.insert(state.path);
      }
    }
    return edges_.heap.make(Kind::Tuple, std::move(own));
  }

  Program& program_;
  const Boundary& boundary_;
  Graph& graph_;
  Edges edges_;
  GraphRunner runner_;
  std::map<std::string_view, Object> saved_;
  std::map<std::string_view, Object> inputs_;
  std::map<std::string_view, const JsonTree*> declared_;
  std::map<std::string_view, const JsonTree*> ranges_;
  std::set<std::string> conditions_;
};

}  // namespace

bool isExportedProgram(const ZipArchive& zip) { return programFolder(zip).has_value(); }

ImportedModel importExportedProgram(ZipArchive& zip, const Boundary& boundary) {
  Program program(zip);
  std::set<std::string> states;
  // The first run finds the states, if there are any.
  for (int runs = 0; runs < 2; ++runs) {
    ImportedModel model{.graph = std::make_unique<Graph>()};
    states = ExportedRun(program, boundary, *model.graph, states).run(model);
    if (!states.empty()) continue;
    if (model.blockers.empty()) eraseStandIns(*model.graph);
    return model;
  }
  failStateful(cat("'", *states.begin(), "'"));
}

}  // namespace tomnn::torch
