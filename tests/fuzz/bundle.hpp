// Several files in one fuzzer input. Each starts with a line "#file NAME"; what precedes the first is named "model".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tomnn::fuzz {

struct Member {
  std::string name;
  std::string bytes;
};

// Never empty: the first member is the model, even if it has no bytes.
using Bundle = std::vector<Member>;

Bundle splitBundle(std::string_view input);
std::string joinBundle(const Bundle& bundle);

// A zip archive of the members, stored. It has no checksums, which are read only for deflated entries.
std::string zipOf(const Bundle& members);

}  // namespace tomnn::fuzz
