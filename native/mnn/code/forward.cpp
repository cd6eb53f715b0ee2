#include "mnn/code/forward.hpp"

#include <algorithm>

#include "mnn/code/scope.hpp"
#include "mnn/code/statements.hpp"
#include "support/diagnostic.hpp"

namespace tomnn::code {
namespace {

constexpr int64_t kMostOps = 2 * net_schema::kMostTables;

using Operands = std::vector<Operand>;

Texts codeOf(const Operands& operands) {
  Texts texts;
  for (const Operand& operand : operands) texts.push_back(operand.code);
  return texts;
}

bool isAlwaysTrue(const Operand& condition) { return !condition.integers.empty() && condition.integers.front() > 0; }

std::string integerIn(const Operand& operand) {
  return operand.integers.empty() ? cat("integer(", operand.code, ")") : cat(operand.integers.front());
}

void requireFit(bool fits) {
  if (!fits) fail(Code::InvalidGraph, "it does not fit its subgraphs");
}

class ForwardWriter {
 public:
  ForwardWriter(const StoredNet& net, Syntax syntax, SideFiles& side)
      : net_(net), syntax_(syntax), out_(syntax), calls_(syntax, side, names_) {
    for (const Record& subgraph : net.root.records("subgraphs")) subgraphs_.emplace(subgraph.text("name"), &subgraph);
  }

  Forward write(const Texts& outputs) {
    Forward forward;
    Scope main(net_.root);
    for (const Record& op : main.ops()) {
      if (op.member("type") != "Input") continue;
      const int64_t tensor = op.ints("outputIndexes").front();
      forward.parameters.push_back(names_.claim(main.nameOf(tensor), "input"));
      main.define(tensor, {forward.parameters.back(), mnn_file::resultTag(op, 0, {})});
      roundToGrid(main, tensor);
    }
    Ints results;
    for (const std::string& name : outputs) results.push_back(main.tensorNamed(name));
    out_.add({"return $0", "return $0"}, {syntax_.list(codeOf(writeBody(main, results)))});
    forward.statements = out_.take();
    forward.stubs = calls_.stubs();
    return forward;
  }

 private:
  // One op, in the scope that it belongs to.
  struct Step {
    Scope& scope;
    const Record& op;
    const std::vector<bool>& isNeeded;  // By result.
    Ints results = op.ints("outputIndexes");
    Operands operands = {};
  };

  Operands writeBody(Scope& scope, const Ints& results) {
    // Ops may share a subgraph, which is then written once for each.
    opsSeen_ += std::ssize(scope.ops());
    if (opsSeen_ > kMostOps) fail(Code::LimitExceeded, "the model has too many ops for a program", "Use --driver.");
    const std::vector<std::vector<bool>> needed = scope.neededFor(results);
    for (size_t i = 0; i < needed.size(); ++i) {
      const Record& op = scope.ops()[i];
      if (needed[i].empty() || op.member("type") == "Input") continue;
      try {
        writeOp({scope, op, needed[i]});
      } catch (Failure& failure) {
        if (Diagnostic& fault = failure.diagnostics.front(); fault.op.empty()) {
          fault.node = op.text("name");
          fault.op = op.member("type");
        }
        throw;
      }
    }
    Operands values;
    for (const int64_t tensor : results) values.push_back(scope.valueOf(tensor));
    return values;
  }

  void writeOp(Step step) {
    for (const int64_t tensor : step.op.ints("inputIndexes")) step.operands.push_back(step.scope.valueOf(tensor));
    const std::string_view type = step.op.member("type");
    const Record* table = step.op.child("main");
    const std::string_view tableType = table != nullptr ? table->type() : "";
    const int64_t first = step.results.front();
    if (tableType == "Blob") {
      Operand constant = calls_.constant(*withDataInside(step.op, net_).child("main"), step.scope.nameOf(first));
      constant.tag = mnn_file::resultTag(step.op, 0, {});
      return step.scope.define(first, std::move(constant));
    }
    if (tableType == "IfParam") return writeBranches(step, *table);
    if (tableType == "WhileParam")
      return table->text("cond_graph").empty() ? writeCountedLoop(step, *table) : writeTestedLoop(step, *table);
    if (type == "MoE" || type.starts_with("TensorArray") || tableType == "LoopParam") {
      fail(Code::UnsupportedOp, "Express cannot run this op by itself",
           "Use --driver, or convert the model's source, which then has no such op.");
    }
    if (type == "Identity" && step.operands.size() == step.results.size()) {
      for (size_t i = 0; i < step.results.size(); ++i) step.scope.define(step.results[i], step.operands[i]);
    } else {
      writeCall(step);
    }
    for (const int64_t tensor : step.results) roundToGrid(step.scope, tensor);
  }

