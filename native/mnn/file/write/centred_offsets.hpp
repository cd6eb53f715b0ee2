#pragma once

#include "mnn/file/record.hpp"

namespace tomnn {

// Makes each offset of an IDSTQuan the value of its block's middle code, and not of the lowest. A convolution reads
// either form, but MNN's engine for language models looks up embeddings only in this one.
void centreOffsets(Record& codes);

}  // namespace tomnn
