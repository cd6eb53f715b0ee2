#include "import/common/unread_inputs.hpp"

#include <utility>

#include "import/common/invalid_branch.hpp"

namespace tomnn {

void dropUnreadInputs(Graph& graph, const std::function<bool(size_t)>& mayGo) {
  guardOutputs(graph);  // Until then nothing reads a requirement.
  Region& main = graph.main();
  for (Node* node = main.terminator().previous(); node != nullptr;) {
    Node* current = std::exchange(node, node->previous());
    if (current->isUnused()) current->erase();
  }
  for (size_t i = main.arguments().size(); i-- > 0;) {
    if (!main.arguments()[i]->uses().empty() || !mayGo(i)) continue;
    main.removeArgument(i);
    graph.inputs.erase(graph.inputs.begin() + static_cast<ptrdiff_t>(i));
  }
}

}  // namespace tomnn
