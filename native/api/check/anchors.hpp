// Which of a file's tensors stand for which of the source's values, in bodies too. Only their names tell.
#pragma once

#include <unordered_map>
#include <vector>

#include "mnn/emulate/net_program.hpp"

namespace tomnn::check {

struct Anchor {
  // Several where the source gives one name to many values, as Caffe's in-place layers do.
  std::vector<const Value*> candidates;
  bool isOutput = false;
  // The name may be made up, or the two may run at different times, so it counts only if the values agree.
  bool isTentative = false;
};

class Anchors {
 public:
  Anchors(const Program& source, const NetProgram& file);

  // By the file's value.
  const std::unordered_map<const Value*, Anchor>& all() const { return anchors_; }
  // The source's value for the nearest tensor that the node leads to; null when there is none.
  const Value* sourceValueAfter(const Node& fileNode) const;

 private:
  std::unordered_map<const Value*, Anchor> anchors_;
  // Of the file's bodies.
  std::unordered_map<const Region*, const Node*> owners_;
};

}  // namespace tomnn::check
