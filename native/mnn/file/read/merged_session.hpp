// Unpacks the Extra ops of the engine "MNN" and the type "Session", each of which holds a graph.
#pragma once

#include "mnn/file/record.hpp"

namespace tomnn::mnn_file {

// Puts their ops in their place in the main graph, and returns whether there was one. Fails with Code::DamagedFile.
bool unpackSessions(Record& root);

}  // namespace tomnn::mnn_file
