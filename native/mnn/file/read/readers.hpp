// The two forms of an MNN model, each read as the record of a Net. What is malformed fails with Code::DamagedFile.
#pragma once

#include <memory>

#include "mnn/file/record.hpp"
#include "vfs/file.hpp"

namespace tomnn::mnn_file {

// Long vectors stay in the file.
Record readBinary(const std::shared_ptr<const File>& file);
// The Merge table that a merged op's `info` holds.
Record readMerged(const Constant& bytes);
// An error gives the line and the column.
Record readJson(const File& file);

}  // namespace tomnn::mnn_file
