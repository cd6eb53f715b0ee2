#include "bundle.hpp"

#include <algorithm>
#include <cstdint>

namespace tomnn::fuzz {
namespace {

constexpr std::string_view kMarker = "\n#file ";

std::string littleEndian(uint64_t number, size_t size) { return {reinterpret_cast<const char*>(&number), size}; }

}  // namespace

Bundle splitBundle(std::string_view input) {
  Bundle bundle;
  for (std::string_view name = "model";;) {
    const size_t end = input.find(kMarker);
    bundle.push_back({std::string(name), std::string(input.substr(0, end))});
    if (end == std::string_view::npos) return bundle;
    input.remove_prefix(end + kMarker.size());
    name = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(name.size() + 1, input.size()));
  }
}

std::string joinBundle(const Bundle& bundle) {
  std::string input = bundle[0].bytes;
  for (size_t i = 1; i < bundle.size(); ++i) input += std::string(kMarker) + bundle[i].name + '\n' + bundle[i].bytes;
  return input;
}

std::string zipOf(const Bundle& members) {
  std::string entries;
  std::string directory;
  for (const auto& [name, bytes] : members) {
    const std::string size = littleEndian(bytes.size(), 4);
    const std::string sizes = std::string(size).append(size).append(littleEndian(name.size(), 4));
    directory.append("PK\1\2").append(16, '\0').append(sizes).append(10, '\0');
    directory.append(littleEndian(entries.size(), 4)).append(name);
    entries.append("PK\3\4").append(14, '\0').append(sizes).append(name).append(bytes);
  }
  const std::string place = littleEndian(directory.size(), 4) + littleEndian(entries.size(), 4);
  return entries + directory + "PK\5\6" + std::string(8, '\0') + place + std::string(2, '\0');
}

}  // namespace tomnn::fuzz
