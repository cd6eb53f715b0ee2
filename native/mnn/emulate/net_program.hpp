// A file's ops, evaluated from their records by the runtime's rules. It shares nothing with lowering or the writer.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "eval/run.hpp"
#include "mnn/emulate/code_grids.hpp"

namespace tomnn::check {

// Its graph has an argument for each Input op, with the declared type and layout, and a node for each other op.
class NetProgram final : public Program {
 public:
  // Of the main graph, for the tensors of these names. The net must have no fault that reading it finds.
  NetProgram(const StoredNet& net, const std::vector<std::string>& outputs);

  Constants evaluate(const Step& step, const Constants& reads, RunState& state) const override;
  // These three take the nodes of subgraphs too.
  Precision precisionOf(const Node& node) const override;
  const Record& recordOf(const Node& node) const { return programOf(node).ops_[node.origins[0]]; }
  const CodeGrids& gridsOf(const Node& node) const { return programOf(node).grids_; }

 private:
  NetProgram(const NetProgram& main, const Record& subgraph);

  const NetProgram& programOf(const Node& node) const;
  std::vector<Body> bodiesOf(const Node& node) const override;
  // Returns the values by tensor index.
  Values addOps(const Record& body, std::span<const std::string> names);
  const NetProgram& subgraph(std::string_view name) const;
  Constants storedData(const Record& op, uint64_t jitter) const;
  Constants runIf(const Record& parameter, const Constants& operands, RunState& state) const;
  Constants runWhile(const Record& parameter, const Constants& operands, RunState& state) const;
  // Whether this body's condition is a constant 0, as it is for a branch that was written as a loop.
  bool endsItsLoop() const;
  Constants runBody(const Constants& arguments, RunState& state) const;

  const StoredNet& net_;
  const NetProgram& main_;
  std::span<const Record> ops_;
  Graph nodes_;
  CodeGrids grids_;
  // Of a subgraph: which argument each of a loop's values is.
  std::vector<size_t> argumentOrder_;
  // These are filled on first use. A loop would decode its weights in every iteration.
  mutable std::map<std::string, std::unique_ptr<NetProgram>, std::less<>> subgraphs_;
  mutable std::map<const Graph*, const NetProgram*> programs_;
  mutable std::map<std::pair<const Record*, uint64_t>, Constants> heldData_;
};

}  // namespace tomnn::check
