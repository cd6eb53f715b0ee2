// What generated programs know of their inputs: how they are preprocessed, and made-up ones that work.
#pragma once

#include "api/code.hpp"
#include "mnn/code/programs.hpp"

namespace tomnn {

// The source may be the written file itself. An input stays without a sample when the check's search finds none.
void learnOfInputs(code::Model& model, const CodeSource& source, const Options& options);

}  // namespace tomnn
