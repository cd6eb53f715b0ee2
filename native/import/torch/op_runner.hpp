// What running a model takes, whichever way it was saved: each op becomes a source node, and a refused one a blocker.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "import/torch/aten/call.hpp"

namespace tomnn::torch {

class OpRunner {
 public:
  explicit OpRunner(Tensors& tensors) : tensors_(tensors), heap_(tensors.heap), build_(tensors.build) {}

  bool stopsAtFirstBlocker = false;
  bool keepsCustomOps = false;
  // Sees each tensor that an op of the main region gives, under its unique name, and may replace it.
  std::function<void(const std::string& name, Object& tensor)> onTensor;

  std::vector<Diagnostic> blockers;
  std::map<std::string, int64_t> opCounts;

 protected:
  // Calls `apply` as the source node of that name. Returns Kind::Blocked if it fails.
  Object attempt(const std::string& node, const std::string& op, AtenCall& call, const std::function<Object()>& apply);
  Object applyRow(const std::string& op, AtenCall& call) const;
  void nameTensor(Object& tensor, const std::string& name);
  void block(std::vector<Diagnostic> diagnostics);

  Tensors& tensors_;
  Heap& heap_;
  Builder& build_;
};

}  // namespace tomnn::torch
