// Bytes of the output whose size is known when the file is planned, and which are made tile by tile as it is written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "mnn/file/record.hpp"
#include "vfs/file.hpp"

namespace tomnn {

inline constexpr int64_t kTileElements = int64_t{1} << 19;

// Memory that one tile after another uses.
class TileBuffer {
 public:
  // Ends the life of what was taken before.
  template <class T>
  std::span<T> take(int64_t count) {
    const size_t size = static_cast<size_t>(count) * sizeof(T);
    if (bytes_.size() < size) bytes_ = std::vector<std::byte>(size);
    return {reinterpret_cast<T*>(bytes_.data()), static_cast<size_t>(count)};
  }

 private:
  std::vector<std::byte> bytes_;
};

struct TileBuffers {
  TileBuffer source;
  TileBuffer codes;
  TileBuffer output;
};

// A run of a payload's source elements.
struct Tile {
  int64_t first = 0;
  int64_t count = 0;
};

class Payload {
 public:
  struct Plan {
    uint64_t byteSize;
    uint64_t identity;  // Equal for payloads with the same bytes.
    int64_t elements;
    int64_t elementsPerTile = kTileElements;
  };

  explicit Payload(const Plan& plan) : plan_(plan) {}
  virtual ~Payload() = default;

  uint64_t byteSize() const { return plan_.byteSize; }
  uint64_t identity() const { return plan_.identity; }

  Tile tileAt(int64_t first) const { return {first, std::min(plan_.elementsPerTile, plan_.elements - first)}; }
  bool endsWith(Tile tile) const { return tile.first + tile.count == plan_.elements; }

  // Tiles are asked for in order. The bytes last until the buffers are used again.
  virtual std::span<const std::byte> make(Tile tile, TileBuffers& buffers) = 0;
  virtual void collectReads(Tile /*tile*/, std::vector<FileRange>& /*ranges*/) const {}

 private:
  Plan plan_;
};

// The constant's own bytes, whatever its element type.
PayloadPtr bytesOf(ConstantPtr constant);
// Of a vector of numbers that the table has.
PayloadPtr payloadOf(const Record& table, const char* field);

}  // namespace tomnn
