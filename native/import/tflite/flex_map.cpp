// The buffer ends with the root's offset, type and width. Offsets point backwards. A map is its values and then a type
// byte for each, preceded by the offset of its keys, their width, and the count.
#include "import/tflite/flex_map.hpp"

#include <bit>

#include "import/tflite/flat_table.hpp"

namespace tomnn::tflite {
namespace {

enum FlexType : uint8_t { kInt = 1, kUint = 2, kFloat = 3, kMap = 9, kBool = 26 };
constexpr uint64_t kMostEntries = 256;

void requireSoundMap(bool holds) {
  if (!holds) failDamaged("a custom op's options are not a FlexBuffers map");
}

}  // namespace

std::map<std::string, float, std::less<>> readFlexMap(std::string_view bytes) {
  const auto number = [&](uint64_t at, uint64_t width) {
    requireSoundMap(width >= 1 && width <= 8 && at <= bytes.size() && width <= bytes.size() - at);
    uint64_t bits = 0;
    for (uint64_t i = 0; i < width; ++i) bits |= uint64_t{static_cast<uint8_t>(bytes[at + i])} << (8 * i);
    return bits;
  };
  const auto follow = [&](uint64_t at, uint64_t width) { return at - number(at, width); };
  const uint64_t end = bytes.size();
  const uint64_t rootWidth = number(end - 1, 1);
  const uint64_t rootType = number(end - 2, 1);
  const uint64_t values = follow(end - 2 - rootWidth, rootWidth);
  const uint64_t width = uint64_t{1} << (rootType & 3);
  const uint64_t count = number(values - width, width);
  const uint64_t keyWidth = number(values - 2 * width, width);
  const uint64_t keys = follow(values - 3 * width, width);
  requireSoundMap(rootType >> 2 == kMap && count <= kMostEntries);

  std::map<std::string, float, std::less<>> entries;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t start = follow(keys + i * keyWidth, keyWidth);
    requireSoundMap(start < end);
    const std::string key(bytes.substr(start, bytes.find('\0', start) - start));
    const uint64_t bits = number(values + i * width, width);
    const uint64_t type = number(values + count * width + i, 1) >> 2;
    const uint64_t unused = 64 - 8 * width;
    if (type == kInt) entries[key] = static_cast<float>(static_cast<int64_t>(bits << unused) >> unused);
    if (type == kUint || type == kBool) entries[key] = static_cast<float>(bits);
    if (type == kFloat) {
      entries[key] = width == 8 ? static_cast<float>(std::bit_cast<double>(bits))
                                : std::bit_cast<float>(static_cast<uint32_t>(bits));
    }
  }
  return entries;
}

}  // namespace tomnn::tflite
