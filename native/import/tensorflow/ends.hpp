// Which tensors of the main graph are the model's inputs and outputs, and what they are called.
#pragma once

#include "import/common/boundary.hpp"
#include "import/tensorflow/body.hpp"

namespace tomnn::tensorflow {

struct End {
  std::string name;
  Ref tensor;
  // An input that is left out unless the outputs need it.
  bool isOptional = false;
};

using Ends = std::vector<End>;

struct Interface {
  // Those that the signature or the options name. Other placeholders are inputs too, if the outputs need them.
  Ends inputs;
  Ends outputs;
  // The outputs are the nodes that nothing reads, and not single tensors.
  bool endsInSinks = false;
  // The cuts that the main graph lacks. They may be inside the functions that it calls, which shows only as it is
  // built.
  std::vector<std::string> innerInputs = {};
  std::vector<std::string> innerOutputs = {};
  // The model's own outputs, on the way to which those are found.
  Ends beyondInnerOutputs = {};
};

// Fails with Code::InvalidOption for a name or a signature that the model does not have.
Interface chooseInterface(const Model& model, const Body& body, const Boundary& boundary, const std::string& signature);

bool isPlaceholder(const NodeDef& node);
// Those without a default value.
Ends placeholders(const Body& body);
ShapeProto declaredShape(const Model& model, const NodeDef& placeholder);

}  // namespace tomnn::tensorflow
