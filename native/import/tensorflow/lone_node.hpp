// A TensorFlow node outside any graph of TensorFlow's, as a TFLite model holds a Flex op.
#pragma once

#include <string_view>

#include "import/tensorflow/item.hpp"
#include "options.generated.hpp"

namespace tomnn::tensorflow {

bool readsOp(std::string_view op);
// `definition` is a NodeDef in the binary format.
Items importLoneNode(std::string_view op, std::string_view definition, const Items& inputs, Builder& build,
                     const Options& options);

}  // namespace tomnn::tensorflow
