// Branches and loops that are decided at run time. A body is run as a trial on the heap; whatever it changed there
// (variables, tensors, lists) becomes a result of the If, or is carried by the Loop.
#pragma once

#include <functional>

#include "import/torch/tensors.hpp"

namespace tomnn::torch {

// Thrown where the model's code raises an exception.
struct Raised {
  std::string_view message;
};

// A branch that raises is taken to be a check of the inputs, and is left out.
void runBranches(Tensors& tensors, Value* condition, const std::function<void()>& ifTrue,
                 const std::function<void()>& ifFalse);

// `body` returns whether to go on. The trip count and either condition may be null, as for Builder::loop.
void runLoop(Tensors& tensors, Value* tripCount, Value* condition, const std::function<Value*(Value* iteration)>& body);

}  // namespace tomnn::torch
