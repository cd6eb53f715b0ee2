// Turns a record into a FlatBuffer, through the binary schema. Its tables, texts and lists are built in memory. Its
// vectors of data follow in a tail, which makes an ordinary valid buffer since offsets only point forward.
#pragma once

#include <flatbuffers/detached_buffer.h>

#include "mnn/file/record.hpp"
#include "mnn/file/write/payload_stream.hpp"

namespace tomnn {

// Returns all that comes before the tail. A table in place of a vector of bytes becomes a FlatBuffer inside this one.
flatbuffers::DetachedBuffer serialize(const Record& root, PayloadStream& tail,
                                      int64_t mostTables = net_schema::kMostTables);

// Fails with Code::LimitExceeded.
void requireFewTables(int64_t tables, int64_t most = net_schema::kMostTables);

}  // namespace tomnn
