// Keeps the heap in proportion to the files that were opened. Each setting of an op has a bound of its own, but a
// small file can repeat the op. An instance serves one task, so the heap's size is that task's.
#pragma once

#include <cstdint>
#include <optional>

namespace tomnn::heap_limit {

void allowFor(uint64_t fileBytes);
// The limit in bytes, if an allocation has failed on it.
std::optional<uint64_t> reached();

}  // namespace tomnn::heap_limit
