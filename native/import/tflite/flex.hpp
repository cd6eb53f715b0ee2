// Flex ops, which are TensorFlow's own, and the loops and branches that carry their lists.
#pragma once

#include "import/tflite/table.hpp"

namespace tomnn::tflite {

// Null unless it is a Flex op that the TensorFlow importer reads.
const OpRow* findFlexOp(const OpCode& code);

using Step = std::function<Items(const Items&)>;
// For items of any kind but resources.
Items buildListLoop(Builder& build, const Items& initial, const Step& test, const Step& body);
Items buildListChoice(Builder& build, Value* selector, size_t ways, const std::function<Items(size_t way)>& buildWay);

}  // namespace tomnn::tflite
