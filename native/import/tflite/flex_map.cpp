#include "import/tflite/flex_map.hpp"

#include <flatbuffers/flexbuffers.h>

#include "import/tflite/flat_table.hpp"

namespace tomnn::tflite {

std::map<std::string, float, std::less<>> readFlexMap(std::string_view bytes) {
  constexpr size_t kMostEntries = 256;
  // The library reads numbers in place, so it gets an aligned copy. Its verifier does not see that a key ends.
  std::vector<uint8_t> buffer(bytes.begin(), bytes.end());
  buffer.push_back(0);
  const auto root = [&] { return flexbuffers::GetRoot(buffer.data(), bytes.size()); };
  std::vector<uint8_t> visited;
  const bool isMap = flexbuffers::VerifyBuffer(buffer.data(), bytes.size(), &visited) && root().IsMap();
  const flexbuffers::Map map = isMap ? root().AsMap() : flexbuffers::Map::EmptyMap();
  if (!isMap || map.size() > kMostEntries || map.Keys().size() != map.size())
    failDamaged("a custom op's options are not a FlexBuffers map");

  std::map<std::string, float, std::less<>> entries;
  for (size_t i = 0; i < map.size(); ++i) {
    const flexbuffers::Reference value = map.Values()[i];
    if (value.IsNumeric() || value.IsBool()) entries[map.Keys()[i].AsKey()] = value.AsFloat();
  }
  return entries;
}

std::string readFlexNode(std::string_view bytes) {
  const std::vector<uint8_t> buffer(bytes.begin(), bytes.end());
  std::vector<uint8_t> visited;
  const bool isSound = flexbuffers::VerifyBuffer(buffer.data(), buffer.size(), &visited);
  const flexbuffers::Vector parts = isSound && flexbuffers::GetRoot(buffer).IsUntypedVector()
                                        ? flexbuffers::GetRoot(buffer).AsVector()
                                        : flexbuffers::Vector::EmptyVector();
  if (parts.size() != 2 || !parts[1].IsString()) failDamaged("a Flex op's options do not hold its node");
  return parts[1].AsString().str();
}

}  // namespace tomnn::tflite
