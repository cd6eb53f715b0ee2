// The ops that an importer reads: one row and one short function each. `Source` is the format's view of a node.
#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ops/builder.hpp"
#include "ops/inference.hpp"
#include "reports.generated.hpp"

namespace tomnn {

// Builds a source node. `Results` is what the format makes of several outputs.
template <class Source, class Results>
struct OpImporter {
  OpImporter(Value* (*function)(Source&, Builder&)) : one(function) {}
  OpImporter(Results (*function)(Source&, Builder&)) : many(function) {}
  OpImporter(Values (*function)(Source&, Builder&))
    requires(!std::is_same_v<Results, Values>)
      : many([function](Source& node, Builder& build) {
          const Values values = function(node, build);
          return Results(values.begin(), values.end());
        }) {}

  // An op without attributes needs no function of its own: a neutral op or a builder takes its inputs in order.
  OpImporter(const OpDef& op)
      : one([&op](Source& node, Builder& build) {
          if constexpr (requires { node.inputCount(); })
            require(node.inputCount() == op.minOperands, "the op takes ", op.minOperands, " inputs");
          Values operands;
          while (operands.size() < op.minOperands) operands.push_back(node.input(operands.size()));
          return build.apply(op, operands);
        }) {}
  template <class... Inputs>
  OpImporter(Value* (*builder)(Builder&, Inputs...))
      : one([builder](Source& node, Builder& build) {
          size_t next = 0;
          return std::apply(builder, std::tuple<Builder&, Inputs...>{build, Inputs{node.input(next++)}...});
        }) {}

  Results operator()(Source& node, Builder& build) const {
    return one ? Results(1, one(node, build)) : many(node, build);
  }

  std::function<Value*(Source&, Builder&)> one;
  std::function<Results(Source&, Builder&)> many;
};

// `Traits` is what else the format has to know of an op.
template <class Source, class Results, class Traits = std::monostate>
class OpTable {
 public:
  struct Row {
    using Importer = OpImporter<Source, Results>;
    Row(std::string_view names, Importer import, std::string_view note = {})
        : Row(names, std::move(import), Traits{}, note) {}
    Row(std::string_view names, Importer import, Traits traits, std::string_view note = {})
        : names(names), import(std::move(import)), traits(traits), note(note) {}

    // One op, or several with spaces between them.
    std::string_view names;
    Importer import;
    Traits traits;
    // For the manual: what the op needs, or what is refused.
    std::string_view note;
  };
  using Rows = std::vector<Row>;

  OpTable(std::initializer_list<Rows (*)()> families) {
    for (const auto family : families) {
      for (const Row& row : family()) {
        for (size_t start = 0, end = 0; start < row.names.size(); start = end + 1) {
          end = std::min(row.names.find(' ', start), row.names.size());
          const std::string_view name = row.names.substr(start, end - start);
          if (!rows_.emplace(name, row).second) fail(Code::Internal, cat("the op ", name, " has two rows"));
        }
      }
    }
  }

  // Null for an unknown op.
  const Row* find(std::string_view name) const {
    const auto found = rows_.find(name);
    return found != rows_.end() ? &found->second : nullptr;
  }
  const std::map<std::string_view, Row>& byName() const { return rows_; }

  std::vector<ListedOp> list() const {
    std::vector<ListedOp> ops;
    for (const auto& [name, row] : rows_) ops.push_back({cat(name), cat(row.note)});
    return ops;
  }

 private:
  std::map<std::string_view, Row> rows_;
};

}  // namespace tomnn