  // A converter names a tensor of its own making after the op.
  static bool isNameless(const Step& step, size_t result) {
    const std::string& name = step.scope.nameOf(step.results[result]);
    const std::string prefix = cat(step.op.member("type"), "_");
    return name.starts_with(prefix) && name.find_first_not_of("0123456789", prefix.size()) == std::string::npos;
  }

  // A change of layout or rank that the source did not have goes into the call that reads it.
  static bool isNested(const Step& step) {
    constexpr size_t kLongestNested = 80;
    const std::string_view type = step.op.member("type");
    return (type == "ConvertTensor" || type == "Squeeze" || type == "Unsqueeze") && isNameless(step, 0) &&
           step.scope.hasOneCaller(step.results.front()) && step.operands.size() == 1 &&
           step.operands.front().code.size() < kLongestNested;
  }

  void writeCall(const Step& step) {
    std::vector<mnn_file::Tag> tags;
    for (const Operand& operand : step.operands) tags.push_back(operand.tag);
    if (std::string code = isNested(step) ? calls_.builderCall(step.op, step.operands) : ""; !code.empty())
      return step.scope.define(step.results.front(), {std::move(code), mnn_file::resultTag(step.op, 0, tags)});
    Texts variables;
    for (size_t i = 0; i < step.results.size(); ++i) {
      variables.push_back(variableFor(step, i));
      step.scope.define(step.results[i], {variables.back(), mnn_file::resultTag(step.op, i, tags)});
    }
    const Call call = calls_.call(withDataInside(step.op, net_), step.operands, variables.front());
    if (!call.givesList) return out_.define(variables.front(), call.code, call.comment);
    if (syntax_.isPython()) return out_.define(syntax_.list(variables), call.code, call.comment);
    if (variables.size() == 1) return out_.define(variables.front(), call.code + ".at(0)", call.comment);
    const std::string all = names_.claim(variables.front() + "_results", "");
    out_.add({"", "VARPS $0 = $1"}, {all, call.code}, call.comment);
    for (size_t i = 0; i < variables.size(); ++i) {
      if (step.isNeeded[i]) out_.define(variables[i], cat(all, ".at(", i, ")"));
    }
  }

  // Express computes in floats what a Session would keep as 8-bit codes.
  void roundToGrid(Scope& scope, int64_t tensor) {
    const Record* grid = scope.gridOf(tensor);
    const Operand& value = scope.valueOf(tensor);
    if (grid == nullptr || grid->real("scale") == 0 || value.tag.type != "float32") return;
    const std::string variable = names_.claim(scope.nameOf(tensor) + "_rounded", "tensor");
    std::string call = cat("quantize(", value.code);
    for (const char* field : {"scale", "zero", "min", "max"}) call += cat(", ", syntax_.real(grid->real(field)));
    out_.define(variable, call + ")");
    scope.define(tensor, {variable, value.tag});
  }

  std::string variableFor(const Step& step, size_t result) {
    const std::string_view type = step.op.member("type");
    if (!isNameless(step, result)) return names_.claim(step.scope.nameOf(step.results[result]), type);
    return names_.claim(type == "While"  ? "state"
                        : type == "If"   ? "chosen"
                        : type == "Cast" ? "cast"
                                         : kindOf(step.op),
                        "op");
  }

  Scope subgraph(const Record& table, const char* field) const {
    const auto found = subgraphs_.find(table.text(field));
    requireFit(found != subgraphs_.end());
    return Scope(*found->second);
  }

