// Branches and loops that are decided at run time. A body is run as a trial on the heap; whatever it changed there
// (variables, tensors, lists) becomes a result of the If, or is carried by the Loop.
#pragma once

#include <functional>

#include "import/common/loop_memory.hpp"
#include "import/torch/cell_paths.hpp"
#include "import/torch/tensors.hpp"

namespace tomnn::torch {

// Thrown where the model's code raises an exception.
struct Raised {
  std::string_view message;
  // It follows from what is known at conversion time, such as sizes, and is not all that its branch is there for.
  bool isIncidental = false;
};

// A branch that just raises is taken to be a check of the inputs, and is left out. So is one that throws InvalidBranch
// or raises incidentally, but the model then fails where it would be taken.
void runBranches(Tensors& tensors, Value* condition, const std::function<void()>& ifTrue,
                 const std::function<void()>& ifFalse);

// What earlier runs of the loops' bodies changed.
struct LoopFindings {
  struct Place {
    CellPath path;
    std::optional<size_t> index;  // Empty for a list that grows.
    bool isCarried = false;
  };

  Findings<std::vector<Place>> places;
  LoopMemory sizes;
};

struct LoopContext {
  Site site;
  Cell& variables;
  LoopFindings& findings;
};

// `body` returns whether to go on. The trip count and either condition may be null, as for Builder::loop.
void runLoop(Tensors& tensors, const LoopContext& context, Value* tripCount, Value* condition,
             const std::function<Value*(Value* iteration)>& body);

}  // namespace tomnn::torch
