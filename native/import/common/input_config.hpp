// Reads the file of the option `inputConfigFile`:
//
//   input_size = 2
//   input_names = image,mask  # A comment.
//   input_dims = 1x3x224x224,1x224x224
//
// input_size may be left out, and so may the name of a lone input.
#pragma once

#include <string>
#include <vector>

#include "vfs/file.hpp"

namespace tomnn {

// As the option `inputShape` has them. Fails with Code::InvalidOption.
std::vector<std::string> readInputShapes(const File& file);

}  // namespace tomnn