  // A variable that a loop writes again.
  Operand carried(std::string name, const Operand& initial) {
    out_.define(name, initial.code);
    return {std::move(name), {initial.tag.type, initial.tag.layout}};
  }

  void breakUnless(const Operand& condition) {
    out_.add({"if $0 <= 0: break", "if ($0 <= 0) break"}, {integerIn(condition)});
  }

  void writeBranches(const Step& step, const Record& table) {
    const std::span<const Record> fed = table.records("aliases_inputs");
    const std::span<const Record> given = table.records("aliases_outputs");
    requireFit(!step.operands.empty() && fed.size() == step.operands.size());
    std::vector<size_t> needed;
    Texts variables;
    for (size_t i = 0; i < step.results.size(); ++i) {
      if (!step.isNeeded[i]) continue;
      needed.push_back(i);
      variables.push_back(variableFor(step, i));
    }
    out_.add({"", "VARP $0"}, {join(variables, ", ")});
    out_.open({"if $0 > 0", "if ($0 > 0)"}, {integerIn(step.operands.front())}, false);
    Operands values;
    for (size_t side = 0; side < 2; ++side) {
      if (side == 1) out_.otherwise();
      Scope branch = subgraph(table, side == 0 ? "then_graph" : "else_graph");
      for (size_t i = 0; i < fed.size(); ++i) {
        for (const std::string& name : fed[i].texts("data")) branch.feed(name, step.operands[i]);
      }
      const Ints positional = branch.graph().ints("outputs");
      Ints results;
      for (const size_t i : needed) {
        requireFit(given.empty() ? i < positional.size() : i < given.size() && given[i].texts("data").size() == 2);
        results.push_back(given.empty() ? positional[i] : branch.tensorNamed(given[i].texts("data")[side]));
      }
      values = writeBody(branch, results);
      out_.assign(variables, codeOf(values));
    }
    out_.close();
    for (size_t i = 0; i < needed.size(); ++i)
      step.scope.define(step.results[needed[i]], {variables[i], {values[i].tag.type, values[i].tag.layout}});
  }

  // As ONNX's Loop. The op takes (limit, condition, carried...) and gives (carried..., stacked...); its body takes
  // (iteration, condition, carried...) and gives (condition, carried..., stacked...).
  void writeCountedLoop(const Step& step, const Record& table) {
    Scope body = subgraph(table, "body_graph");
    const Ints arguments = body.graph().ints("inputs");
    const Ints yields = body.graph().ints("outputs");
    requireFit(step.operands.size() >= 2 && arguments.size() == step.operands.size() &&
               yields.size() == step.results.size() + 1 && yields.size() + 1 >= arguments.size());
    const size_t carriedCount = arguments.size() - 2;
    // That is how a branch is written.
    const bool runsOnce = integerIn(step.operands[0]) == "1";
    Ints results{yields.front()};
    Texts variables;
    for (size_t i = 0; i < carriedCount; ++i) {
      Operand value = step.operands[i + 2];
      // What the body hands on unchanged is simply a variable from outside.
      if (yields[i + 1] != arguments[i + 2] && (!runsOnce || step.isNeeded[i])) {
        value = carried(variableFor(step, i), value);
        variables.push_back(value.code);
        results.push_back(yields[i + 1]);
      }
      body.define(arguments[i + 2], value);
      step.scope.define(step.results[i], value);
    }
    std::vector<size_t> stacked;
    Texts lists;
    for (size_t i = carriedCount; i < step.results.size(); ++i) {
      if (!step.isNeeded[i]) continue;
      stacked.push_back(i);
      results.push_back(yields[i + 1]);
      lists.push_back(names_.claim(step.scope.nameOf(step.results[i]) + "_steps", "loop"));
      out_.add({"$0 = []", "VARPS $0"}, {lists.back()});
    }

    const std::string counter = runsOnce ? "0" : names_.claim("i", "");
    body.define(arguments[0], {syntax_.say({"F.scalar($0)", "scalar<int>($0)"}, {counter}), {"int32"}, counter});
    body.define(arguments[1], step.operands[1]);
    const bool mayBeSkipped = !isAlwaysTrue(step.operands[1]);
    if (mayBeSkipped) out_.open({"if $0 > 0", "if ($0 > 0)"}, {integerIn(step.operands[1])}, false);
    if (!runsOnce)
      out_.open({"for $0 in range($1)", "for (int $0 = 0; $0 < $1; ++$0)"}, {counter, integerIn(step.operands[0])},
                true);
    Operands values = writeBody(body, results);
    Operand condition = values.front();
    // It is tested after the carried variables have changed.
    if (std::ranges::count(variables, condition.code) > 0) condition = carried(names_.claim("goes_on", ""), condition);
    const Texts code = codeOf(values);
    const size_t firstStacked = 1 + variables.size();
    for (size_t i = 0; i < lists.size(); ++i)
      out_.add({"$0.append($1)", "$0.push_back($1)"}, {lists[i], code[firstStacked + i]});
    out_.assign(variables, {code.data() + 1, code.data() + firstStacked});
    if (!runsOnce) {
      if (!isAlwaysTrue(condition) && condition.code != step.operands[1].code) breakUnless(condition);
      out_.close();
    }
    if (mayBeSkipped) out_.close();

    for (size_t i = 0; i < lists.size(); ++i) {
      const mnn_file::Tag& tag = values[firstStacked + i].tag;
      const std::string variable = variableFor(step, stacked[i]);
      out_.define(variable, syntax_.say({"F.stack($0)", "_Stack($0)"}, {lists[i]}));
      step.scope.define(step.results[stacked[i]], {variable, {tag.type, tag.layout}});
    }
  }

