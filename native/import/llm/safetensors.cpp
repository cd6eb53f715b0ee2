// A safetensors file is the length of a JSON header, that header, and the tensors' bytes.
#include "import/llm/source.hpp"
#include "support/text.hpp"

namespace tomnn::llm {
namespace {

class Header final : public File {
 public:
  Header(const File& file, uint64_t size) : file_(file), size_(size) {}
  const std::string& path() const override { return file_.path(); }
  uint64_t size() const override { return size_; }
  void read(uint64_t offset, std::span<std::byte> out) const override { file_.read(sizeof size_ + offset, out); }

 private:
  const File& file_;
  uint64_t size_;
};

}  // namespace

void readSafetensors(const std::shared_ptr<const File>& file, Tensors& tensors,
                     const std::function<std::string(const std::string&)>& nameOf) {
  constexpr int64_t kLargestOffset = int64_t{1} << 50;
  const auto requireSound = [&](bool holds, std::string_view otherwise) {
    if (holds) return;
    fail(Code::DamagedFile, cat("'", file->path(), "' is damaged: ", otherwise),
         "Check that it was copied or downloaded whole.");
  };
  uint64_t length = 0;
  if (file->size() >= sizeof length) file->read(0, std::as_writable_bytes(std::span(&length, 1)));
  requireSound(length > 0 && length <= file->size() - sizeof length, "it has no safetensors header");
  const Json header = readJsonFile(Header(*file, length));
  for (size_t i = 0; i < header.keys.size(); ++i) {
    const std::string name = header.keys[i] == "__metadata__" ? std::string() : nameOf(header.keys[i]);
    if (name.empty()) continue;
    const Json& entry = header.items[i];
    StoredTensor tensor{.nameInFile = header.keys[i], .typeName = entry["dtype"].text};
    Ints span;
    for (const Json& size : entry["shape"].items) tensor.dims.push_back(size.count(INT32_MAX).value_or(-1));
    for (const Json& end : entry["data_offsets"].items) span.push_back(end.count(kLargestOffset).value_or(-1));
    const std::string fault = cat("the header's entry for '", tensor.nameInFile, "' makes no sense");
    requireSound(span.size() == 2 && span[0] >= 0 && std::ranges::count(tensor.dims, -1) == 0, fault);
    tensor.type = floatType(tensor.typeName);
    if (tensor.type != nullptr) {
      const uint64_t offset = sizeof length + length + static_cast<uint64_t>(span[0]);
      requireSound(std::cmp_equal(checkedSize(*tensor.type, tensor.dims, *file, offset), span[1] - span[0]), fault);
      tensor.open = [type = tensor.type, dims = tensor.dims, file, offset] {
        return storedTensor(*type, dims, file, offset);
      };
    }
    tensors.add(name, std::move(tensor));
  }
}

}  // namespace tomnn::llm
