// What a data layer does to the images that it reads.
#pragma once

#include <optional>

#include "import/caffe/net.hpp"
#include "import/common/model_files.hpp"
#include "ir/graph.hpp"
#include "support/preprocessing.hpp"

namespace tomnn::caffe {

// The message that gives a setting: the first formats had them among the layer's own, where they take precedence.
Params holderOf(const Params& layer, std::string_view setting);

// Also remarks on it. `type` is that of the graph's input. Empty when the layer hands its images on as they are.
std::optional<Preprocessing> preprocessingOf(const NetLayer& layer, const Type& type, ModelFiles& files, Graph& graph);

}  // namespace tomnn::caffe
