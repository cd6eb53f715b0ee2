// If and Loop over items, for the control flow of both versions of TensorFlow. A callback may be called several times.
#pragma once

#include <functional>

#include "import/tensorflow/item.hpp"

namespace tomnn::tensorflow {

// The way that a selector goes, if it is known. A boolean goes way 0 or 1; an index out of range goes the last way.
std::optional<size_t> knownWay(const Item& selector, size_t ways);

Items buildChoice(Builder& build, Faults& faults, const Item& selector, size_t ways,
                  const std::function<Items(size_t way)>& buildWay);

Items buildWhile(Builder& build, Faults& faults, const Items& initial,
                 const std::function<Item(const Items&)>& condition, const std::function<Items(const Items&)>& body);

}  // namespace tomnn::tensorflow
