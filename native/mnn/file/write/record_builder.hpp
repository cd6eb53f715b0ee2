// Builds the FlatBuffer of a model that was read from MNN's own format, field for field.
#pragma once

#include "mnn/file/record.hpp"
#include "mnn/file/write/net_builder.hpp"

namespace tomnn {

struct RecordStorage {
  // Takes the float weights of convolutions and constants. Null leaves them as they are.
  WeightStorage* weights = nullptr;
  // Takes the other data of the source's .weight file. Null leaves every offset as it is.
  PayloadStream* external = nullptr;
};

NetStructure buildStoredNet(const StoredNet& net, RecordStorage storage, PayloadStream& tail);

}  // namespace tomnn
