// Keeps a layer that no importer knows.
#pragma once

#include "import/caffe/net.hpp"
#include "ops/builder.hpp"

namespace tomnn::caffe {

// A definition gives no shapes, so each top is taken to have the first bottom's rank.
Values keepCustomLayer(const NetLayer& layer, const Values& bottoms, const Constants& blobs, Builder& build);

}  // namespace tomnn::caffe
