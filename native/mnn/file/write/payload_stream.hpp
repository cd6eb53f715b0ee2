// Payloads laid end to end, each once: the tail of a .mnn file, or all of a .weight file.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "mnn/file/write/payload.hpp"
#include "vfs/file.hpp"

namespace tomnn {

class PayloadStream {
 public:
  // Both return a position in the stream.
  // As a FlatBuffers vector: its length, the payload, and zeros to a multiple of `unit` bytes, at most 16.
  uint64_t addVector(const PayloadPtr& payload, size_t elementSize, size_t unit);
  // Back to back, with nothing around them.
  uint64_t addRun(const std::vector<PayloadPtr>& payloads);

  uint64_t size() const { return size_; }
  uint64_t bytesWritten() const { return written_; }
  bool finished() const { return cursor_.entry == entries_.size(); }

  std::vector<FileRange> upcomingReads() const;
  void step(Sink& sink, TileBuffers& buffers);

 private:
  struct Entry {
    PayloadPtr payload;
    std::optional<uint32_t> vectorLength = {};
    size_t padding = 0;
  };
  struct Cursor {
    size_t entry = 0;
    int64_t element = 0;
  };

  // Calls visit(entry, tile) for each tile of the next step, and returns where that step ends.
  template <class Visit>
  Cursor visitStep(Visit visit) const;

  std::vector<Entry> entries_;
  std::unordered_map<uint64_t, uint64_t> positionByIdentity_;
  uint64_t size_ = 0;
  uint64_t written_ = 0;
  Cursor cursor_;
};

}  // namespace tomnn
