// A PNG or JPEG file as a sample.
#pragma once

#include "ir/graph.hpp"
#include "options.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn::check {

bool isPictureName(std::string_view path);

// One tensor for each input of the graph, of which all but its image input are null. The picture is stretched to the
// sizes that the input fixes. An input of bytes takes the pixels as they are.
Constants readPictureSample(FileSystem& files, const std::string& path, const Graph& graph, const Options& options);

}  // namespace tomnn::check
