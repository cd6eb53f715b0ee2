// Which of a file's tensors stand for which of the source's values. Only their names tell.
#pragma once

#include <vector>

#include "check/mnn/net_program.hpp"

namespace tomnn::check {

struct Anchor {
  // Several where the source gives one name to many values, as Caffe's in-place layers do.
  std::vector<const Value*> candidates;
  bool isOutput = false;
  // The writer may have made the name up, so it counts only if the values agree.
  bool isTentative = false;
};

// By the id of the file's value.
std::vector<Anchor> findAnchors(const Program& source, const NetProgram& file);

// The source's value for the nearest tensor that the node leads to; null when there is none.
const Value* sourceValueAfter(const Node& fileNode, const std::vector<Anchor>& anchors);

}  // namespace tomnn::check
