#include "import/common/loop_memory.hpp"

namespace tomnn {

Site currentSite(const Builder& build, const void* definition) {
  return {definition, build.origins.empty() ? "" : build.graph().sources[build.origins.front()].name};
}

bool isNestedDeeply(const Builder& build) {
  const Node* owner = build.anchor().parent()->owner();
  return owner != nullptr && owner->parent()->owner() != nullptr;
}

Values LoopMemory::loop(Builder& build, const Site& site, Value* tripCount, Value* condition, const Values& initial,
                        const Builder::LoopBody& body) {
  std::vector<Change> known = changes_.recall(build, site).value_or(std::vector<Change>());
  if (known.size() != initial.size()) known.clear();
  Values arguments;
  Values results = build.loop(tripCount, condition, initial, [&](Value* iteration, const Values& carried) {
    for (size_t i = 0; arguments.empty() && i < known.size(); ++i) {
      std::optional<Dims>& shape = carried[i]->type.shape;
      if (known[i].ofRank) shape.reset();
      if (!shape || shape->size() != known[i].ofAxis.size()) continue;
      for (size_t axis = 0; axis < shape->size(); ++axis) {
        if (known[i].ofAxis[axis]) (*shape)[axis] = Dim::unknown();
      }
    }
    arguments = carried;
    return body(iteration, carried);
  });

  std::vector<Change> found(initial.size());
  for (size_t i = 0; i < initial.size(); ++i) {
    const Type& first = initial[i]->type;
    const Type& every = arguments[i]->type;
    found[i].ofRank = first.hasRank() && !every.hasRank();
    for (int64_t axis = 0; every.hasRank() && axis < every.rank(); ++axis)
      found[i].ofAxis.push_back(every.dim(axis) != first.dim(axis));
  }
  changes_.keep(site, std::move(found));
  return results;
}

}  // namespace tomnn