  // As TensorFlow's While, which other converters write. Everything is matched by name.
  void writeTestedLoop(const Step& step, const Record& table) {
    Scope test = subgraph(table, "cond_graph");
    Scope body = subgraph(table, "body_graph");
    const std::span<const Record> fed = table.records("aliases_inputs");
    const std::span<const std::string> given = table.texts("aliases_outputs");
    const Ints verdicts = test.graph().ints("outputs");
    requireFit(fed.size() == step.operands.size() && given.size() == step.results.size() && !verdicts.empty());
    std::map<std::string, Operand> values;
    for (size_t i = 0; i < fed.size(); ++i) {
      for (const std::string& name : fed[i].texts("data")) values[name] = step.operands[i];
    }
    Ints results;
    Texts variables;
    std::map<std::string, Operand> updatedBy;
    for (const Record& update : table.records("aliases_updates")) {
      const std::span<const std::string> fromAndTo = update.texts("data");
      requireFit(fromAndTo.size() == 2 && values.contains(fromAndTo[1]));
      Operand& value = values[fromAndTo[1]];
      updatedBy[fromAndTo[0]] = value = carried(names_.claim(fromAndTo[1], "state"), value);
      variables.push_back(value.code);
      results.push_back(body.tensorNamed(fromAndTo[0]));
    }
    for (const auto& [name, value] : values) {
      test.feed(name, value);
      body.feed(name, value);
    }
    out_.open({"while True", "while (true)"}, {}, true);
    breakUnless(writeBody(test, {verdicts.front()}).front());
    out_.assign(variables, codeOf(writeBody(body, results)));
    out_.close();
    for (size_t i = 0; i < given.size(); ++i) {
      if (!step.isNeeded[i]) continue;
      requireFit(updatedBy.contains(given[i]) || values.contains(given[i]));
      step.scope.define(step.results[i], (updatedBy.contains(given[i]) ? updatedBy : values)[given[i]]);
    }
  }

  const StoredNet& net_;
  Syntax syntax_;
  Identifiers names_;
  Statements out_;
  Calls calls_;
  std::map<std::string_view, const Record*> subgraphs_;
  int64_t opsSeen_ = 0;
};

}  // namespace

Forward writeForward(const StoredNet& net, const Texts& outputs, Syntax syntax, SideFiles& side) {
  if (net.root.member("usage") == "INFERENCE_STATIC")
    fail(Code::UnsupportedOp, "a static model holds copy commands in place of its graph", "Use --driver.");
  return ForwardWriter(net, syntax, side).write(outputs);
}

}  // namespace tomnn::code
