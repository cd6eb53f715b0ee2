// MNNConvert's test folder: input.json, and one text file of numbers for each tensor.
#pragma once

#include <string>
#include <vector>

#include "ir/graph.hpp"
#include "vfs/file.hpp"

namespace tomnn::check {

struct TestFolder {
  Constants inputs;  // One for each of the graph's.
  std::vector<std::string> outputs;
  // For each of those, flat.
  Constants answers;
};

TestFolder readTestFolder(FileSystem& files, const std::string& folder, const Graph& graph);

}  // namespace tomnn::check
