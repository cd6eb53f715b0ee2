#include "import/llm/gguf_file.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "import/common/paged_file.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

class HeaderCursor {
 public:
  enum ValueType : uint8_t { kFloat = 6, kFlag = 7, kText = 8, kList = 9, kDouble = 12 };

  explicit HeaderCursor(const std::shared_ptr<const File>& file) : pages(file, "GGUF") {}

  uint64_t whole(size_t size) { return pages.number(advance(size), size); }

  uint64_t count(uint64_t most, std::string_view what) {
    const uint64_t count = whole(8);
    pages.requireInside(position, count);
    if (count > most) fail(Code::LimitExceeded, cat("the GGUF file has more than ", most, " ", what));
    return count;
  }

  std::string text() {
    std::string text(static_cast<size_t>(count(64 << 20, "bytes in a text")), '\0');
    pages.copy(advance(text.size()), std::as_writable_bytes(std::span(text)));
    return text;
  }

  double number(uint64_t type) {
    // Integers come in pairs, the unsigned first.
    constexpr std::array<uint8_t, 13> kSizes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    if (type >= kSizes.size() || kSizes[type] == 0) pages.failDamaged(cat("a setting has the type ", type));
    const uint64_t bits = whole(kSizes[type]);
    if (type == kFloat) return std::bit_cast<float>(static_cast<uint32_t>(bits));
    if (type == kDouble) return std::bit_cast<double>(bits);
    const int unused = 64 - 8 * kSizes[type];
    return type % 2 == 0 ? static_cast<double>(bits)
                         : static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
  }

  Json value(uint64_t type) {
    if (--valuesLeft_ < 0) fail(Code::LimitExceeded, "the GGUF file has more than a million values in its settings");
    return type == kText ? Json::of(text()) : Json::of(number(type));
  }

  PagedFile pages;
  uint64_t position = 4;

 private:
  uint64_t advance(uint64_t size) {
    constexpr uint64_t kLongestHeader = uint64_t{256} << 20;
    if (position + size > kLongestHeader) fail(Code::LimitExceeded, "the GGUF file's header is longer than 256 MiB");
    return std::exchange(position, position + size);
  }

  int64_t valuesLeft_ = 1'000'000;
};

void readSetting(HeaderCursor& cursor, GgufFile& header) {
  const std::string key = cursor.text();
  const uint64_t type = cursor.whole(4);
  if (type != HeaderCursor::kList) return header.settings.set(key, cursor.value(type));
  const uint64_t itemType = cursor.whole(4);
  const uint64_t count = cursor.count(2 * kMostTokens, "items in a list");
  if (!isAmong(key, {"tokenizer.ggml.tokens", "tokenizer.ggml.merges", "tokenizer.ggml.scores",
                     "tokenizer.ggml.token_type", "tokenizer.ggml.precompiled_charsmap"})) {
    Json list{.kind = Json::Kind::List};
    while (list.items.size() < count) list.items.push_back(cursor.value(itemType));
    header.settings.set(key, std::move(list));
  } else if (itemType == HeaderCursor::kText) {
    std::ranges::generate(header.texts[key] = std::vector<std::string>(count), [&] { return cursor.text(); });
  } else {
    std::ranges::generate(header.numbers[key] = Floats(count),
                          [&] { return static_cast<float>(cursor.number(itemType)); });
  }
}

}  // namespace

GgufFile::GgufFile(std::shared_ptr<const File> given) : file(std::move(given)) {
  HeaderCursor cursor(file);
  if (file->head(4) != "GGUF") fail(Code::UnknownFormat, cat("'", file->path(), "' is not a GGUF file"));
  if (const uint64_t version = cursor.whole(4); version != 2 && version != 3) {
    fail(Code::UnsupportedModel,
         cat("the GGUF file has the version ", version, ", and only little-endian 2 and 3 are read"));
  }
  tensors.resize(static_cast<size_t>(cursor.count(100'000, "tensors")));
  for (uint64_t left = cursor.count(10'000, "settings"); left > 0; --left) readSetting(cursor, *this);
  for (Entry& tensor : tensors) {
    tensor.name = cursor.text();
    const uint64_t rank = cursor.whole(4);
    if (rank < 1 || rank > 4) cursor.pages.failDamaged(cat("'", tensor.name, "' has ", rank, " dimensions"));
    while (tensor.dims.size() < rank) {
      const uint64_t size = cursor.whole(8);
      if (size < 1 || size > INT32_MAX) cursor.pages.failDamaged(cat("'", tensor.name, "' has an impossible shape"));
      tensor.dims.insert(tensor.dims.begin(), static_cast<int64_t>(size));
    }
    tensor.type = static_cast<uint32_t>(cursor.whole(4));
    tensor.offset = cursor.whole(8);
    cursor.pages.requireInside(tensor.offset, 0);
  }
  const auto alignment = static_cast<uint64_t>(
      settings.has("general.alignment") ? settings["general.alignment"].count(INT32_MAX).value_or(0) : 32);
  if (alignment == 0) cursor.pages.failDamaged("its alignment makes no sense");
  for (Entry& tensor : tensors) tensor.offset += (cursor.position + alignment - 1) / alignment * alignment;
}

}  // namespace tomnn::llm
