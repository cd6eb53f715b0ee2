// Decompression, which each host provides: zlib in the native build, and the JavaScript side in the module.
#pragma once

#include <cstddef>
#include <span>

namespace tomnn {

// Whether `deflated` is a raw DEFLATE stream that fills `out`. Nothing is written past its end.
bool inflateInto(std::span<const std::byte> deflated, std::span<std::byte> out);

}  // namespace tomnn
