// What the record of a Net holds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "mnn/file/record.hpp"
#include "reports.generated.hpp"

namespace tomnn {

struct NetSurvey {
  // An op type, and a fact about an op of that type: "inputs=2", or a field that does not have its default, such as
  // "UnaryOp.opType=SILU" or "Blob.external=". Facts about the model as a whole have the type "Net".
  using Fact = std::pair<std::string_view, std::string>;

  // With the name of the first op that it is true of.
  std::map<Fact, std::string> facts;
  // A constant counts for its first reader, and shared data once.
  std::map<std::string, int64_t> bytesByOp;
  OpCounts ops;
};

NetSurvey surveyNet(const Record& net);

}  // namespace tomnn
