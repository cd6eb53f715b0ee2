// Erases every node that no output depends on. No op has an effect other than its results.
#include <vector>

#include "passes/rewriter.hpp"

namespace tomnn {

int64_t removeDeadNodes(Rewriter& rewriter) {
  const std::vector<Node*> nodes = rewriter.nodes();
  int64_t erased = 0;
  for (size_t i = nodes.size(); i-- > 0;) {
    if (nodes[i]->parent() == nullptr || !nodes[i]->isUnused()) continue;
    rewriter.at(*nodes[i]);
    rewriter.eraseIfUnused(nodes[i]);
    ++erased;
  }
  return erased;
}

}  // namespace tomnn
