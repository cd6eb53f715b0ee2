// A model's variables: where the checkpoint has each one, and whether the model changes it as it runs.
#pragma once

#include <set>

#include "import/tensorflow/checkpoint.hpp"
#include "import/tensorflow/structure.hpp"

namespace tomnn::tensorflow {

// The functions that a node calls, and the first of its inputs that they take.
struct Callees {
  std::vector<std::string_view> names;
  size_t firstInput = 0;
};

Callees calleesOf(const NodeDef& node, const Model& model);

class Variables {
 public:
  Variables(const Model& model, ModelFiles& files, const Body& main, const Structure& structure);

  // Of a variable node of the main graph.
  ConstantPtr valueOf(const NodeDef& variable);

 private:
  // Both give nodes without inputs: variables, or a function's arguments.
  std::map<uint32_t, std::string> restoredIn(const Body& body, int depth);
  std::set<uint32_t> writtenBy(const Body& body, uint32_t node, int depth);

  const Model& model_;
  ModelFiles& files_;
  std::optional<Checkpoint> checkpoint_;
  std::map<const NodeDef*, std::string> keys_;
  std::set<const NodeDef*> written_;
  std::map<std::string_view, std::set<uint32_t>> writtenArguments_;
};

}  // namespace tomnn::tensorflow
