// MNN's own two formats, as sources.
#include <algorithm>
#include <array>
#include <cstring>

#include "import/common/format.hpp"
#include "mnn/file/read/mnn.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// An .mnn file has no identifier, so this looks for a FlatBuffer's root table, with the op and tensor lists of a Net.
Evidence recognizeMnnNet(const File& /*file*/, std::string_view head) {
  const auto read = [&]<class T>(int64_t offset, T value) -> int64_t {
    if (offset >= 0 && offset <= std::ssize(head) - int64_t{sizeof(T)}) std::memcpy(&value, &head[offset], sizeof(T));
    return value;
  };
  const int64_t root = read(0, uint32_t{});
  const int64_t vtable = root - read(root, int32_t{});
  const int64_t size = read(vtable, uint16_t{});
  const auto hasField = [&](int64_t index) { return read(vtable + 4 + 2 * index, uint16_t{}) != 0; };
  const bool isTable = root % 4 == 0 && vtable >= 4 && vtable != root && size >= 20 && size <= 64;
  return isTable && hasField(3) && hasField(7) ? Evidence::Layout : Evidence::None;
}

// An object whose first key is a field of a Net.
Evidence recognizeMnnJson(const File& /*file*/, std::string_view head) {
  constexpr std::string_view kBlank = " \t\r\n\xef\xbb\xbf\xc2\xa0";
  // The reader refuses a comment or a Markdown fence by name.
  const auto nextToken = [&](size_t from) {
    size_t at = head.find_first_not_of(kBlank, from);
    while (at < head.size() && (head[at] == '/' || head[at] == '#' || head[at] == '`'))
      at = head.find_first_not_of(kBlank, head.find('\n', at));
    return at;
  };
  const size_t brace = nextToken(0);
  if (!hasAt(head, brace, "{")) return Evidence::None;
  const size_t key = nextToken(brace + 1);
  constexpr std::array kKeys{
      "bizCode",    "extraTensorDescribe", "extraInfo",  "oplists",      "outputName", "usage",
      "sourceType", "preferForwardType",   "tensorName", "tensorNumber", "subgraphs",  "mnn_uuid"};
  const auto isFirstKey = [&](const char* name) { return hasAt(head, key, cat("\"", name, "\"")); };
  return std::ranges::any_of(kKeys, isFirstKey) ? Evidence::Words : Evidence::None;
}

}  // namespace

extern const Format kMnnFormat{"MNN", "an MNN model", recognizeMnnNet, mnn_file::importModel};
extern const Format kJsonFormat{"JSON", "an MNN model in JSON form", recognizeMnnJson, mnn_file::importJson};

}  // namespace tomnn
