#define ZLIB_CONST
#include <zlib.h>

#include "vfs/inflate.hpp"

namespace tomnn {

bool inflateInto(std::span<const std::byte> deflated, std::span<std::byte> out) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(deflated.data());
  stream.avail_in = static_cast<uInt>(deflated.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return false;
  const bool isWhole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  inflateEnd(&stream);
  return isWhole;
}

}  // namespace tomnn
