// The inputs, outputs, state and cuts of one run of a model, whichever way it was saved.
#pragma once

#include <set>
#include <string>

#include "import/common/boundary.hpp"
#include "import/common/import.hpp"
#include "import/torch/op_runner.hpp"

namespace tomnn::torch {

class Edges {
 public:
  // `states` are the paths of the saved tensors that the model is known to change.
  Edges(const Boundary& boundary, Graph& graph, const std::set<std::string>& states = {});

  // The next input of forward, as a Kind::Tensor, Kind::Complex or Kind::Number.
  Object addArgument(const std::string& name, const Type& type, Kind kind);
  // A probe stops at the first blocker, and makes no cut.
  void watch(OpRunner& runner, bool isProbe);
  // Sets the outputs, and hands the runner's findings to the model.
  void finish(OpRunner& runner, const Object& returned, ImportedModel& model);

  Heap heap;
  Builder build;
  Tensors tensors;
  Objects arguments;
  bool returnsChangedInputs = false;

 private:
  Value* addInput(const std::string& name, const Type& type);
  void cutAt(const std::string& name, Object& tensor);
  std::vector<std::string> tensorNames() const;
  void flatten(const Object& object, Values& values, int depth);
  void setOutputs(const Object& returned, bool cuts);
  void addOutput(const std::string& name, Value* value);
  void addStateOutput(const std::string& path, const State& state);

  const Boundary& boundary_;
  Graph& graph_;
  std::vector<std::string> argumentNames_;
  std::map<std::string, Value*> named_;  // Null where the op was refused.
};

}  // namespace tomnn::torch
