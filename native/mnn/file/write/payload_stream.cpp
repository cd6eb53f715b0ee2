#include "mnn/file/write/payload_stream.hpp"

#include <array>

#include "support/diagnostic.hpp"
#include "support/hash.hpp"

namespace tomnn {
namespace {

// Gathers small pieces, since each append may be a system call.
class GatheringSink {
 public:
  explicit GatheringSink(Sink& sink) : sink_(sink) {}

  void append(std::span<const std::byte> bytes) {
    constexpr size_t kLargePiece = size_t{1} << 17;
    total_ += bytes.size();
    if (bytes.size() < kLargePiece) {
      pending_.insert(pending_.end(), bytes.begin(), bytes.end());
      return;
    }
    flush();
    sink_.append(bytes);
  }
  void flush() {
    if (!pending_.empty()) sink_.append(pending_);
    pending_.clear();
  }
  uint64_t total() const { return total_; }

 private:
  Sink& sink_;
  std::vector<std::byte> pending_;
  uint64_t total_ = 0;
};

}  // namespace

uint64_t PayloadStream::addVector(const PayloadPtr& payload, size_t elementSize, size_t unit) {
  const auto padding = static_cast<size_t>((unit - payload->byteSize() % unit) % unit);
  const uint64_t length = payload->byteSize() / elementSize;
  const auto [place, isNew] =
      positionByIdentity_.try_emplace(Hash().add(payload->identity()).add(length).add(padding).value(), size_);
  if (isNew) {
    entries_.push_back({payload, static_cast<uint32_t>(length), padding});
    size_ += sizeof(uint32_t) + payload->byteSize() + padding;
  }
  return place->second;
}

uint64_t PayloadStream::addRun(const std::vector<PayloadPtr>& payloads) {
  Hash identity("run");
  for (const PayloadPtr& payload : payloads) identity.add(payload->identity());
  const auto [place, isNew] = positionByIdentity_.try_emplace(identity.value(), size_);
  if (!isNew) return place->second;
  for (const PayloadPtr& payload : payloads) {
    entries_.push_back({payload});
    size_ += payload->byteSize();
  }
  return place->second;
}

template <class Visit>
PayloadStream::Cursor PayloadStream::visitStep(Visit visit) const {
  Cursor cursor = cursor_;
  for (int64_t elements = 0; elements < kTileElements && cursor.entry < entries_.size();) {
    const Entry& entry = entries_[cursor.entry];
    const Tile tile = entry.payload->tileAt(cursor.element);
    visit(entry, tile);
    elements += tile.count;
    cursor = entry.payload->endsWith(tile) ? Cursor{cursor.entry + 1} : Cursor{cursor.entry, tile.first + tile.count};
  }
  return cursor;
}

std::vector<FileRange> PayloadStream::upcomingReads() const {
  std::vector<FileRange> ranges;
  visitStep([&](const Entry& entry, Tile tile) { entry.payload->collectReads(tile, ranges); });
  return ranges;
}

void PayloadStream::step(Sink& sink, TileBuffers& buffers) {
  constexpr std::array<std::byte, 15> kZeros{};
  GatheringSink out(sink);
  cursor_ = visitStep([&](const Entry& entry, Tile tile) {
    Payload& payload = *entry.payload;
    if (entry.vectorLength && tile.first == 0) out.append(std::as_bytes(std::span(&*entry.vectorLength, 1)));
    out.append(payload.make(tile, buffers));
    if (payload.endsWith(tile)) out.append(std::span(kZeros).first(entry.padding));
  });
  out.flush();
  written_ += out.total();
  if (finished() && written_ != size_) fail(Code::Internal, "the weights did not take the space that was planned");
}

}  // namespace tomnn
