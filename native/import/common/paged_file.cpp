#include "import/common/paged_file.hpp"

#include <algorithm>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {

PagedFile::PagedFile(std::shared_ptr<const File> file, std::string_view format)
    : file_(std::move(file)), format_(format), bytesLeft_(16 * file_->size() + (1 << 26)) {}

void PagedFile::failDamaged(std::string_view what) const {
  fail(Code::DamagedFile, cat("the ", format_, " file is damaged: ", what),
       "Check that it was copied or downloaded whole.");
}

void PagedFile::requireInside(uint64_t offset, uint64_t size) const {
  if (offset > file_->size() || size > file_->size() - offset)
    failDamaged(cat("it refers to data past its end, at byte ", file_->size()));
}

void PagedFile::copy(uint64_t offset, std::span<std::byte> out) {
  requireInside(offset, out.size());
  if (out.size() > bytesLeft_) failDamaged("its tables overlap");
  bytesLeft_ -= out.size();
  while (!out.empty()) {
    const uint64_t start = offset / kPageSize * kPageSize;
    Page& page = pages_[start / kPageSize % pages_.size()];
    if (page.start != start) {
      page.start = UINT64_MAX;
      page.bytes.resize(std::min(kPageSize, file_->size() - start));
      file_->read(start, page.bytes);
      page.start = start;
    }
    const auto rest = std::span(page.bytes).subspan(offset - start);
    const size_t size = std::min(rest.size(), out.size());
    std::copy_n(rest.begin(), size, out.begin());
    out = out.subspan(size);
    offset += size;
  }
}

uint64_t PagedFile::number(uint64_t offset, size_t size) {
  uint64_t bits = 0;
  copy(offset, std::as_writable_bytes(std::span(&bits, 1)).first(size));
  return bits;
}

}  // namespace tomnn
