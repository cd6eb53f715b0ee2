// Writes a model's graph as the statements of one function. Subgraphs become the bodies of its loops and branches.
#pragma once

#include <string>
#include <vector>

#include "mnn/code/side_files.hpp"

namespace tomnn::code {

struct Forward {
  std::vector<std::string> parameters;  // One for each Input op.
  std::string statements;
  std::string stubs;
};

Forward writeForward(const StoredNet& net, const Texts& outputs, Syntax syntax, SideFiles& side);

}  // namespace tomnn::code
