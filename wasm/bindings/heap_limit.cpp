#include "heap_limit.hpp"

#include <cstddef>

namespace tomnn::heap_limit {
namespace {

// Room for the largest tensor that may be in memory as a whole, and for the graph.
constexpr uint64_t kBytesOfAnyModel = uint64_t{1280} << 20;
constexpr uint64_t kBytesPerFileByte = 16;

uint64_t allowed = kBytesOfAnyModel;
bool wasReached = false;

}  // namespace

void allowFor(uint64_t fileBytes) { allowed += kBytesPerFileByte * fileBytes; }

std::optional<uint64_t> reached() { return wasReached ? std::optional(allowed) : std::nullopt; }

// The linker sends the allocator's requests for more memory here.
// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)
extern "C" int __real_emscripten_resize_heap(size_t bytes);

extern "C" int __wrap_emscripten_resize_heap(size_t bytes) {
  wasReached = bytes > allowed;
  return wasReached ? 0 : __real_emscripten_resize_heap(bytes);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)

}  // namespace tomnn::heap_limit
