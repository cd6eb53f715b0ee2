// The Caffe importer.
#pragma once

#include <string>

#include "import/import.hpp"

namespace tomnn::caffe {

// Whether the file starts as a network's definition does.
bool isDefinition(const File& file);

// `path` is the weights or the definition. The other is `options.prototxt`, or else the file of the same stem. Fills in
// all but the format.
ImportedModel importModel(FileSystem& files, const std::string& path, const Options& options,
                          const ImportProgress& progress);

// The supported layers, as a Markdown table.
std::string opsTable();

}  // namespace tomnn::caffe
