// If and Loop over items, for the control flow of both versions of TensorFlow. A callback may be called several times.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "import/common/loop_memory.hpp"
#include "import/tensorflow/item.hpp"
#include "import/tensorflow/model.hpp"

namespace tomnn::tensorflow {

// The way that a selector goes, if it is known. A boolean goes way 0 or 1; an index out of range goes the last way.
std::optional<size_t> knownWay(const Item& selector, size_t ways);

using NodeNames = std::set<std::string>;

class Regions {
 public:
  Regions(Builder& build, Faults& faults) : build_(build), faults_(faults) {}

  Items buildChoice(const NodeDef& node, const Item& selector, size_t ways,
                    const std::function<Items(size_t way)>& buildWay);
  Items buildWhile(const NodeDef& node, const Items& initial, const std::function<Item(const Items&)>& condition,
                   const std::function<Items(const Items&)>& body);

  // The nodes in branches that did not fit their inputs. A branch often returns such a value for nobody to read.
  NodeNames invalidInBranches;
  // Those that an earlier import found to reach an output. Their branches are left out.
  NodeNames invalidAndNeeded;

 private:
  Items buildIf(Value* condition, const Site& site, const std::function<Items(bool)>& buildBranch);
  Items buildWays(const Site& site, Value* index, size_t from, size_t to, const std::function<Items(size_t)>& buildWay);
  void requireValid(const Items& results, size_t firstFault);

  Builder& build_;
  Faults& faults_;
  LoopMemory loops_;
  // For each result of a region, an item of the form that it has.
  Findings<Items> models_;
};

}  // namespace tomnn::tensorflow
