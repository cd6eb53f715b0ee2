// A model may have a branch for each of several input sizes, and its framework finds fault with one only when it is
// taken. Such a branch is left out. The model then gives its outputs only if the condition went the other way.
#pragma once

#include <functional>
#include <vector>

#include "ops/builder.hpp"

namespace tomnn {

// Thrown in place of the blockers of a branch whose ops do not fit their operands.
struct InvalidBranch {
  std::vector<Diagnostic> blockers;
};

// Throws InvalidBranch, and takes them out of the list, if the blockers from `first` on show such a branch.
void throwIfInvalid(std::vector<Diagnostic>& blockers, size_t first);

// As Builder::branch, for branches that may throw InvalidBranch. Throws Failure if no way is left.
Values buildValidBranches(Builder& build, Value* condition, const std::function<Values()>& ifTrue,
                          const std::function<Values()>& ifFalse);

// Moves a finished branch out of its If, which is about to be given up, and returns its results. To build it again
// would double the time with each level.
Values hoistBranch(Region& branch);

// Notes that the model must fail if it gets here and the condition is not `way`.
void requireWay(Builder& build, Value* condition, bool way, const InvalidBranch& other);

// Makes every output depend on what `requireWay` has noted, and warns of each branch that was left out.
void guardOutputs(Graph& graph);

}  // namespace tomnn
