// What the fuzzer runs, and the unit tests replay.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tomnn::fuzz {

struct Target {
  std::string_view name;
  void (*read)(std::string_view input);

  // Whether the input was taken or refused. A fault of the converter's own leaves as an exception.
  bool accepts(std::string_view input) const;
};

std::span<const Target> allTargets();

}  // namespace tomnn::fuzz
