// What can stop a run.
#pragma once

#include <functional>
#include <optional>

#include "support/diagnostic.hpp"

namespace tomnn::check {

// The source cannot be evaluated on these inputs.
struct SourceFailure : Failure {
  using Failure::Failure;
};

// Empty when all went well. A SourceFailure is thrown on, and so is what is wrong with the user's storage, which is no
// verdict on the model.
std::optional<Diagnostic> troubleIn(const std::function<void()>& work);
// Whether the model or the file is at fault, rather than beyond the check.
bool isFault(const Diagnostic& trouble);

}  // namespace tomnn::check
